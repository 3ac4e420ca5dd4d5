/* Samples a warp's levels by way of patches. A patch is the level's own memory where that will do,
 * and else a copy, for which the load program runs once a sample and the border rule is applied. */
#ifndef PF_CPU_PATCHES_H
#define PF_CPU_PATCHES_H

#include "cpu/fetch.h"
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
    int32_t *offsets;
    double next_tile[2]; /* how far its source is from this tile's, in pixels of level 0 */
    pf_fetcher output;   /* this tile's */
} pf_patches;

static inline int pf_most_probes(const pf_projection *warp) {
    return warp->sampler == PF_SAMPLER_ANISOTROPIC ? PF_MOST_ALONG * PF_MOST_ACROSS : 1;
}

/* The type in which a job's pixels are sampled. */
pf_dtype pf_sampled_dtype(const pf_stage *stage);

/* Returns false if memory ran out. Call pf_patches_clear() afterwards, even then. */
bool pf_patches_init(pf_patches *self, const pf_job *job, int most_spots);
void pf_patches_clear(pf_patches *self);

/* Fills `count` pixels of `dtype`, 1 or more, with the background. */
void pf_fill_background(const pf_stage *stage, pf_dtype dtype, char *pixels, int64_t count);

/* Readies the caches for a tile, and for the one on its right. */
void pf_patches_begin_tile(pf_patches *self, const pf_tile *tile);

/* For x, which is axis 0, or y. */
pf_place_rule pf_place_rule_for(const pf_projection *warp, int axis, int level);

/* Samples `count` pixels in the tile's image and plane, and may write PF_SPAN_SLACK more. The spots
 * of x and of y have a row of `count` for each probe, one after another, and may be changed. */
void pf_patches_sample(pf_patches *self, const pf_tile *tile, int level, const pf_spots spots[2],
                       int probes, int count, char *pixels);

/* The same pixels, sooner, for a whole tile whose spots are those lattices; `scratch` has room for
 * a row. Returns false, having sampled nothing, unless they lie on the level and in one patch. */
bool pf_patches_sample_lattice(pf_patches *self, const pf_tile *tile, int level,
                               const pf_lattice lattices[2], const pf_spots scratch[2],
                               char *pixels);

#endif
