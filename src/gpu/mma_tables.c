#include "gpu/mma_tables.h"

#include <math.h>
#include <stdlib.h>

#include "core/status.h"

/* The two scales together undo the 2^-24 of a byte that is read as a float16. */
#define WEIGHT_SCALE 0x1p12
#define ONE (INT64_C(1) << 32)

enum {
    OPERAND_BYTES = 512, /* of two operands, 16 sources by 8 outputs each */
    MAX_STEPS = 1 << 10,
};

static uint16_t half_weight(const pf_weights *weights, int64_t output, int tap) {
    return pf_float16_from_double(weights->values[output * weights->taps + tap] * WEIGHT_SCALE);
}

/* A lane holds four sources of one output, in each operand. */
static uint16_t *weight_in(void *operands, int operand, int64_t output, int64_t source) {
    const int64_t lane = 4 * output + source % 8 / 2;
    return (uint16_t *)operands + 8 * lane + 4 * operand + source / 8 * 2 + source % 2;
}

static int64_t slope_of(const pf_weights *weights) {
    return llround((weights->axis.stop - weights->axis.start) / (double)weights->axis.size * ONE);
}

static int64_t stop_of(const pf_weights *weights, int64_t output) {
    return (int64_t)weights->first[output] + weights->count[output];
}

static pf_status measure_axis(const pf_weights *weights, const void *key, void **table,
                              pf_error *error) {
    (void)key;
    pf_mma_axis *axis = malloc(sizeof *axis);
    if (!axis)
        return pf_out_of_memory(error);
    *axis = (pf_mma_axis){INT64_MAX, INT64_MIN, slope_of(weights), 0, 0};
    for (int64_t i = 0; i < weights->axis.size; i++) {
        axis->start = pf_min(axis->start, (weights->first[i] + 1) * ONE - 1 - i * axis->slope);
        axis->stop = pf_max(axis->stop, stop_of(weights, i) * ONE - i * axis->slope);
        double errors[2] = {0, 0};
        for (int tap = 0; tap < weights->count[i]; tap++) {
            const double off = pf_float16_to_float(half_weight(weights, i, tap)) / WEIGHT_SCALE -
                               weights->values[i * weights->taps + tap];
            errors[off < 0] += fabs(off);
        }
        axis->error = fmax(axis->error, fmax(errors[0], errors[1]));
        axis->errors = fmax(axis->errors, errors[0] + errors[1]);
    }
    *table = axis;
    return PF_OK;
}

static const void *measured(const pf_weights *weights, const pf_table_kind *kind) {
    const void *table;
    return pf_weights_table(weights, kind, NULL, &table, NULL) == PF_OK ? table : NULL;
}

const pf_mma_axis *pf_mma_axis_of(const pf_weights *weights) {
    static const pf_table_kind kind = {0, measure_axis, free};
    return measured(weights, &kind);
}

/* The step after which an output row is complete. */
static int64_t closing_step(const pf_mma_steps *steps, int64_t y) {
    return (y / 16 + 1) * steps->count + (y % 16 < 8 ? (steps->count + 1) / 2 : steps->count) - 1;
}

static int64_t step_start(const pf_mma_steps *steps, int64_t step) {
    return pf_mma_on_line(steps->origin, steps->slope, step);
}

/* The first step, from those that add to output row y, that ends after a source row. */
static int64_t step_of(const pf_mma_steps *steps, int64_t y, int64_t row) {
    const int64_t ahead = (row + 1 - steps->rows) * ONE - steps->origin;
    return pf_max(closing_step(steps, y) - steps->count + 1, pf_divide_up(ahead, steps->slope));
}

/* Places the steps as early as they may be, and finds how many rows they then need. */
static pf_mma_steps place_steps(const pf_weights *weights, int count) {
    pf_mma_steps steps = {.count = count,
                          .origin = INT64_MIN,
                          .slope = pf_max(16 * slope_of(weights) / count, 1),
                          .lead = INT32_MAX,
                          .first = INT32_MAX};
    /* While steps have no rows, the line is that of their ends. */
    for (int64_t y = 0; y < weights->axis.size; y++)
        steps.origin =
            pf_max(steps.origin, stop_of(weights, y) * ONE - closing_step(&steps, y) * steps.slope);
    int64_t rows = count > 1 ? pf_divide_up(steps.slope, ONE) : 1;
    for (int64_t y = 0; y < weights->axis.size; y++) {
        const int64_t first = step_of(&steps, y, weights->first[y]);
        const int64_t last =
            pf_max(step_of(&steps, y, stop_of(weights, y) - 1), (y / 16 + 1) * count);
        rows = pf_max(rows, step_start(&steps, first) - weights->first[y]);
        steps.lead = (int)pf_min(steps.lead, 16 * first + 15 - y * count);
        steps.lag = (int)pf_max(steps.lag, 16 * last - y * count);
        steps.first = (int)pf_min(steps.first, first);
    }
    steps.rows = (int)rows;
    steps.origin -= rows * ONE;
    return steps;
}

static pf_status measure_steps(const pf_weights *weights, const void *key, void **table,
                               pf_error *error) {
    (void)key;
    pf_mma_steps *steps = calloc(1, sizeof *steps);
    if (!steps)
        return pf_out_of_memory(error);
    const int64_t fewest = pf_max(pf_divide_up(slope_of(weights), ONE), 1);
    /* An odd count may leave the first half of a band too few rows. */
    for (int64_t count = fewest; count <= fewest + 1 && count <= MAX_STEPS; count++) {
        const pf_mma_steps placed = place_steps(weights, (int)count);
        if (placed.rows <= 16) {
            *steps = placed;
            break;
        }
    }
    *table = steps;
    return PF_OK;
}

const pf_mma_steps *pf_mma_steps_of(const pf_weights *weights) {
    static const pf_table_kind kind = {0, measure_steps, free};
    return measured(weights, &kind);
}

static pf_status build_step_weights(const pf_weights *weights, const int32_t *parameters,
                                    pf_gpu_bytes *bytes, pf_error *error) {
    (void)parameters;
    const pf_mma_steps *steps = pf_mma_steps_of(weights);
    const int64_t bands = pf_divide_up(weights->axis.size, 16) + 1;
    PF_TRY(pf_gpu_allocate_table(bytes, bands * steps->count, OPERAND_BYTES, error));
    for (int64_t y = 0; y < weights->axis.size; y++) {
        for (int tap = 0; tap < weights->count[y]; tap++) {
            const int64_t row = weights->first[y] + tap, step = step_of(steps, y, row);
            *weight_in((uint8_t *)bytes->data + step * OPERAND_BYTES, y % 16 >= 8, y % 8,
                       row % 16) = half_weight(weights, y, tap);
        }
    }
    return PF_OK;
}

/* The first eight lanes read eight pixels of the band's first half, and the next eight the same of
 * its second; the others read the next eight pixels. */
static void place_lanes(int32_t *places, int64_t first_column, int channels, int stage_width) {
    for (int lane = 0; lane < 32; lane++) {
        const int64_t column = first_column + (lane % 8 + lane / 16 * 8) * channels;
        const int64_t chunk = column ^ (column / 8 & pf_mma_swizzle(channels));
        places[lane] = (int32_t)(16 * (lane / 8 % 2 * stage_width + chunk));
    }
}

static int64_t first_source(const pf_mma_axis *axis, int64_t x) {
    return pf_max(pf_mma_on_line(axis->start, axis->slope, x), 0) & -pf_mma_slice_grid(axis);
}

static pf_status build_tiles(const pf_weights *weights, const int32_t *parameters,
                             pf_gpu_bytes *bytes, pf_error *error) {
    const int channels = parameters[0], pixels = parameters[1], slices = parameters[2];
    const int stage_width = parameters[3];
    const pf_mma_axis *axis = pf_mma_axis_of(weights);
    const int64_t size = weights->axis.size, strip_tiles = pf_divide_up(pixels, 16);
    const int64_t tiles = pf_divide_up(size, pixels) * strip_tiles;
    PF_TRY(pf_gpu_allocate_table(bytes, tiles, (size_t)pf_mma_tile_bytes(slices), error));
    for (int64_t i = 0; i < tiles; i++) {
        const int64_t strip_x = i / strip_tiles * pixels, x = strip_x + i % strip_tiles * 16;
        const int64_t stop = pf_min(pf_min(x + 16, strip_x + pixels), size);
        if (x >= stop)
            break;
        const int64_t start = first_source(axis, strip_x) * channels / 16 * 16;
        int64_t first = first_source(axis, x);
        /* What lies beyond the stage's width might not be a number. */
        while ((first + 16 * slices) * channels > start + stage_width)
            first -= 16;
        uint8_t *tile = (uint8_t *)bytes->data + i * pf_mma_tile_bytes(slices);
        place_lanes((int32_t *)tile, first * channels - start, channels, stage_width);
        /* In this order of outputs, the product leaves a lane with four neighbouring pixels. */
        for (int k = 0; k < stop - x; k++) {
            for (int tap = 0; tap < weights->count[x + k]; tap++) {
                const int64_t source = weights->first[x + k] + tap - first;
                *weight_in(tile + pf_mma_tile_bytes(source / 16), k % 4 / 2, k / 4 * 2 + k % 2,
                           source % 16) = half_weight(weights, x + k, tap);
            }
        }
    }
    return PF_OK;
}

const pf_gpu_table pf_mma_step_weights = {"const uint4 *", build_step_weights};
const pf_gpu_table pf_mma_tiles = {"const uint4 *", build_tiles};
