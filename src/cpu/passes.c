/* The passes of a resample in plain C, in loops that a compiler can vectorise. */
#include "cpu/kernels.h"

#include "core/status.h"
#include "resample/filters.h"

/* A row may be the caller's memory, at any alignment. */
typedef float __attribute__((aligned(1), may_alias)) float32;
typedef double __attribute__((aligned(1), may_alias)) float64;

/* The samples whose sums blend_rows keeps at once. */
enum { RUN = 256 };

PF_INLINE uint8_t to_byte(int32_t value) {
    return (uint8_t)(value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : value);
}

PF_INLINE int32_t whole_weight(const void *weights, int64_t index) {
    return ((const int16_t *)weights)[index];
}

/* Defines a pf_rows_kernel from name##_row(), which computes one row from its own taps. */
#define DEFINE_BLEND_ROWS(name)                                                                    \
    static void name(const pf_row_blend *blend, int64_t count) {                                   \
        name##_row(blend, 0, 0, blend->first_stop, count);                                         \
        if (blend->out[1])                                                                         \
            name##_row(blend, 1, blend->second_start, blend->taps, count);                         \
    }

/* The choice of fraction bits keeps every sum within its type, and every result within int16. */
#define DEFINE_FIXED_BLEND_ROWS(name, out_type, row_type, sum_type, narrow, weight_at, dropped)    \
    static void name##_row(const pf_row_blend *blend, int which, int first, int last,              \
                           int64_t count) {                                                        \
        typedef out_type result;                                                                   \
        result *out = blend->out[which];                                                           \
        const int shift = blend->shift;                                                            \
        for (int64_t start = 0; start < count; start += RUN) {                                     \
            const int64_t run = pf_min(RUN, count - start);                                        \
            sum_type sums[RUN];                                                                    \
            for (int64_t i = 0; i < run; i++)                                                      \
                sums[i] = (sum_type)(1 << (shift - 1));                                            \
            for (int k = first; k < last; k++) {                                                   \
                const int32_t weight = weight_at(blend->weights[which], k);                        \
                const row_type *row = (const row_type *)blend->rows[k] + start;                    \
                for (int64_t i = 0; i < run; i++)                                                  \
                    sums[i] = (sum_type)(sums[i] +                                                 \
                                         ((weight * row[i] + (1 << (dropped)) / 2) >> (dropped))); \
            }                                                                                      \
            for (int64_t i = 0; i < run; i++)                                                      \
                out[start + i] = narrow(sums[i] >> shift);                                         \
        }                                                                                          \
    }                                                                                              \
    DEFINE_BLEND_ROWS(name)

#define DEFINE_FIXED_BLEND_COLUMNS(name, weight_at)                                                \
    static void name(const pf_column_blend *blend) {                                               \
        const pf_taps *taps = blend->taps;                                                         \
        const int shift = blend->shift;                                                            \
        int32_t *result = blend->out;                                                              \
        for (int64_t x = blend->start; x < blend->stop; x++) {                                     \
            for (int64_t channel = 0; channel < blend->channels; channel++) {                      \
                int32_t sums[2 * PF_BAND] = {0};                                                   \
                for (int64_t k = 0; k < taps->stride; k += 2) {                                    \
                    const int32_t first = weight_at(taps->weights, x * taps->stride + k);          \
                    const int32_t second = weight_at(taps->weights, x * taps->stride + k + 1);     \
                    const int64_t source = taps->sources[x] - blend->origin + k;                   \
                    const int16_t *column = (const int16_t *)blend->columns +                      \
                                            (source * blend->channels + 2 * channel) * PF_BAND;    \
                    for (int i = 0; i < 2 * PF_BAND; i += 2) {                                     \
                        sums[i] += first * column[i];                                              \
                        sums[i + 1] += second * column[i + 1];                                     \
                    }                                                                              \
                }                                                                                  \
                for (int i = 0; i < 2 * PF_BAND; i += 2)                                           \
                    *result++ = (sums[i] + sums[i + 1] + (1 << (shift - 1))) >> shift;             \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_FIXED_BLEND_ROWS(blend_from_bytes, int16_t, uint8_t, int32_t, (int16_t), whole_weight, 0)
DEFINE_FIXED_BLEND_ROWS(blend_to_bytes, uint8_t, int16_t, int32_t, to_byte, whole_weight, 0)
DEFINE_FIXED_BLEND_ROWS(blend_short, uint8_t, int16_t, int16_t, to_byte, whole_weight,
                        PF_SHORT_SHIFT)
DEFINE_FIXED_BLEND_ROWS(blend_exact, uint8_t, uint8_t, int32_t, to_byte, pf_joined_weight, 0)
DEFINE_FIXED_BLEND_COLUMNS(blend_fixed_columns, whole_weight)
DEFINE_FIXED_BLEND_COLUMNS(blend_exact_columns, pf_joined_weight)

void pf_blend_exact_row(void *out, const void *row, int64_t origin, const pf_taps *taps,
                        int64_t start, int64_t stop, int64_t channels) {
    uint8_t *result = out;
    for (int64_t x = start; x < stop; x++) {
        const int64_t first = x * taps->stride;
        for (int64_t channel = 0; channel < channels; channel++) {
            int32_t sum = 1 << (PF_PILLOW_BITS - 1);
            for (int64_t k = first; k < first + taps->count[x]; k++)
                sum += pf_joined_weight(taps->weights, k) *
                       ((const uint8_t *)row)[(taps->sources[k] - origin) * channels + channel];
            *result++ = to_byte(sum >> PF_PILLOW_BITS);
        }
    }
}

/* totals[i] += the sum over k < taps of weights[k] * samples[i], where `samples` depends on k. */
#define ADD_TAPS(type, totals, length, weights, taps, samples)                                     \
    for (int first = 0; first < (taps); first += PF_TAPS_PER_SUM) {                                \
        type sums[PF_COUNT(totals)];                                                               \
        for (int64_t i = 0; i < (length); i++)                                                     \
            sums[i] = 0;                                                                           \
        for (int k = first; k < pf_min(taps, first + PF_TAPS_PER_SUM); k++)                        \
            if ((weights)[k] != 0)                                                                 \
                for (int64_t i = 0; i < (length); i++)                                             \
                    sums[i] += (weights)[k] * (samples)[i];                                        \
        for (int64_t i = 0; i < (length); i++)                                                     \
            (totals)[i] += sums[i];                                                                \
    }

#define DEFINE_FLOAT_BLEND_ROWS(name, type, stored)                                                \
    static void name##_row(const pf_row_blend *blend, int which, int from, int to,                 \
                           int64_t count) {                                                        \
        for (int64_t start = 0; start < count; start += RUN) {                                     \
            const int64_t run = pf_min(RUN, count - start);                                        \
            type totals[RUN];                                                                      \
            for (int64_t i = 0; i < run; i++)                                                      \
                totals[i] = 0;                                                                     \
            ADD_TAPS(type, totals, run, (const type *)blend->weights[which] + from, to - from,     \
                     (const stored *)blend->rows[from + k] + start)                                \
            for (int64_t i = 0; i < run; i++)                                                      \
                ((stored *)blend->out[which])[start + i] = totals[i];                              \
        }                                                                                          \
    }                                                                                              \
    DEFINE_BLEND_ROWS(name)

#define DEFINE_FLOAT_BLEND_COLUMNS(name, type)                                                     \
    static void name(const pf_column_blend *blend) {                                               \
        const pf_taps *taps = blend->taps;                                                         \
        const int64_t channels = blend->channels;                                                  \
        typedef type real;                                                                         \
        real *result = blend->out;                                                                 \
        for (int64_t x = blend->start; x < blend->stop; x++) {                                     \
            const int64_t start = taps->sources[x] - blend->origin;                                \
            const type *weights = (const type *)taps->weights + x * taps->stride;                  \
            for (int64_t channel = 0; channel < channels; channel++) {                             \
                type totals[PF_BAND] = {0};                                                        \
                ADD_TAPS(type, totals, PF_BAND, weights, taps->stride,                             \
                         (const type *)blend->columns +                                            \
                             ((start + k) * channels + channel) * PF_BAND)                         \
                for (int row = 0; row < PF_BAND; row++)                                            \
                    *result++ = totals[row];                                                       \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_FLOAT_BLEND_ROWS(blend_float32, float, float32)
DEFINE_FLOAT_BLEND_ROWS(blend_float64, double, float64)
DEFINE_FLOAT_BLEND_COLUMNS(blend_float32_columns, float)
DEFINE_FLOAT_BLEND_COLUMNS(blend_float64_columns, double)

void pf_blend_float64_row(void *out, const void *row, int64_t origin, const pf_taps *taps,
                          int64_t start, int64_t stop, int64_t channels) {
    float64 *result = out;
    for (int64_t x = start; x < stop; x++) {
        const int32_t *sources = taps->sources + x * taps->stride;
        const double *weights = (const double *)taps->weights + x * taps->stride;
        for (int64_t channel = 0; channel < channels; channel++) {
            double total[1] = {0};
            ADD_TAPS(double, total, 1, weights, taps->count[x],
                     (const float64 *)row + (sources[k] - origin) * channels + channel)
            *result++ = total[0];
        }
    }
}

#define DEFINE_TO_PAIRS(name, row_type)                                                            \
    static void name##_to_columns(void *restrict columns, const void *const *rows, int64_t start,  \
                                  int64_t stop, int64_t width, int64_t channels) {                 \
        for (int64_t x = start; x < stop; x++) {                                                   \
            const int64_t side = (x - start) % 2;                                                  \
            int16_t *to = (int16_t *)columns + (x - start - side) * channels * PF_BAND + side;     \
            for (int64_t i = x * channels; i < (x + 1) * channels; i++)                            \
                for (int row = 0; row < PF_BAND; row++, to += 2)                                   \
                    *to = (int16_t)(x >= 0 && x < width ? ((const row_type *)rows[row])[i] : 0);   \
        }                                                                                          \
    }

#define DEFINE_TO_COLUMNS(name, row_type, column_type)                                             \
    static void name##_to_columns(void *restrict columns, const void *const *rows, int64_t start,  \
                                  int64_t stop, int64_t width, int64_t channels) {                 \
        (void)width;                                                                               \
        for (int64_t i = 0; i < (stop - start) * channels; i++)                                    \
            for (int row = 0; row < PF_BAND; row++)                                                \
                ((column_type *)columns)[i * PF_BAND + row] =                                      \
                    ((const row_type *)rows[row])[start * channels + i];                           \
    }

#define DEFINE_TO_ROWS(name, row_type, column_type, narrow)                                        \
    static void name##_to_rows(void *const *restrict rows, const void *columns, int64_t start,     \
                               int64_t count) {                                                    \
        for (int64_t i = 0; i < count; i++)                                                        \
            for (int row = 0; row < PF_BAND; row++)                                                \
                ((row_type *)rows[row])[start + i] =                                               \
                    narrow(((const column_type *)columns)[i * PF_BAND + row]);                     \
    }

DEFINE_TO_PAIRS(bytes, uint8_t)
DEFINE_TO_PAIRS(words, int16_t)
DEFINE_TO_COLUMNS(float32, float32, float)
DEFINE_TO_COLUMNS(float64, float64, double)
DEFINE_TO_ROWS(bytes, uint8_t, int32_t, to_byte)
DEFINE_TO_ROWS(words, int16_t, int32_t, (int16_t))
DEFINE_TO_ROWS(float32, float32, float, (float))
DEFINE_TO_ROWS(float64, float64, double, (double))

void pf_init_passes(pf_kernels *kernels) {
    kernels->passes[PF_PRECISION_FIXED][PF_VERTICAL_FIRST] =
        (pf_pass_kernels){blend_from_bytes, words_to_columns, blend_fixed_columns, bytes_to_rows};
    kernels->passes[PF_PRECISION_FIXED][PF_HORIZONTAL_FIRST] =
        (pf_pass_kernels){blend_to_bytes, bytes_to_columns, blend_fixed_columns, words_to_rows};
    kernels->blend_short_rows = blend_short;
    for (int order = 0; order < PF_ORDER_COUNT; order++) {
        kernels->passes[PF_PRECISION_EXACT][order] =
            (pf_pass_kernels){blend_exact, bytes_to_columns, blend_exact_columns, bytes_to_rows};
        kernels->passes[PF_PRECISION_FLOAT32][order] = (pf_pass_kernels){
            blend_float32, float32_to_columns, blend_float32_columns, float32_to_rows};
        kernels->passes[PF_PRECISION_FLOAT64][order] = (pf_pass_kernels){
            blend_float64, float64_to_columns, blend_float64_columns, float64_to_rows};
    }
}
