/* What the families that filter in floats share; kernels/filtering.cl has the terms. */
#ifndef PF_GPU_FILTERING_H
#define PF_GPU_FILTERING_H

#include "gpu/kernel.h"

/* How a kernel meets the source and the output. Each number is a power of two. */
typedef struct pf_gpu_ends {
    int channels; /* that a thread takes at once; any number */
    int size;     /* of a filtered value */
    bool flat, store_flat;
    int run, store_run, batch;
    int table_copies; /* 0 for no table; see kernels/byte_table.cl */
    bool reads_once;  /* whether a block fetches no row twice */
} pf_gpu_ends;

/* Sources for each output. */
static inline double pf_gpu_ratio(const pf_weights *weights) {
    return (weights->axis.stop - weights->axis.start) / (double)weights->axis.size;
}

/* Whether the output's memory runs along y. */
bool pf_gpu_is_turned(const pf_job *job);

/* Runs are of about so many values, and the output's are no longer than its alignment serves. */
pf_gpu_ends pf_gpu_choose_ends(const pf_gpu_target *target, const pf_job *job, int values);

static inline int pf_gpu_run_values(const pf_gpu_ends *ends) {
    return ends->run * (ends->flat ? 1 : ends->channels);
}

static inline int64_t pf_gpu_table_bytes(const pf_gpu_ends *ends) {
    return 256 * (int64_t)sizeof(float) * ends->table_copies;
}

/* Planes and groups of channels count as images. */
int64_t pf_gpu_image_count(const pf_job *job, const pf_gpu_ends *ends);

/* Adds kernels/filtering.cl, the programs, and the defines and arguments that they need. */
void pf_gpu_add_ends(pf_gpu_kernel *kernel, const pf_gpu_ends *ends);

/* Cuts `total` into the fewest even pieces of at most `*size`, which it lowers to theirs, but to a
 * multiple of `unit` if there is room for one. */
int64_t pf_gpu_cut_evenly(int64_t total, int64_t *size, int64_t unit);

/* The height of the blocks, `tallest` at most, with which `strips` strips of `rows` rows just fill
 * the device `waves` times, or else a whole number of times. */
int64_t pf_gpu_rows_to_fill(const pf_gpu_kernel *kernel, int64_t shared_bytes, int waves,
                            int64_t strips, int64_t rows, int64_t tallest);

#endif
