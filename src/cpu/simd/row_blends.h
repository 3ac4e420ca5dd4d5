/* The vertical pass. A step keeps a few vectors of sums for each of up to two rows, which share the
 * loading and widening of their sources. */
#ifndef PF_CPU_SIMD_ROW_BLENDS_H
#define PF_CPU_SIMD_ROW_BLENDS_H

#include "cpu/simd/wide.h"

/* The sums of a row. Widening takes registers too, so 32-bit sums are fewer. */
enum { ROW_SUMS = 4, MOST_ROW_SUMS = MOST_SUMS / 2 };

enum { FIRST_ROW = 1, SECOND_ROW = 2, BOTH_ROWS = 3 };

/* Runs add(..., first tap, last tap, rows that have those taps) over a blend's taps. */
#define ADD_ALL_TAPS(blend, two, add, ...)                                                         \
    do {                                                                                           \
        add(__VA_ARGS__, 0, (blend)->second_start, FIRST_ROW);                                     \
        if (two) {                                                                                 \
            add(__VA_ARGS__, (blend)->second_start, (blend)->first_stop, BOTH_ROWS);               \
            add(__VA_ARGS__, (blend)->first_stop, (blend)->taps, SECOND_ROW);                      \
        }                                                                                          \
    } while (false)

/* Calls kernel(a copy of the blend, which no store can alias; whether it has two rows; ...). */
#define WITH_ROWS(blend, kernel, ...)                                                              \
    do {                                                                                           \
        const pf_row_blend copy = *(blend);                                                        \
        if (copy.out[1])                                                                           \
            kernel(&copy, true, __VA_ARGS__);                                                      \
        else                                                                                       \
            kernel(&copy, false, __VA_ARGS__);                                                     \
    } while (false)

/* Rows whose pitch has a large power of two in it share a few sets of L1, and evict one another.
 * Steps that begin at a cache line never need a line twice. */
PF_INLINE int64_t bytes_into_line(const void *address) {
    return (int64_t)((uintptr_t)address % PF_CACHE_LINE);
}

PF_INLINE const char *row_at(const pf_row_blend *blend, int64_t k, int64_t offset) {
    return (const char *)blend->rows[k] + offset;
}

enum { L1_SETS = 64, L1_WAYS = 8 };

/* Whether L1 cannot hold a line of each of the first rows. */
PF_INLINE bool crowd_l1(const pf_row_blend *blend, int64_t rows) {
    uint8_t lines[L1_SETS] = {0};
    for (int64_t k = 0; k < rows; k++)
        if (++lines[(uintptr_t)blend->rows[k] / PF_CACHE_LINE % L1_SETS] > L1_WAYS)
            return true;
    return false;
}

/* ---- 32-bit sums. An exact row keeps those of its weights' halves as if they were two rows. */

typedef enum integer_pass { FROM_BYTES, TO_BYTES, EXACT } integer_pass;

/* Bytes by which a first pass fetches each of its rows into L1. */
enum { AHEAD = 2 * PF_CACHE_LINE };

PF_INLINE void add_integer_taps(wide_sum sums[2][ROW_SUMS], const pf_row_blend *blend, int64_t i,
                                integer_pass pass, int64_t first, int64_t last, int rows) {
    for (int64_t k = first; k < last; k += 2) {
        wide_int taps[ROW_SUMS];
        if (pass == FROM_BYTES) {
            __builtin_prefetch(row_at(blend, k, i + AHEAD));
            __builtin_prefetch(row_at(blend, k + 1, i + AHEAD));
        }
        if (pass == TO_BYTES)
            load_two_word_rows(taps, row_at(blend, k, 2 * i), row_at(blend, k + 1, 2 * i));
        else
            load_two_byte_rows(taps, row_at(blend, k, i), row_at(blend, k + 1, i));
        FOR_UNROLLED (j, 2) {
            if (pass == EXACT)
                add_products(sums[j], taps, ROW_SUMS,
                             splat_pair((const int16_t *)blend->weights[0] + 2 * (k + j)));
            else if (rows >> j & 1)
                add_products(sums[j], taps, ROW_SUMS,
                             splat_pair((const int16_t *)blend->weights[j] + k));
        }
    }
}

PF_INLINE void store_integers(char *out, int64_t i, const wide_sum sums[ROW_SUMS], wide_sum shift,
                              integer_pass pass) {
    const wide_int low = narrow_to_words(sums[0] >> shift, sums[1] >> shift);
    const wide_int high = narrow_to_words(sums[2] >> shift, sums[3] >> shift);
    if (pass == FROM_BYTES)
        store_alternate_lanes(out + 2 * i, low, high);
    else if (pass == TO_BYTES)
        store_wide(out + i, put_in_order(narrow_to_bytes(low, high)));
    else
        store_wide(out + i, narrow_to_bytes(low, high));
}

PF_INLINE void blend_integer_rows(const pf_row_blend *blend, bool two, int64_t count,
                                  integer_pass pass) {
    const wide_sum half = splat_sum(1 << (blend->shift - 1));
    const wide_sum shift = (wide_sum)in_register((wide_int)splat_sum(blend->shift));
    const int64_t lead = pass == TO_BYTES ? 0 : bytes_into_line(blend->rows[0]) % VECTOR;
    pf_fetcher upcoming = blend->upcoming;
    const uintptr_t pace = pf_fetcher_pace(&upcoming, VECTOR);
    FOR_EACH_VECTOR_FROM(i, count, VECTOR, lead) {
        pf_fetch(&upcoming, pace);
        wide_sum sums[2][ROW_SUMS] = {{half, half, half, half}};
        FOR_UNROLLED (v, ROW_SUMS)
            sums[1][v] = pass == EXACT ? splat_sum(0) : half;
        ADD_ALL_TAPS(blend, two, add_integer_taps, sums, blend, i, pass);
        FOR_UNROLLED (v, ROW_SUMS)
            sums[0][v] = pass == EXACT ? join_halves(sums[0][v], sums[1][v]) : sums[0][v];
        store_integers(blend->out[0], i, sums[0], shift, pass);
        if (two)
            store_integers(blend->out[1], i, sums[1], shift, pass);
    }
}

enum { MOST_ROWS_TOGETHER = 80, LINE_STEPS = PF_CACHE_LINE / VECTOR };

/* Where rows crowd L1, a line is gone before the next step. So its first step keeps the rest. */
typedef wide_int kept_lines[LINE_STEPS][MOST_ROWS_TOGETHER];

PF_INLINE void add_line_taps(wide_sum sums[2][ROW_SUMS], const pf_row_blend *blend, int64_t i,
                             kept_lines kept, int64_t step, int64_t first, int64_t last, int rows) {
    for (int64_t k = first; k < last; k += 2) {
        const char *lines[] = {row_at(blend, k, i), row_at(blend, k + 1, i)};
        wide_int taps[ROW_SUMS];
        if (step == 0) {
            load_two_byte_rows(taps, lines[0], lines[1]);
            FOR_UNROLLED (v, 2 * (LINE_STEPS - 1))
                kept[v / 2 + 1][k + v % 2] = load_wide(lines[v % 2] + (v / 2 + 1) * VECTOR);
        } else {
            load_two_byte_rows(taps, (const char *)&kept[step][k],
                               (const char *)&kept[step][k + 1]);
        }
        FOR_UNROLLED (j, 2) {
            if (step == 1)
                __builtin_prefetch(lines[j] + AHEAD);
            if (rows >> j & 1)
                add_products(sums[j], taps, ROW_SUMS,
                             splat_pair((const int16_t *)blend->weights[j] + k));
        }
    }
}

PF_INLINE void blend_crowded_rows(const pf_row_blend *blend, bool two, int64_t count) {
    const wide_sum half = splat_sum(1 << (blend->shift - 1));
    const wide_sum shift = (wide_sum)in_register((wide_int)splat_sum(blend->shift));
    pf_fetcher upcoming = blend->upcoming;
    const uintptr_t pace = pf_fetcher_pace(&upcoming, PF_CACHE_LINE);
    kept_lines kept;
    FOR_EACH_VECTOR_FROM(i, count, PF_CACHE_LINE, bytes_into_line(blend->rows[0])) {
        pf_fetch(&upcoming, pace);
        FOR_UNROLLED (step, LINE_STEPS) {
            wide_sum sums[2][ROW_SUMS] = {{half, half, half, half}, {half, half, half, half}};
            ADD_ALL_TAPS(blend, two, add_line_taps, sums, blend, i, kept, step);
            FOR_UNROLLED (j, 1 + two)
                store_integers(blend->out[j], i + step * VECTOR, sums[j], shift, FROM_BYTES);
        }
    }
}

/* A line of each of many rows is more than L1 can keep or foresee. So a few rows at a time are read
 * along a run, whose sums wait in L1. */
enum { ROWS_AT_ONCE = 16, RUN = 2048 };

typedef struct run {
    wide_sum totals[RUN / VECTOR][2][ROW_SUMS];
    int64_t start, last;              /* where its first and last steps begin */
    int64_t rows_at_once, rows_ahead; /* the latter are fetched meanwhile */
} run;

PF_INLINE void add_taps_along(run *self, const pf_row_blend *blend, pf_fetcher *upcoming,
                              int64_t top, int64_t stop, int rows) {
    for (int64_t bottom; top < stop; top = bottom) {
        bottom = pf_min(top + self->rows_at_once, stop);
        const int64_t below = pf_min(self->rows_ahead, blend->taps - bottom);
        const uintptr_t pace =
            pf_fetcher_pace(upcoming, (float)(VECTOR * (bottom - top)) / (float)blend->taps);
        wide_sum(*totals)[2][ROW_SUMS] = self->totals;
        for (int64_t next = self->start; next < self->last + VECTOR; next += VECTOR, totals++) {
            const int64_t i = pf_min(next, self->last);
            pf_fetch(upcoming, pace);
            for (int64_t k = 0; k < below; k++)
                __builtin_prefetch(row_at(blend, bottom + k, i), 0, 2);
            wide_sum sums[2][ROW_SUMS];
            FOR_UNROLLED (v, 2 * ROW_SUMS)
                if (rows >> v / ROW_SUMS & 1)
                    sums[v / ROW_SUMS][v % ROW_SUMS] = (*totals)[v / ROW_SUMS][v % ROW_SUMS];
            add_integer_taps(sums, blend, i, FROM_BYTES, top, bottom, rows);
            FOR_UNROLLED (v, 2 * ROW_SUMS)
                if (rows >> v / ROW_SUMS & 1)
                    (*totals)[v / ROW_SUMS][v % ROW_SUMS] = sums[v / ROW_SUMS][v % ROW_SUMS];
        }
    }
}

static void blend_many_rows(const pf_row_blend *original, int64_t count) {
    const pf_row_blend blend = *original;
    const int64_t outputs = blend.out[1] ? 2 : 1;
    const int64_t length = pf_round_up(pf_divide_up(count, pf_divide_up(count, RUN)), VECTOR);
    pf_fetcher upcoming = blend.taps < PF_MANY_TAPS ? blend.upcoming : (pf_fetcher){0};
    run self;
    self.rows_at_once = LINE_STEPS > 1 && crowd_l1(&blend, ROWS_AT_ONCE) ? L1_WAYS : ROWS_AT_ONCE;
    self.rows_ahead =
        blend.taps < PF_MANY_TAPS || pf_kernels_get(0)->rows_foreseen ? 0 : self.rows_at_once;
    for (int64_t start = 0; start < count; start += length) {
        self.start = pf_min(start, count - VECTOR);
        self.last = pf_min(start + length, count) - VECTOR;
        const int64_t steps = pf_divide_up(self.last - self.start, VECTOR) + 1;
        for (int64_t step = 0; step < steps; step++)
            for (int64_t j = 0; j < outputs; j++)
                FOR_UNROLLED (v, ROW_SUMS)
                    self.totals[step][j][v] = splat_sum(1 << (blend.shift - 1));
        ADD_ALL_TAPS(&blend, outputs == 2, add_taps_along, &self, &blend, &upcoming);
        for (int64_t step = 0; step < steps; step++)
            for (int64_t j = 0; j < outputs; j++)
                store_integers(blend.out[j], pf_min(self.start + step * VECTOR, self.last),
                               self.totals[step][j], splat_sum(blend.shift), FROM_BYTES);
    }
}

PF_INLINE pf_rows_kernel *narrower(pf_precision precision, pf_order order) {
    return pf_kernels_get(NARROWER)->passes[precision][order].blend_rows;
}

static void blend_rows_from_bytes(const pf_row_blend *blend, int64_t count) {
    if (count < VECTOR)
        narrower(PF_PRECISION_FIXED, PF_VERTICAL_FIRST)(blend, count);
    else if (blend->taps > MOST_ROWS_TOGETHER)
        blend_many_rows(blend, count);
    else if (LINE_STEPS > 1 && count >= PF_CACHE_LINE && crowd_l1(blend, blend->taps))
        WITH_ROWS(blend, blend_crowded_rows, count);
    else
        WITH_ROWS(blend, blend_integer_rows, count, FROM_BYTES);
}

static void blend_rows_to_bytes(const pf_row_blend *blend, int64_t count) {
    if (count < VECTOR)
        narrower(PF_PRECISION_FIXED, PF_HORIZONTAL_FIRST)(blend, count);
    else
        WITH_ROWS(blend, blend_integer_rows, count, TO_BYTES);
}

static void blend_exact_rows(const pf_row_blend *blend, int64_t count) {
    const pf_row_blend copy = *blend;
    if (count < VECTOR)
        narrower(PF_PRECISION_EXACT, PF_HORIZONTAL_FIRST)(blend, count);
    else
        blend_integer_rows(&copy, false, count, EXACT);
}

/* ---- Short sums, which need no interleaving and half the narrowing. */

enum { SHORT_STEP = MOST_ROW_SUMS * VECTOR / sizeof(int16_t) };

PF_INLINE void add_short_taps(wrapping_words sums[2][MOST_ROW_SUMS], const pf_row_blend *blend,
                              int64_t i, int64_t first, int64_t last, int rows) {
    for (int64_t k = first; k < last; k++) {
        wide_int weights[2];
        FOR_UNROLLED (j, 2)
            if (rows >> j & 1)
                weights[j] = (wide_int)((wide_words){0} + ((const int16_t *)blend->weights[j])[k]);
        const char *row = in_one_register(row_at(blend, k, 2 * i));
        FOR_UNROLLED (v, MOST_ROW_SUMS) {
            const wide_int words = in_register(load_wide(row + v * VECTOR));
            FOR_UNROLLED (j, 2)
                if (rows >> j & 1)
                    sums[j][v] += (wrapping_words)short_products(words, weights[j]);
        }
    }
}

PF_INLINE void blend_short(const pf_row_blend *blend, bool two, int64_t count) {
    const wide_int scale =
        (wide_int)((wide_words){0} + (int16_t)(1 << (PF_SHORT_SHIFT - blend->shift)));
    pf_fetcher upcoming = blend->upcoming;
    const uintptr_t pace = pf_fetcher_pace(&upcoming, SHORT_STEP);
    FOR_EACH_VECTOR(i, count, SHORT_STEP) {
        pf_fetch(&upcoming, pace);
        wrapping_words sums[2][MOST_ROW_SUMS] = {{{0}}};
        ADD_ALL_TAPS(blend, two, add_short_taps, sums, blend, i);
        FOR_UNROLLED (j, 1 + two) {
            FOR_UNROLLED (v, MOST_ROW_SUMS / 2) {
                const wide_int bytes =
                    narrow_to_bytes(short_products((wide_int)sums[j][2 * v], scale),
                                    short_products((wide_int)sums[j][2 * v + 1], scale));
                store_wide((char *)blend->out[j] + i + v * VECTOR, put_in_order(bytes));
            }
        }
    }
}

static void blend_short_rows(const pf_row_blend *blend, int64_t count) {
    if (count < SHORT_STEP)
        pf_kernels_get(NARROWER)->blend_short_rows(blend, count);
    else
        WITH_ROWS(blend, blend_short, count);
}

/* ---- Floats and doubles, with FMA. A step takes `bytes` of each row: MOST_ROW_SUMS vectors, one,
 * or a single sample, which must round as the vectors do. */

PF_INLINE void add_real_taps(wide_float sums[2][MOST_ROW_SUMS], const pf_row_blend *blend,
                             int64_t i, int64_t bytes, int64_t size, int64_t first, int64_t last,
                             int rows) {
    for (int64_t k = first; k < last; k++) {
        wide_float weights[2];
        FOR_UNROLLED (j, 2)
            if (rows >> j & 1)
                weights[j] = splat_real(blend->weights[j], k, size);
        const char *row = in_one_register(row_at(blend, k, i));
        FOR_UNROLLED (v, pf_divide_up(bytes, VECTOR)) {
            wide_int samples = {0};
            if (bytes < VECTOR)
                memcpy(&samples, row, (size_t)bytes);
            else
                samples = in_register(load_wide(row + v * VECTOR));
            FOR_UNROLLED (j, 2)
                if (rows >> j & 1)
                    sums[j][v] = fma_reals((wide_float)samples, weights[j], sums[j][v], size);
        }
    }
}

/* Stores sums of up to PF_TAPS_PER_SUM taps, or adds them to those of the taps before. */
PF_INLINE void store_reals(char *out, const wide_float *sums, int64_t vectors, bool adds,
                           int64_t size) {
    FOR_UNROLLED (v, vectors) {
        char *to = out + v * VECTOR;
        store_wide(
            to, (wide_int)(adds ? add_reals((wide_float)load_wide(to), sums[v], size) : sums[v]));
    }
}

PF_INLINE void blend_real_step(const pf_row_blend *blend, bool two, int64_t i, int64_t bytes,
                               int64_t size) {
    const int64_t vectors = pf_divide_up(bytes, VECTOR);
    wide_float samples[2];
    char *out[2];
    FOR_UNROLLED (j, 1 + two)
        out[j] = bytes < VECTOR ? (char *)&samples[j] : (char *)blend->out[j] + i;
    int64_t first = 0;
    do {
        wide_float sums[2][MOST_ROW_SUMS] = {{{0}}};
        if (two)
            ADD_ALL_TAPS(blend, true, add_real_taps, sums, blend, i, bytes, size);
        else
            add_real_taps(sums, blend, i, bytes, size, first,
                          pf_min(blend->taps, first + PF_TAPS_PER_SUM), FIRST_ROW);
        FOR_UNROLLED (j, 1 + two)
            store_reals(out[j], sums[j], vectors, first > 0, size);
    } while (!two && (first += PF_TAPS_PER_SUM) < blend->taps);
    for (int j = 0; j <= two && bytes < VECTOR; j++)
        memcpy((char *)blend->out[j] + i, &samples[j], (size_t)bytes);
}

PF_INLINE void blend_real_rows(const pf_row_blend *blend, bool two, int64_t count, int64_t size) {
    const int64_t bytes = count * size, widest = (int64_t)MOST_ROW_SUMS * VECTOR;
    if (bytes >= widest) {
        pf_fetcher upcoming = blend->upcoming;
        const uintptr_t pace = pf_fetcher_pace(&upcoming, (float)widest / (float)size);
        const int64_t lead = bytes_into_line(blend->rows[0]) & -size;
        FOR_EACH_VECTOR_FROM(i, bytes, widest, lead) {
            pf_fetch(&upcoming, pace);
            blend_real_step(blend, two, i, widest, size);
        }
    } else if (bytes >= VECTOR) {
        FOR_EACH_VECTOR(i, bytes, VECTOR) {
            blend_real_step(blend, two, i, VECTOR, size);
        }
    } else {
        for (int64_t i = 0; i < bytes; i += size)
            blend_real_step(blend, two, i, size, size);
    }
}

static void blend_float32_rows(const pf_row_blend *blend, int64_t count) {
    WITH_ROWS(blend, blend_real_rows, count, sizeof(float));
}

static void blend_float64_rows(const pf_row_blend *blend, int64_t count) {
    WITH_ROWS(blend, blend_real_rows, count, sizeof(double));
}

static inline void install_integer_row_blends(pf_kernels *kernels) {
    kernels->passes[PF_PRECISION_FIXED][PF_VERTICAL_FIRST].blend_rows = blend_rows_from_bytes;
    kernels->passes[PF_PRECISION_FIXED][PF_HORIZONTAL_FIRST].blend_rows = blend_rows_to_bytes;
    for (int order = 0; order < PF_ORDER_COUNT; order++)
        kernels->passes[PF_PRECISION_EXACT][order].blend_rows = blend_exact_rows;
}

static inline void install_row_blends(pf_kernels *kernels) {
    install_integer_row_blends(kernels);
    kernels->blend_short_rows = blend_short_rows;
    for (int order = 0; order < PF_ORDER_COUNT; order++) {
        kernels->passes[PF_PRECISION_FLOAT32][order].blend_rows = blend_float32_rows;
        kernels->passes[PF_PRECISION_FLOAT64][order].blend_rows = blend_float64_rows;
    }
}

#endif
