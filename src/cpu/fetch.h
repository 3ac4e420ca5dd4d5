/* Fetching rows into cache before a pass needs them. A pass reads too many rows at once for the
 * processor to foresee that. Rows are fetched from start to end, which suits memory better than a
 * line of each, and evenly over the steps of the loops, because a burst would stall them. */
#ifndef PF_CPU_FETCH_H
#define PF_CPU_FETCH_H

#include "core/status.h"

enum { PF_CACHE_LINE = 64 };

/* Rows that a pass fetches while it computes; all zeros fetches nothing. Addresses may pass the
 * ends of an array, so they are not pointers. */
typedef struct pf_fetcher {
    uintptr_t next, due, row_end; /* the lines from `next` to `due` are owed */
    uintptr_t pitch, gap;         /* from a row's start, and from its end, to the next row */
    float bytes_per_result;       /* a result is a sample of a row, or a pixel of a band */
} pf_fetcher;

/* The rows [first, stop) of an array, the first of which is at `row`. */
typedef struct pf_row_stream {
    uintptr_t row;
    int64_t bytes, pitch, first, stop;
} pf_row_stream;

static inline pf_row_stream pf_row_stream_open(const char *row, int64_t bytes, int64_t pitch,
                                               int64_t first, int64_t stop) {
    const int64_t lead =
        pitch % PF_CACHE_LINE ? PF_CACHE_LINE - 1 : (int64_t)((uintptr_t)row % PF_CACHE_LINE);
    return (pf_row_stream){(uintptr_t)row, pf_round_up(lead + bytes, PF_CACHE_LINE), pitch, first,
                           stop};
}

/* Spreads over so many results those of the rows [start, stop) that have not been taken or passed
 * over. */
static inline pf_fetcher pf_row_stream_take(pf_row_stream *stream, int64_t start, int64_t stop,
                                            int64_t results) {
    start = pf_max(start, stream->first);
    stop = pf_max(pf_min(stop, stream->stop), start);
    const uintptr_t row = stream->row + (uintptr_t)((start - stream->first) * stream->pitch);
    stream->row = row + (uintptr_t)((stop - start) * stream->pitch);
    stream->first = stop;
    return (pf_fetcher){row,
                        row,
                        row + (uintptr_t)stream->bytes,
                        (uintptr_t)stream->pitch,
                        (uintptr_t)(stream->pitch - stream->bytes),
                        (float)((stop - start) * stream->bytes) / (float)pf_max(results, 1)};
}

/* The bytes to fetch for each step of so many results. */
static inline uintptr_t pf_fetcher_pace(const pf_fetcher *self, float results) {
    return (uintptr_t)(int64_t)(self->bytes_per_result * results + 0.5F);
}

static inline __attribute__((always_inline)) void pf_fetch(pf_fetcher *self, uintptr_t bytes) {
    uintptr_t next = self->next, due = self->due + bytes;
    for (; __builtin_expect(due > self->row_end, false); self->row_end += self->pitch) {
        for (; next < self->row_end; next += PF_CACHE_LINE)
            __builtin_prefetch((const void *)next, 0, 2);
        next += self->gap;
        due += self->gap;
    }
    for (; next < due; next += PF_CACHE_LINE)
        __builtin_prefetch((const void *)next, 0, 2); /* to L2 */
    self->next = next;
    self->due = due;
}

/* For a step of one result. */
static inline void pf_fetcher_step(pf_fetcher *self) {
    pf_fetch(self, pf_fetcher_pace(self, 1));
}

#endif
