/* An axis's weights in the form that the CPU's kernels read. */
#ifndef PF_CPU_TAPS_H
#define PF_CPU_TAPS_H

#include "resample/weights.h"

/* The arithmetic of a resample, and the type of its weights: int16, float, double, or for exact
 * passes a pf_split_pair for each two taps. */
typedef enum pf_precision {
    PF_PRECISION_FIXED,
    PF_PRECISION_FLOAT32,
    PF_PRECISION_FLOAT64,
    PF_PRECISION_EXACT,
    PF_PRECISION_COUNT,
} pf_precision;

/* Two weights, each high * 65536 + low. The sums of the halves may wrap; their total does not. */
typedef struct pf_split_pair {
    int16_t low[2], high[2];
} pf_split_pair;

static inline void pf_split_weight(pf_split_pair *pairs, int64_t index, int32_t weight) {
    const int32_t high = (weight + 32768) >> 16;
    pairs[index / 2].high[index % 2] = (int16_t)high;
    pairs[index / 2].low[index % 2] = (int16_t)(weight - high * 65536);
}

static inline int32_t pf_joined_weight(const pf_split_pair *pairs, int64_t index) {
    return pairs[index / 2].high[index % 2] * 65536 + pairs[index / 2].low[index % 2];
}

static inline bool pf_is_integer(pf_precision precision) {
    return precision == PF_PRECISION_FIXED || precision == PF_PRECISION_EXACT;
}

/* Float kernels sum this many taps at a time, then add up those sums. A sum of n taps thus rounds
 * at most 32 + n / 32 times in a row. */
enum { PF_TAPS_PER_SUM = 32 };

/* Output i is the sum over k < count[i] of weights[i * stride + k] * source[sources[i * stride +
 * k]]. Zero weights are left out, so they cost nothing and spread no NaN; but in integers an odd
 * count is made even with a zero weight on its last source.
 *
 * Weights for columns are windows instead: output i has `stride` of them, an even number padded
 * with zeros, for the sources from sources[i] on, and there is no count. In integers, all those
 * first sources are even, or all are odd, so one may be -1. */
typedef struct pf_taps {
    int64_t stride;
    int32_t *count, *sources;
    void *weights;
    /* Of exact windows: an output's high halves are 0 outside this many of its pairs, which
     * under a long filter are a third of them. */
    int32_t *first_high_pair;
    int64_t high_pairs;
    /* In fixed point, the largest sum of the magnitudes of a row's errors, as a weight. */
    double error;
} pf_taps;

static inline int64_t pf_weight_size(pf_precision precision) {
    return precision == PF_PRECISION_EXACT ? 4 : INT64_C(2) << precision;
}

/* The table lasts as long as `weights`. Fixed-point weights have `fraction_bits`, with which the
 * largest must fit an int16; for the others it is 0. */
pf_status pf_taps_get(const pf_weights *weights, pf_precision precision, int fraction_bits,
                      bool windows, const pf_taps **taps, pf_error *error);

#endif
