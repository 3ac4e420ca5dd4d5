/* Samples the tiles of a warp. Positions come from whole-image coordinates in float64: each pixel's
 * own, or those of the first pixel of its cell. Cells lie on a fixed grid, and no tile may cross
 * one, so no result depends on the tiles. */
#ifndef PF_CPU_SAMPLER_H
#define PF_CPU_SAMPLER_H

#include "cpu/tiles.h"

enum { PF_WARP_CELL_WIDTH = 128, PF_WARP_CELL_HEIGHT = 32 };

/* One thread's. */
typedef struct pf_tile_sampler pf_tile_sampler;

/* For tiles of up to so many pixels. Returns NULL if memory ran out. */
pf_tile_sampler *pf_tile_sampler_create(const pf_job *job, int pixels);
void pf_tile_sampler_destroy(pf_tile_sampler *self);

/* Returns the tile's pixels, as pf_sampled_dtype() and valid until the next call. Their rows are
 * `pitch` apart, which is 0 if all are the background. */
char *pf_sample_tile(pf_tile_sampler *self, const pf_tile *tile, int64_t *pitch);

#endif
