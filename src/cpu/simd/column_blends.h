/* The horizontal pass. A step takes a group of channels of a few pixels: enough sums to hide the
 * multiplier's latency, and few enough for the registers. */
#ifndef PF_CPU_SIMD_COLUMN_BLENDS_H
#define PF_CPU_SIMD_COLUMN_BLENDS_H

#include "cpu/fetch.h"
#include "cpu/simd/wide.h"

enum { LARGEST_GROUP = 4, MOST_PIXELS = 4, ENOUGH_SUMS = 8 };

/* The bytes of a column, and the vectors of sums that it needs. */
PF_INLINE int64_t column_bytes(pf_precision precision) {
    return PF_BAND * (int64_t)(precision == PF_PRECISION_FLOAT64 ? sizeof(double) : sizeof(float));
}

PF_INLINE int64_t column_sums(pf_precision precision) {
    return column_bytes(precision) / VECTOR * (precision == PF_PRECISION_EXACT ? 2 : 1);
}

/* In these functions `offset` is the group's within a pixel's columns, which take `pitch` bytes. */
PF_INLINE void blend_integer_step(const pf_column_blend *blend, const pf_taps *taps, int64_t x,
                                  int64_t pixels, int64_t group, int64_t offset, int64_t pitch,
                                  pf_precision precision) {
    enum { COLUMN = PF_BAND * sizeof(int32_t), VECTORS = COLUMN / VECTOR };
    const int64_t halves = column_sums(precision) / VECTORS, stride = taps->stride * halves;
    const int16_t *weights = (const int16_t *)taps->weights + x * stride;
    const char *sources[MOST_PIXELS];
    wide_sum sums[MOST_PIXELS][LARGEST_GROUP][2][VECTORS];
    UNROLLED for (int64_t p = 0; p < pixels; p++) {
        sources[p] = (const char *)blend->columns + offset +
                     (taps->sources[x + p] - blend->origin) * (pitch / 2);
        UNROLLED for (int64_t i = 0; i < group * VECTORS; i++) {
            sums[p][i / VECTORS][0][i % VECTORS] = splat_sum(1 << (blend->shift - 1));
            sums[p][i / VECTORS][1][i % VECTORS] = splat_sum(0);
        }
    }
    int64_t k = 0, along = 0;
    do {
        UNROLLED for (int64_t p = 0; p < pixels; p++) {
            UNROLLED for (int64_t c = 0; c < group; c++) {
                wide_int column[VECTORS];
                load_paired_column(column, sources[p] + along + c * COLUMN);
                UNROLLED for (int64_t v = 0; v < VECTORS; v++) column[v] =
                    halves > 1 ? in_register(column[v]) : column[v];
                UNROLLED for (int64_t h = 0; h < halves; h++) add_products(
                    sums[p][c][h], column, VECTORS, splat_pair(weights + p * stride + k + 2 * h));
            }
        }
        along += pitch;
    } while ((k += 2 * halves) < stride);

    const wide_sum shift = (wide_sum)in_register((wide_int)splat_sum(blend->shift));
    char *out = (char *)blend->out + offset + (x - blend->start) * pitch;
    UNROLLED for (int64_t p = 0; p < pixels; p++) {
        UNROLLED for (int64_t i = 0; i < group * VECTORS; i++) {
            const wide_sum total = join_halves(sums[p][i / VECTORS][0][i % VECTORS],
                                               sums[p][i / VECTORS][1][i % VECTORS]);
            store_wide(out + p * pitch + i * VECTOR, (wide_int)(total >> shift));
        }
    }
}

/* The pixels have as many taps each. */
PF_INLINE void blend_real_columns(const pf_column_blend *blend, const pf_taps *taps, int64_t x,
                                  int64_t pixels, int64_t group, int64_t offset, int64_t pitch,
                                  pf_precision precision) {
    const int64_t size = pf_weight_size(precision), vectors = group * column_sums(precision);
    const int64_t count = taps->count[x], stride = taps->stride;
    const int32_t *sources = taps->sources + x * stride;
    const char *weights = (const char *)taps->weights + x * stride * size;
    /* Of source 0, which is outside the columns. */
    const uintptr_t base = (uintptr_t)blend->columns + (uintptr_t)(offset - blend->origin * pitch);
    char *out = (char *)blend->out + offset + (x - blend->start) * pitch;
    for (int64_t first = 0; first < count; first += PF_TAPS_PER_SUM) {
        wide_float sums[MOST_PIXELS][MOST_SUMS];
        UNROLLED for (int64_t i = 0; i < pixels * vectors; i++) sums[i / vectors][i % vectors] =
            (wide_float){0};
        const int64_t last = pf_min(count, first + PF_TAPS_PER_SUM);
        for (int64_t k = first; k < last; k++) {
            UNROLLED for (int64_t p = 0; p < pixels; p++) {
                const wide_float weight = splat_real(weights, p * stride + k, size);
                const char *samples =
                    (const char *)(base + (uintptr_t)(sources[p * stride + k] * pitch));
                UNROLLED for (int64_t v = 0; v < vectors; v++) sums[p][v] = fma_reals(
                    (wide_float)load_wide(samples + v * VECTOR), weight, sums[p][v], size);
            }
        }
        UNROLLED for (int64_t p = 0; p < pixels; p++)
            store_reals(out + p * pitch, sums[p], vectors, first > 0, size);
    }
}

PF_INLINE void blend_group(const pf_column_blend *original, int64_t channel, int64_t group,
                           int64_t channels, pf_precision precision) {
    const pf_column_blend blend = *original;
    const pf_taps taps = *blend.taps;
    const int64_t offset = channel * column_bytes(precision),
                  pitch = channels * column_bytes(precision);
    const int64_t pixels =
        pf_min(pf_max(ENOUGH_SUMS / (group * column_sums(precision)), 1), MOST_PIXELS);
    const int64_t steps = pf_divide_up(blend.stop - blend.start, pixels);
    pf_fetcher ahead[2];
    UNROLLED for (int i = 0; i < 2; i++) ahead[i] =
        pf_fetcher_start(channel ? (pf_upcoming){0} : blend.upcoming[i], steps);
    for (int64_t x = blend.start; x < blend.stop; x += pixels) {
        pf_fetcher_step(&ahead[0]);
        pf_fetcher_step(&ahead[1]);
        bool together = pixels == 1 || x + pixels <= blend.stop;
        UNROLLED for (int64_t p = 1; p < pixels; p++) together =
            together && (pf_is_integer(precision) || taps.count[x + p] == taps.count[x]);
        if (together && pf_is_integer(precision))
            blend_integer_step(&blend, &taps, x, pixels, group, offset, pitch, precision);
        else if (together)
            blend_real_columns(&blend, &taps, x, pixels, group, offset, pitch, precision);
        for (int64_t alone = x; !together && alone < pf_min(x + pixels, blend.stop); alone++) {
            if (pf_is_integer(precision))
                blend_integer_step(&blend, &taps, alone, 1, group, offset, pitch, precision);
            else
                blend_real_columns(&blend, &taps, alone, 1, group, offset, pitch, precision);
        }
    }
}

PF_INLINE void blend_columns(const pf_column_blend *blend, pf_precision precision) {
    const int64_t channels = blend->channels;
    const int64_t most = pf_min(MOST_SUMS / column_sums(precision), LARGEST_GROUP);
    if (channels == 1) {
        blend_group(blend, 0, 1, 1, precision);
        return;
    }
    for (int64_t channel = 0, group; channel < channels; channel += group) {
        const int64_t left = channels - channel;
        group = most == 3 && left == 4 ? 2 : pf_min(left, most);
        if (most >= 4 && group == 4)
            blend_group(blend, channel, 4, channels, precision);
        else if (most >= 3 && group == 3)
            blend_group(blend, channel, 3, channels, precision);
        else if (most >= 2 && group == 2)
            blend_group(blend, channel, 2, channels, precision);
        else
            blend_group(blend, channel, 1, channels, precision);
    }
}

#define PRECISIONS(X) X(FIXED) X(EXACT) X(FLOAT32) X(FLOAT64)

#define DEFINE_COLUMN_BLEND(precision)                                                             \
    static void blend_columns_##precision(const pf_column_blend *blend) {                          \
        blend_columns(blend, PF_PRECISION_##precision);                                            \
    }

PRECISIONS(DEFINE_COLUMN_BLEND)

#define INSTALL_COLUMN_BLEND(precision)                                                            \
    kernels->passes[PF_PRECISION_##precision][order].blend_columns = blend_columns_##precision;

static inline void install_integer_column_blends(pf_kernels *kernels) {
    for (int order = 0; order < PF_ORDER_COUNT; order++) {
        INSTALL_COLUMN_BLEND(FIXED)
        INSTALL_COLUMN_BLEND(EXACT)
    }
}

static inline void install_column_blends(pf_kernels *kernels) {
    for (int order = 0; order < PF_ORDER_COUNT; order++) {
        PRECISIONS(INSTALL_COLUMN_BLEND)
    }
}

#endif
