/* Samples a warp's levels by way of patches. A patch is the level's own memory where that will do,
 * and else a copy, for which the load program runs once a sample and the border rule is applied. */
#ifndef PF_CPU_PATCHES_H
#define PF_CPU_PATCHES_H

#include "cpu/tiles.h"

/* One thread's. */
typedef struct pf_patches {
    const pf_job *job;
    const pf_kernels *kernels;
    pf_dtype first_dtype, dtype; /* of the first level's patches, and of what is sampled */
    pf_sample_kernel *sample[2]; /* for the first level, and for the others */
    pf_evaluator *load;          /* NULL if the first level only needs copying */
    pf_box needs[PF_MAX_LEVELS];
    char *memory;
    int64_t capacity;
} pf_patches;

/* The type in which a job's pixels are sampled. */
pf_dtype pf_sampled_dtype(const pf_stage *stage);

/* Returns false if memory ran out. Call pf_patches_clear() afterwards, even then. */
bool pf_patches_init(pf_patches *self, const pf_job *job);
void pf_patches_clear(pf_patches *self);

/* Fills `count` pixels of `dtype`, 1 or more, with the background. */
void pf_fill_background(const pf_stage *stage, pf_dtype dtype, char *pixels, int64_t count);

/* Samples `probes` rows of `count` spots, in the tile's image and plane, into as many rows of
 * pixels. Each row follows the one before, and the spots of a column are close together. */
void pf_patches_sample(pf_patches *self, const pf_tile *tile, int level, const pf_spots *spots,
                       int probes, int count, char *pixels);

#endif
