#include "cpu/taps.h"

#include "core/status.h"

#include <math.h>
#include <stdlib.h>

typedef struct taps_key {
    pf_precision precision;
    int fraction_bits, paired;
} taps_key;

static void destroy_taps(void *table) {
    pf_taps *taps = table;
    if (taps) {
        free(taps->count);
        free(taps->sources);
        free(taps->weights);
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

/* The weights that an output needs if pairs begin at sources of that parity. */
static int64_t paired_stride(const pf_weights *weights, int parity) {
    int64_t most = 0;
    for (int64_t i = 0; i < weights->axis.size; i++)
        most = pf_max(most, (weights->first[i] + parity) % 2 + weights->count[i]);
    return pf_round_up(most, 2);
}

static pf_status build_taps(const pf_weights *weights, const void *key_bytes, void **table,
                            pf_error *error) {
    const taps_key *key = key_bytes;
    const size_t size = (size_t)weights->axis.size;
    pf_status status = PF_OK;
    int32_t *fixed = malloc((size_t)weights->taps * sizeof(*fixed));
    pf_taps *taps = calloc(1, sizeof(*taps));
    const int parity = key->paired && paired_stride(weights, 1) < paired_stride(weights, 0);
    if (taps) {
        taps->stride = key->paired ? paired_stride(weights, parity) : pf_round_up(weights->taps, 2);
        taps->count = key->paired ? NULL : calloc(size, sizeof(int32_t));
        taps->sources = calloc(key->paired ? size : size * taps->stride, sizeof(int32_t));
        taps->weights = calloc(size * taps->stride, pf_weight_size(key->precision));
    }
    if (!fixed || !taps || !(taps->count || key->paired) || !taps->sources || !taps->weights) {
        status = pf_out_of_memory(error);
        destroy_taps(taps);
        goto done;
    }

    for (int64_t i = 0; i < weights->axis.size; i++) {
        if (!pf_is_integer(key->precision)) {
            fill_float_row(taps, weights, key->precision, i);
            continue;
        }
        taps->error = fmax(taps->error, pf_weights_quantize(weights, i, key->fraction_bits, fixed));
        if (key->paired)
            fill_paired_row(taps, weights, key->precision, i, fixed, parity);
        else
            fill_fixed_row(taps, weights, key->precision, i, fixed);
    }
    *table = taps;

done:
    free(fixed);
    return status;
}

pf_status pf_taps_get(const pf_weights *weights, pf_precision precision, int fraction_bits,
                      bool paired, const pf_taps **taps, pf_error *error) {
    static const pf_table_kind kind = {sizeof(taps_key), build_taps, destroy_taps};
    const taps_key key = {precision, fraction_bits, paired};
    const void *table;
    PF_TRY(pf_weights_table(weights, &kind, &key, &table, error));
    *taps = table;
    return PF_OK;
}
