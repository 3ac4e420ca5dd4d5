#include "gpu/mma_exact_tables.h"

#include "core/status.h"

#include <stdlib.h>

enum { OPERAND_BYTES = 512 }; /* 16 for each lane of a warp */

typedef struct range {
    int32_t start, stop;
} range;

static int64_t tile_count(const pf_weights *weights, int channels) {
    return pf_divide_up(weights->axis.size * channels, 16);
}

static range tile_window(const pf_weights *weights, int channels, int64_t tile) {
    const int64_t last = pf_min((16 * tile + 15) / channels, weights->axis.size - 1);
    int64_t start, stop;
    pf_weights_span(weights, 16 * tile / channels, last + 1, &start, &stop);
    return (range){(int32_t)(start * channels / 16 * 16), (int32_t)(stop * channels)};
}

static int64_t band_count(const pf_weights *weights) {
    return pf_divide_up(weights->axis.size, 16);
}

/* A band past the last repeats its rows. */
static range band_window(const pf_weights *weights, int64_t band) {
    band = pf_min(band, band_count(weights) - 1);
    int64_t start, stop;
    pf_weights_span(weights, 16 * band, pf_min(16 * band + 16, weights->axis.size), &start, &stop);
    return (range){(int32_t)start, (int32_t)stop};
}

static int first_step(const pf_weights *weights, int64_t band) {
    return band_window(weights, band).start / 16;
}

static int last_step(const pf_weights *weights, int64_t band) {
    return (band_window(weights, band).stop - 1) / 16;
}

static pf_status measure_tiles(const pf_weights *weights, const void *key, void **table,
                               pf_error *error) {
    const int channels = *(const int *)key;
    int *slices = calloc(1, sizeof *slices);
    if (!slices)
        return pf_out_of_memory(error);
    for (int64_t tile = 0; tile < tile_count(weights, channels); tile++) {
        const range window = tile_window(weights, channels, tile);
        *slices = (int)pf_max(*slices, pf_divide_up(window.stop - window.start, 32));
    }
    *table = slices;
    return PF_OK;
}

pf_status pf_mma_measure_tiles(const pf_weights *weights, int channels, int *slices,
                               pf_error *error) {
    static const pf_table_kind kind = {sizeof channels, measure_tiles, free};
    const void *table;
    PF_TRY(pf_weights_table(weights, &kind, &channels, &table, error));
    *slices = *(const int *)table;
    return PF_OK;
}

static pf_status measure_rows(const pf_weights *weights, const void *key, void **table,
                              pf_error *error) {
    (void)key;
    pf_mma_rows *rows = calloc(1, sizeof *rows);
    if (!rows)
        return pf_out_of_memory(error);
    for (int64_t band = 0, oldest = 0; band < band_count(weights); band++) {
        const int first = first_step(weights, band);
        while (last_step(weights, oldest) < first)
            oldest++;
        rows->steps = (int)pf_max(rows->steps, last_step(weights, band) - first + 1);
        rows->live = (int)pf_max(rows->live, band - oldest + 1);
    }
    *table = rows;
    return PF_OK;
}

pf_status pf_mma_measure_rows(const pf_weights *weights, pf_mma_rows *rows, pf_error *error) {
    static const pf_table_kind kind = {0, measure_rows, free};
    const void *table;
    PF_TRY(pf_weights_table(weights, &kind, NULL, &table, error));
    *rows = *(const pf_mma_rows *)table;
    return PF_OK;
}

static pf_status measure_strips(const pf_weights *weights, const void *key, void **table,
                                pf_error *error) {
    const int channels = ((const int *)key)[0], strip_tiles = ((const int *)key)[1];
    const int64_t tiles = tile_count(weights, channels);
    int *spread = calloc(1, sizeof *spread);
    if (!spread)
        return pf_out_of_memory(error);
    for (int64_t first = 0; first < tiles; first += strip_tiles) {
        const int64_t last = pf_min(first + strip_tiles, tiles) - 1;
        *spread = (int)pf_max(*spread, tile_window(weights, channels, last).start -
                                           tile_window(weights, channels, first).start);
    }
    *table = spread;
    return PF_OK;
}

pf_status pf_mma_measure_strips(const pf_weights *weights, int channels, int strip_tiles,
                                int *spread, pf_error *error) {
    const int key[2] = {channels, strip_tiles};
    static const pf_table_kind kind = {sizeof key, measure_strips, free};
    const void *table;
    PF_TRY(pf_weights_table(weights, &kind, key, &table, error));
    *spread = *(const int *)table;
    return PF_OK;
}

static pf_status build_tile_bytes(const pf_weights *weights, const int32_t *parameters,
                                  pf_gpu_bytes *bytes, pf_error *error) {
    const int64_t tiles = tile_count(weights, parameters[0]);
    PF_TRY(pf_gpu_allocate_table(bytes, tiles, sizeof(range), error));
    for (int64_t tile = 0; tile < tiles; tile++)
        ((range *)bytes->data)[tile] = tile_window(weights, parameters[0], tile);
    return PF_OK;
}

/* Where in a 16-row operand the byte `k`, below 32, of a row is. A lane holds four words: of rows
 * lane / 4 and 8 more, in the row's first half and in its second. */
static int operand_byte(int row, int k) {
    const int lane = row % 8 * 4 + k % 16 / 4, word = row / 8 + k / 16 * 2;
    return 16 * lane + 4 * word + k % 4;
}

/* The operand's row for a tile's output byte: the order in which the vertical product leaves each
 * lane with four neighbouring bytes. */
static int operand_row(int byte) {
    return byte / 4 * 2 + byte % 2 + byte % 4 / 2 * 8;
}

static pf_status build_tile_weights(const pf_weights *weights, const int32_t *parameters,
                                    pf_gpu_bytes *bytes, pf_error *error) {
    enum { SLICE_BYTES = 3 * OPERAND_BYTES };
    const int channels = parameters[0], slices = parameters[1];
    PF_TRY(
        pf_gpu_allocate_table(bytes, tile_count(weights, channels) * slices, SLICE_BYTES, error));
    for (int64_t x = 0; x < weights->axis.size; x++) {
        for (int channel = 0; channel < channels; channel++) {
            const int64_t byte = x * channels + channel, tile = byte / 16;
            uint8_t *operands = (uint8_t *)bytes->data + tile * slices * SLICE_BYTES;
            int k =
                weights->first[x] * channels + channel - tile_window(weights, channels, tile).start;
            for (int tap = 0; tap < weights->count[x]; tap++, k += channels) {
                uint8_t *low = operands + k / 32 * SLICE_BYTES +
                               operand_byte(operand_row((int)(byte % 16)), k % 32);
                pf_gpu_set_weight_bytes(low, OPERAND_BYTES, 3, pf_exact_weight(weights, x, tap));
            }
        }
    }
    return PF_OK;
}

static pf_status build_band_rows(const pf_weights *weights, const int32_t *parameters,
                                 pf_gpu_bytes *bytes, pf_error *error) {
    (void)parameters;
    const int64_t bands = band_count(weights) + PF_MMA_LIVE_BANDS;
    PF_TRY(pf_gpu_allocate_table(bytes, bands, sizeof(range), error));
    for (int64_t band = 0; band < bands; band++)
        ((range *)bytes->data)[band] = band_window(weights, band);
    return PF_OK;
}

/* The horizontal product leaves lane % 4 = q with the source rows 2q, 2q + 1, 2q + 8 and 2q + 9. A
 * lane's two words have their weights, for the outputs lane / 4 and 8 more. */
static pf_status build_band_weights(const pf_weights *weights, const int32_t *parameters,
                                    pf_gpu_bytes *bytes, pf_error *error) {
    enum { PART_BYTES = OPERAND_BYTES / 2, STEP_BYTES = 3 * PART_BYTES };
    const int steps = parameters[0];
    PF_TRY(pf_gpu_allocate_table(bytes, (band_count(weights) + PF_MMA_LIVE_BANDS) * steps,
                                 STEP_BYTES, error));
    for (int64_t y = 0; y < weights->axis.size; y++) {
        const int64_t band = y / 16, step_zero = band * steps + last_step(weights, band);
        for (int tap = 0; tap < weights->count[y]; tap++) {
            const int row = weights->first[y] + tap;
            const int64_t lane = y % 8 * 4 + row % 8 / 2, word = y % 16 / 8;
            const int64_t byte = 8 * lane + 4 * word + row % 16 / 8 * 2 + row % 2;
            pf_gpu_set_weight_bytes((uint8_t *)bytes->data + (step_zero - row / 16) * STEP_BYTES +
                                        byte,
                                    PART_BYTES, 3, pf_exact_weight(weights, y, tap));
        }
    }
    return PF_OK;
}

const pf_gpu_table pf_mma_tile_windows = {"const int2 *", build_tile_bytes};
const pf_gpu_table pf_mma_tile_weights = {"const uint4 *", build_tile_weights};
const pf_gpu_table pf_mma_band_rows = {"const int2 *", build_band_rows};
const pf_gpu_table pf_mma_band_weights = {"const uint2 *", build_band_weights};
