/* How a run goes in pieces. It is a list of passes, each of which computes one array, piece by
 * piece along one axis, from windows that slide over its inputs. The last computes the result. */
#ifndef PF_PLAN_ROUTE_H
#define PF_PLAN_ROUTE_H

#include "plan/call.h"
#include "plan/window.h"

/* Bytes, on the host and on a GPU. */
typedef struct pf_need {
    double host, device;
    double largest; /* of the allocations on the GPU */
} pf_need;

/* An array of the run: one of the plan's sources, under the same number, or a reduction's totals.
 */
typedef struct pf_item {
    pf_source source;
    pf_given given; /* all that the run needs of it; only the caller's have memory at first */
    int step;       /* that computes it, or -1 */
    bool held;      /* a pass of its own computes it, and later ones read it like an input */
    bool folded;    /* its pieces are partial reductions, which are combined on the host */
    int readers;    /* the passes that read or compute it, but for its own */
    /* Windows that last from pass to pass. One whose capacity is 0 is not used. */
    pf_window host, device;
    int64_t position; /* the row that its callback gives next */
} pf_item;

/* A source of a pass that comes from outside it. */
typedef struct pf_inlet {
    pf_item *item;
    pf_region region; /* over the whole pass */
    int axis;         /* of its window on the device */
    /* A callback fills the first, and an upload the second. Each is NULL, the item's or its own. */
    pf_window *host, *device;
    pf_window own_host, own_device;
} pf_inlet;

/* Where the pieces of a pass go. */
typedef enum pf_outlet {
    PF_OUTLET_MEMORY, /* the target's own */
    PF_OUTLET_SPARE,  /* a whole copy of the result, which is handed over at the end */
    PF_OUTLET_SINK,
    PF_OUTLET_FOLD,
} pf_outlet;

typedef struct pf_cut {
    int axis; /* of the target; -1 for one piece */
    bool backwards;
} pf_cut;

typedef struct pf_pass {
    pf_plan plan;     /* its steps alone, with the target as source 0; it owns only the arrays */
    pf_inlet *inlets; /* for each of the plan's sources, the target too */
    pf_cut cut;
    pf_outlet outlet;
    bool in_place;  /* each piece overwrites the input that it alone reads */
    bool spoils;    /* its pieces overwrite an input of any pass, so the run cannot start again */
    bool downloads; /* it is computed on a GPU, and goes to the host */
    /* A batch is what the outlet takes at once, and has one piece or more. */
    int64_t piece_rows, batch_rows, piece_count;
    /* A piece is computed `lead` rounds after it is read, and handed over `lag` rounds later. */
    int lead, lag;
    size_t host_slot_bytes, device_slot_bytes; /* for a batch, and for a piece; 0 if not used */
} pf_pass;

enum { PF_DEVICE_SLOTS = 2, PF_MOST_LAG = 2 };

typedef struct pf_route {
    const pf_call *call;
    const pf_engine *engine;
    bool frugal; /* it spends no memory on speed */
    pf_need limit, need;
    size_t staging_bytes; /* of each pinned buffer */
    pf_item *items;
    pf_step *steps;
    pf_pass *passes;
    void **owned; /* for free() */
    int item_count, step_count, pass_count, owned_count;
} pf_route;

bool pf_call_overwrites_input(const pf_call *call);

/* Whether pf_run() suits the call: it has no callback, fits, has few bytes to copy, and would hold
 * no large terrain on the host for a small result. */
bool pf_runs_whole(const pf_call *call, const pf_engine *engine);

/* Fills a zeroed route that uses at most `device_room` bytes of a GPU, or refuses the call. Call
 * pf_route_clear() afterwards, even on failure. */
pf_status pf_route_find(pf_route *route, const pf_call *call, const pf_engine *engine,
                        double device_room, pf_error *error);
void pf_route_clear(pf_route *route);

/* Likewise, the route that needs the least memory, whatever the limits. */
pf_status pf_route_find_least(pf_route *route, const pf_call *call, const pf_engine *engine,
                              pf_error *error);

/* For pf_route_find(). The first makes the passes and says how each is cut; the second gives one
 * the largest pieces that suit `room`, or the smallest, and says what it then needs. */
pf_status pf_route_add_passes(pf_route *route, pf_error *error);
pf_status pf_pass_fit(pf_pass *pass, const pf_route *route, const pf_need *room, pf_need *need,
                      pf_error *error);

/* Zeroed memory that lasts as long as the route, or NULL. */
void *pf_route_alloc(pf_route *route, size_t count, size_t size);

pf_region pf_pass_piece(const pf_pass *pass, int64_t index);
pf_region pf_pass_batch(const pf_pass *pass, int64_t piece);

/* For an item with a callback: the part that its host window covers, for `region` in all; and the
 * rows that it holds for one piece's region, and another's that is in use at the same time. */
pf_block pf_item_readable(const pf_item *item, const pf_region *region);
pf_span pf_item_rows(const pf_item *item, const pf_region *region, const pf_region *other);

static inline bool pf_route_on_gpu(const pf_route *route) {
    return !pf_device_is_host(route->engine->device);
}

/* Whether the item has to cross to or from a GPU. */
static inline bool pf_item_is_remote(const pf_route *route, const pf_item *item) {
    return pf_route_on_gpu(route) && pf_device_is_host(item->given.device);
}

static inline bool pf_need_fits(const pf_need *need, const pf_need *room) {
    return need->host <= room->host && need->device <= room->device &&
           need->largest <= room->largest;
}

/* Counts one allocation. */
static inline void pf_need_add(pf_need *need, pf_device device, double bytes) {
    if (pf_device_is_host(device)) {
        need->host += bytes;
        return;
    }
    need->device += bytes;
    need->largest = bytes > need->largest ? bytes : need->largest;
}

#endif
