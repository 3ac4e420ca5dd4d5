/* The horizontal pass. A step takes a group of channels of a few pixels: enough sums to hide the
 * multiplier's latency, and few enough for the registers. */
#ifndef PF_CPU_SIMD_COLUMN_BLENDS_H
#define PF_CPU_SIMD_COLUMN_BLENDS_H

#include "cpu/simd/wide.h"

enum { LARGEST_GROUP = 4, MOST_PIXELS = 4, ENOUGH_SUMS = 8 };

/* Of a sum, and of a float or a pair in a column. */
PF_INLINE int64_t element_size(pf_precision precision) {
    return precision == PF_PRECISION_FLOAT64 ? sizeof(double) : sizeof(float);
}

PF_INLINE int64_t column_sums(pf_precision precision) {
    return PF_BAND * element_size(precision) / VECTOR;
}

/* The shape of a step. A pixel's columns, or a pair's, take `pitch` bytes. */
typedef struct step_shape {
    pf_precision precision;
    int64_t pixels, vectors, pitch;
} step_shape;

/* Where each pixel of a step has its next sources and weights. */
typedef struct windows {
    const char *sources[MOST_PIXELS], *weights[MOST_PIXELS];
} windows;

typedef wide_sum step_sums[MOST_PIXELS][MOST_SUMS];

PF_INLINE void add_two_taps(wide_sum *sums, const char *sources, const char *weights,
                            step_shape shape) {
    enum { VECTORS = PF_BAND * sizeof(int32_t) / VECTOR };
    const int64_t size = element_size(shape.precision);
    if (pf_is_integer(shape.precision)) {
        const wide_int pair = splat_pair(weights);
        FOR_UNROLLED (channel, shape.vectors / VECTORS) {
            wide_int column[VECTORS];
            load_paired_column(column, sources + channel * VECTORS * VECTOR);
            add_products(sums + channel * VECTORS, column, VECTORS, pair);
        }
        return;
    }
    FOR_UNROLLED (k, 2) {
        const wide_float weight = splat_real(weights, k, size);
        FOR_UNROLLED (v, shape.vectors) {
            const wide_float samples =
                (wide_float)load_wide(sources + k * shape.pitch + v * VECTOR);
            sums[v] = (wide_sum)fma_reals(samples, weight, (wide_float)sums[v], size);
        }
    }
}

/* Adds the taps whose weights are the bytes [first, stop) of each window's. */
PF_INLINE void add_windows(step_sums sums, windows *from, int64_t first, int64_t stop,
                           step_shape shape) {
    do {
        FOR_UNROLLED (p, shape.pixels) {
            add_two_taps(sums[p], from->sources[p], from->weights[p] + first, shape);
            from->sources[p] = in_one_register(
                from->sources[p] + shape.pitch * (pf_is_integer(shape.precision) ? 1 : 2));
        }
    } while ((first += 2 * pf_weight_size(shape.precision)) < stop);
}

PF_INLINE void start_sums(step_sums sums, wide_sum value, step_shape shape) {
    FOR_UNROLLED (p, shape.pixels)
        FOR_UNROLLED (v, shape.vectors)
            sums[p][v] = value;
}

/* Exact weights begin with their high halves, in the few pairs that have one. */
PF_INLINE void add_high_halves(step_sums sums, windows from, const pf_taps *taps, int64_t x,
                               step_shape shape) {
    FOR_UNROLLED (p, shape.pixels) {
        const int64_t first = taps->first_high_pair[x + p];
        from.sources[p] += first * shape.pitch;
        from.weights[p] += first * sizeof(pf_split_pair) + offsetof(pf_split_pair, high);
    }
    add_windows(sums, &from, 0, taps->high_pairs * (int64_t)sizeof(pf_split_pair), shape);
    FOR_UNROLLED (p, shape.pixels)
        FOR_UNROLLED (v, shape.vectors)
            sums[p][v] = join_halves(splat_sum(0), sums[p][v]);
}

/* What stays the same over a call. `base` is of source 0, which is outside the columns. */
typedef struct group_blend {
    pf_taps taps;
    uintptr_t base;
    wide_sum half, shift;
} group_blend;

/* Floats are multiplied by the weights that are 0 too. Returns a NaN if that may have spread one.
 */
PF_INLINE wide_float blend_step(const group_blend *blend, char *out, int64_t x, step_shape shape) {
    const pf_taps *taps = &blend->taps;
    const int64_t size = element_size(shape.precision);
    const int64_t bytes = taps->stride * pf_weight_size(shape.precision);
    const int64_t source_pitch = shape.pitch >> pf_is_integer(shape.precision);
    windows from;
    step_sums sums;
    wide_float total = {0};
    FOR_UNROLLED (p, shape.pixels) {
        from.sources[p] =
            (const char *)(blend->base + (uintptr_t)(taps->sources[x + p] * source_pitch));
        from.weights[p] = in_one_register((const char *)taps->weights + (x + p) * bytes);
    }
    if (pf_is_integer(shape.precision)) {
        start_sums(sums, blend->half, shape);
        if (shape.precision == PF_PRECISION_EXACT)
            add_high_halves(sums, from, taps, x, shape);
        add_windows(sums, &from, 0, bytes, shape);
        FOR_UNROLLED (p, shape.pixels)
            FOR_UNROLLED (v, shape.vectors)
                store_wide(out + p * shape.pitch + v * VECTOR,
                           (wide_int)(sums[p][v] >> blend->shift));
        return total;
    }
    for (int64_t first = 0; first == 0 || first < bytes; first += PF_TAPS_PER_SUM * size) {
        start_sums(sums, splat_sum(0), shape);
        add_windows(sums, &from, first, pf_min(bytes, first + PF_TAPS_PER_SUM * size), shape);
        FOR_UNROLLED (i, shape.pixels * shape.vectors) {
            char *result = out + i / shape.vectors * shape.pitch + i % shape.vectors * VECTOR;
            const wide_float before = first ? (wide_float)load_wide(result) : (wide_float){0};
            const wide_float sum =
                add_reals(before, (wide_float)sums[i / shape.vectors][i % shape.vectors], size);
            store_wide(result, (wide_int)sum);
            total = i ? add_reals(total, sum, size) : sum;
        }
    }
    return total;
}

PF_INLINE wide_float blend_group(const pf_column_blend *blend, int64_t channel, int64_t group,
                                 pf_precision precision) {
    const int64_t size = element_size(precision), vectors = group * column_sums(precision);
    const int64_t offset = channel * PF_BAND * size, pitch = blend->channels * PF_BAND * size;
    const int64_t pixels = pf_min(pf_max(ENOUGH_SUMS / vectors, 1), MOST_PIXELS),
                  stop = blend->stop;
    const int half_bits =
        pf_is_integer(precision) ? blend->shift - (precision == PF_PRECISION_EXACT ? 17 : 1) : 0;
    const group_blend constants = {
        *blend->taps,
        (uintptr_t)blend->columns +
            (uintptr_t)(offset - blend->origin * (pitch >> pf_is_integer(precision))),
        splat_sum(1 << half_bits), (wide_sum)in_register((wide_int)splat_sum(blend->shift))};
    pf_fetcher *upcoming = blend->upcoming;
    const float share = (float)(pixels * group) / (float)blend->channels;
    const uintptr_t paces[] = {pf_fetcher_pace(upcoming, share),
                               pf_fetcher_pace(upcoming + 1, share)};

    wide_float total = {0};
    char *out = (char *)blend->out + offset;
    int64_t x = blend->start;
    for (; x + pixels <= stop; x += pixels, out += pixels * pitch) {
        pf_fetch(upcoming, paces[0]);
        pf_fetch(upcoming + 1, paces[1]);
        total = add_reals(
            total, blend_step(&constants, out, x, (step_shape){precision, pixels, vectors, pitch}),
            size);
    }
    for (; pixels > 1 && x < stop; x++, out += pitch)
        total = add_reals(
            total, blend_step(&constants, out, x, (step_shape){precision, 1, vectors, pitch}),
            size);
    return total;
}

/* The same sums without the weights that are 0. */
PF_INLINE void blend_skipping_zeros(const pf_column_blend *blend, pf_precision precision) {
    const pf_taps *taps = blend->taps;
    const int64_t size = element_size(precision), pitch = blend->channels * PF_BAND * size;
    char *out = blend->out;
    for (int64_t x = blend->start; x < blend->stop; x++) {
        const char *sources =
            (const char *)blend->columns + (taps->sources[x] - blend->origin) * pitch;
        const char *weights = (const char *)taps->weights + x * taps->stride * size;
        for (int64_t i = 0; i < pitch; i += VECTOR, out += VECTOR) {
            if (!has_nan((wide_float)load_wide(out), size))
                continue;
            wide_float total = {0};
            for (int64_t first = 0; first < taps->stride; first += PF_TAPS_PER_SUM) {
                wide_float sum = {0};
                for (int64_t k = first; k < pf_min(taps->stride, first + PF_TAPS_PER_SUM); k++)
                    if ((size == sizeof(float) ? ((const float *)weights)[k]
                                               : ((const double *)weights)[k]) != 0)
                        sum = fma_reals((wide_float)load_wide(sources + k * pitch + i),
                                        splat_real(weights, k, size), sum, size);
                total = add_reals(total, sum, size);
            }
            store_wide(out, (wide_int)total);
        }
    }
}

PF_INLINE void blend_columns(const pf_column_blend *blend, pf_precision precision) {
    const int64_t most = pf_min(MOST_SUMS / column_sums(precision), LARGEST_GROUP);
    bool doubtful = false;
    for (int64_t channel = 0, group; channel < blend->channels; channel += group) {
        const int64_t left = blend->channels - channel;
        group = most == 3 && left == 4 ? 2 : pf_min(left, most);
        const wide_float total =
            most >= 4 && group == 4   ? blend_group(blend, channel, 4, precision)
            : most >= 3 && group == 3 ? blend_group(blend, channel, 3, precision)
            : most >= 2 && group == 2 ? blend_group(blend, channel, 2, precision)
                                      : blend_group(blend, channel, 1, precision);
        doubtful |= !pf_is_integer(precision) && has_nan(total, element_size(precision));
    }
    if (doubtful)
        blend_skipping_zeros(blend, precision);
}

#define PRECISIONS(X) X(FIXED) X(EXACT) X(FLOAT32) X(FLOAT64)

#define DEFINE_COLUMN_BLEND(precision)                                                             \
    static inline void blend_columns_##precision(const pf_column_blend *blend) {                   \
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
