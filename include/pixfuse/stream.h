/* Arrays that are larger than memory: their rows come from a callback, or go to one.
 *
 * A row is one index of the first axis; an array of no dimensions is one row. A run keeps a row
 * only while it is needed, so its memory follows the width and not the area. What it cannot stream
 * it holds whole, and a run that would pass `max_memory` is refused before any callback is called.
 *
 * Reading, computing and writing overlap when a run has more than one thread. A callback may be
 * called on any thread, but a run never has two calls of one source or sink under way. A callback
 * that fails fills `error`, which is never NULL, and the run ends with that status and message. */
#ifndef PIXFUSE_STREAM_H
#define PIXFUSE_STREAM_H

#include "plan.h"

typedef enum pf_row_order {
    /* A call begins where the last one stopped, and the first at row 0. Rows below the last that
     * the result needs are not read. */
    PF_ROWS_TOP_TO_BOTTOM = 0,
    PF_ROWS_RANDOM, /* any rows, any number of times, and from several runs at once */
    PF_ROWS_WHOLE,  /* one call takes all the rows */
} pf_row_order;

typedef struct pf_row_source {
    size_t struct_size;
    pf_dtype dtype;
    int ndim; /* 1 or more */
    int64_t shape[PF_MAX_DIMS];
    pf_row_order order;
    /* Whether a source that is not random can begin again: a call then asks for row 0 once more. A
     * reduction that feeds pixels, as in a - mean(a), is an earlier pass over the source. Without
     * this, such a source is held whole, and a second run of any source is an error. */
    bool restartable;
    /* Calls begin and end on multiples of this, or at the array's end: a tile's height, say. */
    int64_t row_multiple;
    size_t own_bytes; /* what the callback itself holds, which counts against `max_memory` */
    void *user;
    /* Fills `rows`, which is on the host, dense and in C order, with the rows from `first_row`. */
    pf_status (*read)(void *user, int64_t first_row, const pf_buffer *rows, pf_error *error);
    void (*release)(void *user); /* if not NULL, is called when the array is freed */
    /* If not NULL, is called after the last piece of a run, which fails if this does: the place to
     * check rows that the run did not need. */
    pf_status (*finish)(void *user, pf_error *error);
} pf_row_source;

/* An array that every evaluation reads from `source`, which is copied. It serves wherever an array
 * from pf_wrap() does. Returns NULL on failure, and then does not call `release`. */
PF_API pf_array *pf_wrap_rows(const pf_row_source *source, pf_error *error);

typedef struct pf_row_sink {
    size_t struct_size;
    int64_t row_multiple; /* as for a source */
    size_t own_bytes;
    void *user;
    /* Takes each row once, from top to bottom. `rows` is on the host, dense and in C order, and is
     * valid during the call. */
    pf_status (*write)(void *user, int64_t first_row, const pf_buffer *rows, pf_error *error);
} pf_row_sink;

/* Like pf_plan_run(), with the whole result going to `sink`; the option `origin` must be NULL.
 * Where the sources' order is not the result's, as under a flip or a rotation, the smaller of the
 * two is held whole. */
PF_API pf_status pf_plan_stream(const pf_plan *plan, const pf_row_sink *sink,
                                const pf_run_options *options, pf_error *error);

/* Gives the refusal that pf_plan_stream() would give before it reads, if any, and calls nothing.
 * Otherwise `*bytes`, unless NULL, is the host memory that the run would count against the limit.
 */
PF_API pf_status pf_plan_stream_check(const pf_plan *plan, const pf_row_sink *sink,
                                      const pf_run_options *options, size_t *bytes,
                                      pf_error *error);

/* The least `max_memory` with which pf_plan_stream() takes the run, whatever the options give. */
PF_API pf_status pf_plan_stream_least(const pf_plan *plan, const pf_row_sink *sink,
                                      const pf_run_options *options, size_t *bytes,
                                      pf_error *error);

#endif
