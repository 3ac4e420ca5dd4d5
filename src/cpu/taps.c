#include "cpu/taps.h"

#include "core/status.h"

#include <math.h>
#include <stdlib.h>

typedef struct taps_key {
    pf_precision precision;
    int fraction_bits, windows;
} taps_key;

static void destroy_taps(void *table) {
    pf_taps *taps = table;
    if (taps) {
        free(taps->count);
        free(taps->sources);
        free(taps->weights);
        free(taps->first_high_pair);
    }
    free(taps);
}

static void set_weight(pf_taps *taps, pf_precision precision, int64_t place, double weight) {
    if (precision == PF_PRECISION_FIXED)
        ((int16_t *)taps->weights)[place] = (int16_t)weight;
    else if (precision == PF_PRECISION_EXACT)
        pf_split_weight(taps->weights, place, (int32_t)weight);
    else if (precision == PF_PRECISION_FLOAT32)
        ((float *)taps->weights)[place] = (float)weight;
    else
        ((double *)taps->weights)[place] = weight;
}

static void append_tap(pf_taps *taps, pf_precision precision, int64_t output, int32_t source,
                       double weight) {
    const int64_t place = output * taps->stride + taps->count[output]++;
    taps->sources[place] = source;
    set_weight(taps, precision, place, weight);
}

static void fill_float_row(pf_taps *taps, const pf_weights *weights, pf_precision precision,
                           int64_t output) {
    const double *values = weights->values + output * weights->taps;
    for (int32_t k = 0; k < weights->count[output]; k++)
        if (values[k] != 0)
            append_tap(taps, precision, output, weights->first[output] + k, values[k]);
}

static void fill_float_window(pf_taps *taps, const pf_weights *weights, pf_precision precision,
                              int64_t output) {
    taps->sources[output] = weights->first[output];
    for (int32_t k = 0; k < weights->count[output]; k++)
        set_weight(taps, precision, output * taps->stride + k,
                   weights->values[output * weights->taps + k]);
}

static void fill_fixed_row(pf_taps *taps, const pf_weights *weights, pf_precision precision,
                           int64_t output, const int32_t *fixed) {
    int32_t source = 0;
    for (int32_t k = 0; k < weights->count[output]; k++) {
        if (fixed[k] != 0) {
            source = weights->first[output] + k;
            append_tap(taps, precision, output, source, fixed[k]);
        }
    }
    if (taps->count[output] % 2)
        append_tap(taps, precision, output, source, 0);
}

static void fill_paired_row(pf_taps *taps, const pf_weights *weights, pf_precision precision,
                            int64_t output, const int32_t *fixed, int parity) {
    const int32_t lead = (weights->first[output] + parity) % 2;
    taps->sources[output] = weights->first[output] - lead;
    for (int32_t k = 0; k < weights->count[output]; k++)
        set_weight(taps, precision, output * taps->stride + lead + k, fixed[k]);
}

/* The pairs that an output needs if they begin at sources of that parity. */
static int64_t pairs_needed(const pf_weights *weights, int parity) {
    int64_t most = 1;
    for (int64_t i = 0; i < weights->axis.size; i++)
        most = pf_max(most, (weights->first[i] + parity) % 2 + weights->count[i]);
    return pf_divide_up(most, 2);
}

static bool has_high_half(const pf_split_pair *pair) {
    return pair->high[0] != 0 || pair->high[1] != 0;
}

static void find_high_pairs(pf_taps *taps, int64_t outputs) {
    const int64_t pairs = taps->stride / 2;
    taps->high_pairs = 1;
    for (int64_t i = 0; i < outputs; i++) {
        const pf_split_pair *row = (const pf_split_pair *)taps->weights + i * pairs;
        int64_t first = 0, stop = pairs;
        while (first < stop && !has_high_half(row + first))
            first++;
        while (first < stop && !has_high_half(row + stop - 1))
            stop--;
        taps->first_high_pair[i] = (int32_t)first;
        taps->high_pairs = pf_max(taps->high_pairs, stop - first);
    }
    for (int64_t i = 0; i < outputs; i++)
        taps->first_high_pair[i] =
            (int32_t)pf_min(taps->first_high_pair[i], pairs - taps->high_pairs);
}

static pf_status build_taps(const pf_weights *weights, const void *key_bytes, void **table,
                            pf_error *error) {
    const taps_key *key = key_bytes;
    const size_t size = (size_t)weights->axis.size;
    pf_status status = PF_OK;
    int32_t *fixed = malloc((size_t)weights->taps * sizeof(*fixed));
    pf_taps *taps = calloc(1, sizeof(*taps));
    const bool paired = key->windows && pf_is_integer(key->precision);
    const int parity = paired && pairs_needed(weights, 1) < pairs_needed(weights, 0);
    const bool split = key->windows && key->precision == PF_PRECISION_EXACT;
    if (taps) {
        taps->first_high_pair = split ? calloc(size, sizeof(int32_t)) : NULL;
        taps->stride =
            2 * (paired ? pairs_needed(weights, parity) : pf_divide_up(weights->taps, 2));
        taps->count = key->windows ? NULL : calloc(size, sizeof(int32_t));
        taps->sources = calloc(key->windows ? size : size * taps->stride, sizeof(int32_t));
        taps->weights = calloc(size * taps->stride, pf_weight_size(key->precision));
    }
    if (!fixed || !taps || !(taps->count || key->windows) || !taps->sources || !taps->weights ||
        (split && !taps->first_high_pair)) {
        status = pf_out_of_memory(error);
        destroy_taps(taps);
        goto done;
    }

    for (int64_t i = 0; i < weights->axis.size; i++) {
        if (!pf_is_integer(key->precision)) {
            (key->windows ? fill_float_window : fill_float_row)(taps, weights, key->precision, i);
            continue;
        }
        taps->error = fmax(taps->error, pf_weights_quantize(weights, i, key->fraction_bits, fixed));
        if (key->windows)
            fill_paired_row(taps, weights, key->precision, i, fixed, parity);
        else
            fill_fixed_row(taps, weights, key->precision, i, fixed);
    }
    if (split)
        find_high_pairs(taps, weights->axis.size);
    *table = taps;

done:
    free(fixed);
    return status;
}

pf_status pf_taps_get(const pf_weights *weights, pf_precision precision, int fraction_bits,
                      bool windows, const pf_taps **taps, pf_error *error) {
    static const pf_table_kind kind = {sizeof(taps_key), build_taps, destroy_taps};
    const taps_key key = {precision, fraction_bits, windows};
    const void *table;
    PF_TRY(pf_weights_table(weights, &kind, &key, &table, error));
    *taps = table;
    return PF_OK;
}
