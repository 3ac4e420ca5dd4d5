/* Fetching rows into cache before a pass needs them. A pass reads too many rows at once for the
 * processor to foresee that. Rows are fetched from start to end, which suits memory better than a
 * line of each, and evenly over the steps of the loops, because a burst would stall them. */
#ifndef PF_CPU_FETCH_H
#define PF_CPU_FETCH_H

#include "core/status.h"
#include "cpu/kernels.h"

/* The rows [next, stop) of an array, of which row `next` is at `rows.row`. */
typedef struct pf_row_stream {
    pf_upcoming rows;
    int64_t next, stop;
} pf_row_stream;

static inline pf_row_stream pf_row_stream_open(const char *row, int64_t bytes, int64_t pitch,
                                               int64_t first, int64_t stop) {
    const int64_t lead =
        pitch % PF_CACHE_LINE ? PF_CACHE_LINE - 1 : (int64_t)((uintptr_t)row % PF_CACHE_LINE);
    return (pf_row_stream){
        {(uintptr_t)row, pf_divide_up(lead + bytes, PF_CACHE_LINE), pitch, 0, 0}, first, stop};
}

/* Those of the rows [start, stop) that have not been taken or passed over. */
static inline pf_upcoming pf_row_stream_take(pf_row_stream *stream, int64_t start, int64_t stop) {
    start = pf_max(start, stream->next);
    stop = pf_max(pf_min(stop, stream->stop), start);
    pf_upcoming taken = stream->rows;
    taken.row += (uintptr_t)((start - stream->next) * taken.pitch);
    taken.lines = (stop - start) * taken.row_lines;
    stream->rows.row += (uintptr_t)((stop - stream->next) * taken.pitch);
    stream->next = stop;
    return taken;
}

/* Takes the first `part` in `whole` of what is left. */
static inline pf_upcoming pf_upcoming_split(pf_upcoming *rest, int64_t part, int64_t whole) {
    pf_upcoming taken = *rest;
    if (rest->lines > 0) {
        taken.lines = (int64_t)((double)rest->lines * (double)part / (double)whole);
        rest->lines -= taken.lines;
        for (rest->line += taken.lines; rest->line >= rest->row_lines;
             rest->line -= rest->row_lines)
            rest->row += (uintptr_t)rest->pitch;
    }
    return taken;
}

typedef struct pf_fetcher {
    pf_upcoming rest;
    int64_t lines_per_step;
} pf_fetcher;

PF_INLINE pf_fetcher pf_fetcher_start(pf_upcoming upcoming, int64_t steps) {
    return (pf_fetcher){upcoming, upcoming.lines ? pf_divide_up(upcoming.lines, steps) : 0};
}

PF_INLINE void pf_fetcher_step(pf_fetcher *self) {
    pf_upcoming *rest = &self->rest;
    int64_t lines = pf_min(self->lines_per_step, rest->lines);
    for (rest->lines -= lines; lines > 0; lines--) {
        __builtin_prefetch((const void *)(rest->row + (uintptr_t)rest->line * PF_CACHE_LINE), 0,
                           2); /* to L2 */
        if (__builtin_expect(++rest->line == rest->row_lines, false)) {
            rest->line = 0;
            rest->row += (uintptr_t)rest->pitch;
        }
    }
}

#endif
