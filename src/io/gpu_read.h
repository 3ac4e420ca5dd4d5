/* Decoding a JPEG on the device that its options name. */
#ifndef PF_IO_GPU_READ_H
#define PF_IO_GPU_READ_H

#include "io/file.h"
#include "io/gpu_queue.h"

/* By its header, and whether it fits the memory limit there. */
bool pf_file_suits_gpu(const pf_file *file);

/* A file on its way through the GPU's decoder. It does not need the file to stay open. */
typedef struct pf_gpu_reading {
    pf_gpu_queue *queue; /* NULL unless it was queued */
    pf_gpu_request request;
    unsigned char *own_bytes;
} pf_gpu_reading;

/* Queues a file of which no row has been read, if it suits the GPU and is undamaged. Reads its
 * bytes, unless they are given, and then they must last. `reading` starts as zeros. */
bool pf_gpu_read_start(pf_gpu_reading *reading, const pf_file *file, const void *bytes,
                       size_t size);

/* The pixels as stored, from pf_memory_borrow(); or NULL, which leaves the file to libjpeg. */
void *pf_gpu_read_finish(pf_gpu_reading *reading);

#endif
