/* The weights as kernels/resample_mma.cu reads them, all float16.
 *
 * A band is 16 output rows, in two halves, and a step up to 16 source rows. Every band has as many
 * steps, and they are evenly spaced, so that a kernel finds its rows without a table. A band's
 * first half is complete after half of its steps, rounded up, and the second after all of them.
 * From then on, steps add to that half of the next band. Step 0 is the first of band -1.
 *
 * A strip is a block's output pixels in a row, a tile 16 of them, and a slice 16 source pixels. */
#ifndef PF_GPU_MMA_TABLES_H
#define PF_GPU_MMA_TABLES_H

#include "gpu/kernel.h"

/* Lines have 32 fraction bits, and are rounded down. */
static inline int64_t pf_mma_on_line(int64_t origin, int64_t slope, int64_t index) {
    return (origin + index * slope) >> 32;
}

typedef struct pf_mma_axis {
    int64_t start, stop, slope; /* lines between which every output's sources lie */
    /* As weights: the most that an output's rounding errors add up to, of one sign and of both. */
    double error, errors;
} pf_mma_axis;

typedef struct pf_mma_steps {
    int count; /* for each band; 0 if none will do */
    int rows;
    int64_t origin, slope; /* the line of a step's first row */
    /* Output row y needs only the steps from (y count + lead) / 16 to (y count + lag) / 16. */
    int lead, lag;
    int first; /* that any row needs */
} pf_mma_steps;

/* These are worked out once, and kept with the weights. NULL if memory ran out. */
const pf_mma_axis *pf_mma_axis_of(const pf_weights *weights);
const pf_mma_steps *pf_mma_steps_of(const pf_weights *weights);

/* The most sources that so many neighbouring outputs have. */
static inline int64_t pf_mma_span(const pf_mma_axis *axis, int64_t outputs) {
    return pf_mma_on_line(axis->stop - axis->start + UINT32_MAX, axis->slope, outputs - 1);
}

/* An output's sums must not depend on the strips, or its bytes might. So in a long shrink slices
 * start on multiples of 16 sources, and otherwise tiles start on multiples of 16 outputs. */
static inline int pf_mma_slice_grid(const pf_mma_axis *axis) {
    return axis->slope >> 32 >= 3 ? 16 : 1;
}

static inline int pf_mma_swizzle(int channels) {
    return channels == 2 || channels == 4 ? channels - 1 : 0;
}

static inline int64_t pf_mma_tile_bytes(int64_t slices) {
    return 128 + 512 * slices;
}

/* No parameters. For each step, the operands of the two halves. */
extern const pf_gpu_table pf_mma_step_weights;
/* Parameters: the channels, a strip's pixels, a tile's slices, and the bytes in a row of a stage.
 * For each tile of each strip, where in shared memory each lane reads its first slice, and for each
 * slice two operands. */
extern const pf_gpu_table pf_mma_tiles;

#endif
