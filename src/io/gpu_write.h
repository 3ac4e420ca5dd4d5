/* Encoding a JPEG on the GPU that decoded its source, so that no pixel leaves the device. */
#ifndef PF_IO_GPU_WRITE_H
#define PF_IO_GPU_WRITE_H

#include "io/write.h"

/* Runs the job's plan and gives a JPEG without metadata, for free(). `*coded` is NULL, with no
 * error, where the job is left to its own encoder. */
pf_status pf_gpu_encode(const pf_write_job *job, unsigned char **coded, size_t *size,
                        pf_error *error);

#endif
