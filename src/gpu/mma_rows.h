/* What the two tensor-core resamplers share: the jobs that they can take, and the arguments of
 * kernels/mma_rows.cu. */
#ifndef PF_GPU_MMA_ROWS_H
#define PF_GPU_MMA_ROWS_H

#include "gpu/kernel.h"

enum { PF_MMA_MAX_TABLE_BYTES = 1 << 26 };

typedef enum pf_mma_output {
    PF_MMA_INTERLEAVED, /* the bytes as they are */
    PF_MMA_PLANAR,      /* the same, with each channel in rows of its own */
    PF_MMA_PROGRAM,     /* through the store program, which takes runs of four pixels */
} pf_mma_output;

/* Whether the job filters rows of bytes into bytes, with such passes, on a target that has tensor
 * cores. */
bool pf_mma_suits(const pf_gpu_target *target, const pf_job *job, pf_passes passes);

pf_mma_output pf_mma_output_of(const pf_job *job);

/* What the output needs at the end of a block's shared memory. */
int64_t pf_mma_output_bytes(const pf_job *job);

/* Whether every source row starts on a multiple of 16 bytes. */
bool pf_mma_source_is_aligned(const pf_gpu_target *target, const pf_job *job);

/* A block takes a segment of a strip. */
typedef struct pf_mma_blocks {
    pf_mma_output output;
    int strip_bytes; /* in an output row; of one plane, if it is planar */
    int band_width, band_pitch;
    int copies; /* of 16 bytes by each thread, to fill a stage */
    int stages;
    int grain; /* segments start on multiples of so many output rows */
    int64_t segments;
} pf_mma_blocks;

/* Each plane of each image is one. */
int64_t pf_mma_count_pictures(const pf_job *job);
/* Those of all the job's pictures. */
int64_t pf_mma_count_strips(const pf_job *job, const pf_mma_blocks *blocks);
int64_t pf_mma_count_grains(const pf_job *job, int grain);

/* Sets the number of blocks, and adds mma_rows.cu with all that it needs. */
void pf_mma_add_rows(pf_gpu_kernel *kernel, const pf_mma_blocks *blocks);

#endif
