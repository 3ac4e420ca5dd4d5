/* The shapes that kernels/resample_across.cl explains. Each number is a power of two. */
#ifndef PF_GPU_TILING_H
#define PF_GPU_TILING_H

#include "gpu/filtering.h"
#include "gpu/tuning.h"

typedef enum pf_gpu_manner {
    PF_GPU_IN_PARTS, /* streamed, by blocks that share no sources */
    PF_GPU_STREAMED,
    PF_GPU_BANDED, /* which suits any weights */
} pf_gpu_manner;

typedef struct pf_gpu_tiling {
    pf_gpu_manner manner;
    pf_gpu_ends ends;
    int threads, min_blocks;
    int rows;
    int group, step, row_lanes;
    int alignment;    /* of a group's first source; divides `step` */
    int waves;        /* how often the blocks should fill the device; any number */
    bool compensated; /* sums are too long to add plainly */
} pf_gpu_tiling;

/* Suits the job's types and ratios, and keeps within the target's limits. */
pf_gpu_tiling pf_gpu_choose_tiling(const pf_gpu_target *target, const pf_job *job,
                                   pf_gpu_manner manner, pf_gpu_variation variation);

/* The longest sum that keeps the bounds without compensation. */
int pf_gpu_most_plain_taps(const pf_stage *stage);

/* Outputs gain from being computed together only if no unused sources lie between them. */
static inline bool pf_gpu_has_gaps(const pf_weights *weights) {
    return pf_gpu_ratio(weights) > 2.0 * weights->taps;
}

/* From one row of `values` to the next. Eight threads that read a vector each, from eight rows,
 * then meet in no bank of shared memory. */
int64_t pf_gpu_row_pitch(int64_t values);
int64_t pf_gpu_tile_pitch(const pf_gpu_tiling *tiling);

/* Of the tile, and the load program's table. */
int64_t pf_gpu_tile_bytes(const pf_gpu_tiling *tiling);

#endif
