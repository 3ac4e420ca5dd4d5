#include "cpu/row_taps.h"

#include "core/status.h"

#include <stdlib.h>
#include <string.h>

struct pf_row_taps {
    const pf_recipe *recipe;
    int32_t *sources;
    char *weights[2];
    double room[];
};

pf_row_taps *pf_row_taps_create(const pf_recipe *recipe) {
    const size_t most = 2 * (size_t)pf_min(recipe->vertical->stride, PF_MANY_TAPS);
    pf_row_taps *self = malloc(sizeof(*self) + most * (2 * sizeof(double) + sizeof(int32_t)));
    if (self)
        *self = (pf_row_taps){recipe,
                              (int32_t *)(self->room + 2 * most),
                              {(char *)self->room, (char *)(self->room + most)}};
    return self;
}

/* In integers, a row has a zero weight on each source that only the other needs. */
static void merge_integers(pf_row_taps *self, int64_t y, pf_row_blend *blend) {
    const pf_taps *taps = self->recipe->vertical;
    const int32_t *sources = taps->sources + y * taps->stride;
    const int16_t *weights = (const int16_t *)taps->weights + y * taps->stride;
    int16_t *first = (int16_t *)self->weights[0], *second = (int16_t *)self->weights[1];
    int64_t a = 0, a_stop = taps->count[y], b = taps->stride, b_stop = b + taps->count[y + 1];
    a_stop -= weights[a_stop - 1] == 0;
    b_stop -= weights[b_stop - 1] == 0;

    int count = 0, second_start = 0, first_stop = 0;
    for (; a < a_stop || b < b_stop; count++) {
        const bool takes_a = a < a_stop && (b == b_stop || sources[a] <= sources[b]);
        const bool takes_b = b < b_stop && (a == a_stop || sources[b] <= sources[a]);
        second_start = b == taps->stride ? count : second_start;
        first_stop = takes_a ? count + 1 : first_stop;
        self->sources[count] = sources[takes_a ? a : b];
        first[count] = (int16_t)(takes_a ? weights[a++] : 0);
        second[count] = (int16_t)(takes_b ? weights[b++] : 0);
    }
    const int odd = !self->recipe->short_sums;
    if (count & odd) {
        self->sources[count] = self->sources[count - 1];
        first[count] = second[count] = 0;
    }
    *blend = (pf_row_blend){.weights = {first, second},
                            .second_start = second_start & ~odd,
                            .first_stop = first_stop + (first_stop & odd),
                            .taps = count + (count & odd)};
}

/* A zero weight would spread a NaN, so the first row must end with the sources that the second
 * begins with. */
static bool merge_floats(pf_row_taps *self, int64_t y, pf_row_blend *blend) {
    const pf_taps *taps = self->recipe->vertical;
    const int32_t *first = taps->sources + y * taps->stride, *second = first + taps->stride;
    const int64_t size = pf_weight_size(self->recipe->precision);
    const int count = taps->count[y], next_count = taps->count[y + 1];
    int start = 0;
    while (start < count && first[start] != second[0])
        start++;
    if (count - start > next_count ||
        memcmp(first + start, second, (count - start) * sizeof(*first)) != 0)
        return false;
    memcpy(self->sources, first, start * sizeof(*first));
    memcpy(self->sources + start, second, next_count * sizeof(*first));
    const char *weights = (const char *)taps->weights + y * taps->stride * size;
    *blend = (pf_row_blend){.weights = {weights, weights + (taps->stride - start) * size},
                            .second_start = start,
                            .first_stop = count,
                            .taps = start + next_count};
    return true;
}

int pf_row_taps_take(pf_row_taps *self, int64_t y, bool may_pair, pf_row_blend *blend,
                     const int32_t **sources) {
    const pf_taps *taps = self->recipe->vertical;
    const pf_precision precision = self->recipe->precision;
    *sources = self->sources;
    if (may_pair && precision == PF_PRECISION_FIXED && taps->stride < PF_MANY_TAPS) {
        merge_integers(self, y, blend);
        return 2;
    }
    if (may_pair && !pf_is_integer(precision) && taps->stride <= PF_TAPS_PER_SUM &&
        merge_floats(self, y, blend))
        return 2;
    *sources = taps->sources + y * taps->stride;
    *blend = (pf_row_blend){
        .weights = {(const char *)taps->weights + y * taps->stride * pf_weight_size(precision)},
        .second_start = taps->count[y],
        .first_stop = taps->count[y],
        .taps = taps->count[y]};
    return 1;
}
