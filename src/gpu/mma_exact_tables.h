/* Pillow's weights as kernels/resample_mma_exact.cu reads them. A tile is 16 bytes of an output
 * row, a slice 32 bytes of a source row, a band 16 output rows, and a step 16 source rows. */
#ifndef PF_GPU_MMA_EXACT_TABLES_H
#define PF_GPU_MMA_EXACT_TABLES_H

#include "gpu/kernel.h"

enum { PF_MMA_LIVE_BANDS = 2 }; /* that one step adds to */

typedef struct pf_mma_rows {
    int steps; /* the most that a band reads */
    int live;  /* the most bands that read a step */
} pf_mma_rows;

/* These are worked out once, and kept with the weights. */
pf_status pf_mma_measure_rows(const pf_weights *weights, pf_mma_rows *rows, pf_error *error);
/* The slices of the widest tile's window. */
pf_status pf_mma_measure_tiles(const pf_weights *weights, int channels, int *slices,
                               pf_error *error);
/* The most bytes by which the windows of a strip's first and last tiles are apart. */
pf_status pf_mma_measure_strips(const pf_weights *weights, int channels, int strip_tiles,
                                int *spread, pf_error *error);

/* Parameters: the channels. Each tile's first source byte, rounded down to 16, and its end. */
extern const pf_gpu_table pf_mma_tile_windows;
/* Parameters: the channels, and slices to a tile. For each slice, the weights' three
 * bytes from the lowest, each as the 16x32 operand of an integer product. */
extern const pf_gpu_table pf_mma_tile_weights;
/* No parameters. Each band's first source row, and its end. */
extern const pf_gpu_table pf_mma_band_rows;
/* Parameters: steps to a band. For each, from the band's last backwards, the weights' three bytes,
 * each as a 16x16 integer operand. */
extern const pf_gpu_table pf_mma_band_weights;

#endif
