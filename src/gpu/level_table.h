/* A store program over bytes, such as normalising, as a table; see kernels/level_table.cu. */
#ifndef PF_GPU_LEVEL_TABLE_H
#define PF_GPU_LEVEL_TABLE_H

#include "gpu/kernel.h"

/* Whether the store program does some work, and within one image each of its results is a function
 * of its own channel. */
bool pf_gpu_can_tabulate_levels(const pf_job *job);

static inline int64_t pf_gpu_level_table_bytes(const pf_job *job) {
    return job->stage->channels * 256 * (int64_t)sizeof(uint32_t);
}

/* The store's runs must be of four pixels. */
void pf_gpu_add_level_table(pf_gpu_kernel *kernel, bool is_used);

#endif
