#include "gpu/schedule.h"

#include <math.h>
#include <stdlib.h>

#include "core/status.h"
#include "gpu/filtering.h"

/* The source after the one that closes an output, given the same for the output before. */
static int64_t closing(const pf_weights *weights, int64_t output, int64_t previous) {
    return pf_max((int64_t)weights->first[output] + weights->count[output], previous + 1);
}

static pf_status build_measure(const pf_weights *weights, const void *key, void **table,
                               pf_error *error) {
    (void)key;
    pf_gpu_schedule *schedule = *table = malloc(sizeof *schedule);
    if (!schedule)
        return pf_out_of_memory(error);
    *schedule = (pf_gpu_schedule){.earliest = INFINITY, .latest = -INFINITY};
    int64_t after = 0, opened = 0;
    for (int64_t oldest = 0; oldest < weights->axis.size; oldest++) {
        const double place = (double)oldest * pf_gpu_ratio(weights);
        after = closing(weights, oldest, after);
        while (opened < weights->axis.size && weights->first[opened] < after)
            opened++;
        schedule->open = (int)pf_max(schedule->open, pf_round_up(opened - oldest, 2));
        schedule->reach = pf_max(schedule->reach, after - weights->first[oldest]);
        schedule->earliest = fmin(schedule->earliest, weights->first[oldest] - place);
        schedule->latest = fmax(schedule->latest, (double)after - place);
    }
    return PF_OK;
}

pf_status pf_gpu_measure_schedule(const pf_weights *weights, pf_gpu_schedule *schedule,
                                  pf_error *error) {
    static const pf_table_kind kind = {0, build_measure, free};
    const void *table;
    PF_TRY(pf_weights_table(weights, &kind, "", &table, error));
    *schedule = *(const pf_gpu_schedule *)table;
    return PF_OK;
}

int64_t pf_gpu_sources_of(const pf_weights *weights, const pf_gpu_schedule *schedule,
                          int64_t outputs) {
    return (int64_t)((double)(outputs - 1) * pf_gpu_ratio(weights) + schedule->latest -
                     schedule->earliest + 0.5);
}

int64_t pf_gpu_outputs_within(const pf_weights *weights, const pf_gpu_schedule *schedule,
                              int64_t sources) {
    const double spare = (double)sources - (schedule->latest - schedule->earliest);
    return spare < 0 ? 0 : 1 + (int64_t)(spare / pf_gpu_ratio(weights));
}

static pf_status build_spans(const pf_weights *weights, const int32_t *parameters,
                             pf_gpu_bytes *bytes, pf_error *error) {
    (void)parameters;
    PF_TRY(pf_gpu_allocate_table(bytes, 2 * weights->axis.size, sizeof(int32_t), error));
    int32_t *spans = bytes->data;
    for (int64_t i = 0, after = 0; i < weights->axis.size; i++) {
        after = closing(weights, i, after);
        spans[2 * i] = weights->first[i];
        spans[2 * i + 1] = (int32_t)after;
    }
    return PF_OK;
}

/* The state at one source. */
typedef struct walk {
    int64_t source, stop;
    int64_t oldest, opened, after; /* the last is the oldest's closing */
} walk;

static walk start_walk(const pf_weights *weights) {
    walk at = {.after = closing(weights, 0, 0)};
    pf_weights_span(weights, 0, weights->axis.size, &at.source, &at.stop);
    at.source--;
    return at;
}

static int64_t sources_left(const walk *at) {
    return at->stop - at->source - 1;
}

static bool advance(const pf_weights *weights, walk *at) {
    if (++at->source == at->stop)
        return false;
    if (at->source == at->after)
        at->after = closing(weights, ++at->oldest, at->after);
    while (at->opened < weights->axis.size && weights->first[at->opened] <= at->source)
        at->opened++;
    return true;
}

static pf_status build_reach(const pf_weights *weights, const int32_t *parameters,
                             pf_gpu_bytes *bytes, pf_error *error) {
    (void)parameters;
    walk at = start_walk(weights);
    PF_TRY(pf_gpu_allocate_table(bytes, 2 * sources_left(&at), sizeof(int32_t), error));
    for (int32_t *reach = bytes->data; advance(weights, &at); reach += 2) {
        reach[0] = (int32_t)at.oldest;
        reach[1] = (int32_t)at.opened;
    }
    return PF_OK;
}

int64_t pf_gpu_row_record_bytes(int open, int size) {
    return pf_round_up((int64_t)open * size + 2 * (int64_t)sizeof(int32_t), 16);
}

static pf_status build_row_records(const pf_weights *weights, const int32_t *parameters,
                                   pf_gpu_bytes *bytes, pf_error *error) {
    const int open = parameters[0], size = parameters[1];
    const int64_t record_bytes = pf_gpu_row_record_bytes(open, size);
    walk at = start_walk(weights);
    PF_TRY(pf_gpu_allocate_table(bytes, sources_left(&at), (size_t)record_bytes, error));
    for (char *record = bytes->data; advance(weights, &at); record += record_bytes) {
        for (int64_t i = at.oldest; i < at.opened; i++) {
            const int64_t tap = at.source - weights->first[i];
            if (tap < weights->count[i])
                pf_gpu_set_weight(record, size, i - at.oldest,
                                  weights->values[i * weights->taps + tap]);
        }
        const bool closes = at.source + 1 == at.after;
        const int32_t state[] = {closes ? (int32_t)at.oldest : -1, (int32_t)at.oldest + closes};
        memcpy(record + (int64_t)open * size, state, sizeof state);
    }
    return PF_OK;
}

const pf_gpu_table pf_gpu_spans = {"GLOBAL const int *", build_spans};
const pf_gpu_table pf_gpu_reach = {"GLOBAL const int *", build_reach};
const pf_gpu_table pf_gpu_row_records = {"GLOBAL const u8 *", build_row_records};
