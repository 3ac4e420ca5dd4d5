/* The checked arguments of one run of a plan. */
#ifndef PF_PLAN_CALL_H
#define PF_PLAN_CALL_H

#include "graph/rows.h"
#include "plan/plan.h"
#include "plan/transfer.h"

/* The caller's memory for a source, cut down to what the run reads or writes. */
typedef struct pf_given {
    pf_block block;
    pf_device device;
    pf_row_input *rows; /* if not NULL the block has no memory, and its rows come from here */
} pf_given;

/* Whether the two may share a byte. */
bool pf_givens_overlap(const pf_given *a, const pf_given *b);

typedef struct pf_call {
    const pf_plan *plan;
    pf_run_options options; /* its device is auto only if all the data is on the host */
    pf_region *regions;     /* of each source */
    pf_given *given;        /* for the output, which is source 0, and for each input */
    pf_row_sink sink;       /* if it can write, the output has no memory */
    void **memos;           /* for each step's job, in a run in pieces; else NULL */
} pf_call;

/* Lends its alignment to an output that is only explained, and overlaps nothing. */
extern char pf_nowhere;

/* Call pf_call_clear() afterwards, even on failure. `error` is not NULL. */
pf_status pf_call_init(pf_call *call, const pf_plan *plan, const pf_buffer *output,
                       const pf_run_options *options, pf_error *error);
pf_status pf_call_init_stream(pf_call *call, const pf_plan *plan, const pf_row_sink *sink,
                              const pf_run_options *options, pf_error *error);
void pf_call_clear(pf_call *call);

static inline bool pf_call_has_memory(const pf_call *call, int source) {
    return call->given[source].block.access.dtype != PF_DTYPE_DEFAULT;
}

/* Whether the last step computes more than the output takes. */
static inline bool pf_call_is_widened(const pf_call *call) {
    return !pf_region_contains(call->plan->result->ndim, &call->given[0].block.region,
                               &call->regions[0]);
}

#endif
