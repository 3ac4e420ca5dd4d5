/* Fits a run within its limits of memory. */
#include "plan/route.h"

#include "core/list.h"
#include "core/memory.h"
#include "plan/bind.h"
#include "plan/link.h"

#include <math.h>

enum {
    /* Fewer bytes cross to a GPU and back sooner in one piece. */
    LEAST_OVERLAPPED_BYTES = 2 << 20,
    /* Any process has room for this, so a smaller run does not ask for the default limit. */
    SURELY_USABLE_BYTES = 64 << 20,
    /* Holding a terrain that exceeds the result by this saves too little to be worth the memory. */
    MOST_SPARE_TERRAIN_BYTES = 64 << 20,
    /* For each weight: the double, and about as much in a back end's tables. */
    WEIGHT_BYTES = 16,
    LEAST_STAGING_BYTES = 4 << 10,
    MOST_STAGING_BYTES = 4 << 20,
};

/* The driver and the display have the rest. */
#define USABLE_GPU_SHARE 0.75

void *pf_route_alloc(pf_route *route, size_t count, size_t size) {
    void **owned = pf_list_grow((void *)route->owned, route->owned_count, sizeof *owned);
    if (!owned)
        return NULL;
    route->owned = owned;
    return owned[route->owned_count++] = calloc(count ? count : 1, size);
}

void pf_route_clear(pf_route *route) {
    for (int i = 0; i < route->owned_count; i++)
        free(route->owned[i]);
    free((void *)route->owned);
    *route = (pf_route){0};
}

static pf_need find_limit(const pf_call *call, const pf_engine *engine) {
    const size_t given = call->options.max_memory;
    pf_need limit = {.host = given ? pf_memory_limit(given) : SURELY_USABLE_BYTES};
    if (engine->ops->queues) {
        void *device;
        const pf_queue_ops *queues = engine->ops->queues(engine->context, &device);
        uint64_t total, largest;
        queues->capacity(device, &total, &largest);
        limit.device = fmin((double)total * USABLE_GPU_SHARE, given ? limit.host : INFINITY);
        limit.largest = (double)largest;
    }
    return limit;
}

static pf_need weights_need(const pf_plan *plan, const pf_engine *engine) {
    double bytes = 0, lines = 0;
    for (int i = 0; i < plan->step_count; i++) {
        const pf_weights *axes[] = {plan->steps[i].stage.vertical, plan->steps[i].stage.horizontal};
        for (size_t k = 0; k < PF_COUNT(axes) && axes[k]; k++)
            bytes += (double)axes[k]->axis.size * axes[k]->taps * WEIGHT_BYTES;
        if (plan->steps[i].stage.faults)
            lines += (double)pf_fault_table_bytes(plan->steps[i].stage.faults);
    }
    return (pf_need){.host = bytes + lines, .device = engine->ops->queues ? bytes / 2 + lines : 0};
}

bool pf_call_overwrites_input(const pf_call *call) {
    for (int i = 1; i < call->plan->source_count; i++)
        if (pf_call_has_memory(call, i) && pf_givens_overlap(&call->given[0], &call->given[i]))
            return true;
    return false;
}

static double source_bytes(const pf_call *call, int source) {
    const pf_array *node = call->plan->sources[source].node;
    double bytes = pf_dtypes[node->dtype].size;
    for (int axis = 0; axis < node->ndim; axis++)
        bytes *= (double)(call->regions[source].stop[axis] - call->regions[source].start[axis]);
    return bytes;
}

/* Terrain has no input, so nothing that the caller holds bounds its size. */
static bool has_outsized_terrain(const pf_call *call) {
    for (int i = 0; i < call->plan->step_count; i++) {
        const pf_step *step = &call->plan->steps[i];
        if (step->stage.kind == PF_STAGE_TERRAIN &&
            source_bytes(call, step->source) - source_bytes(call, 0) > MOST_SPARE_TERRAIN_BYTES)
            return true;
    }
    return false;
}

bool pf_runs_whole(const pf_call *call, const pf_engine *engine) {
    if (pf_device_is_host(engine->device) && has_outsized_terrain(call))
        return false;
    pf_need need = weights_need(call->plan, engine);
    double crossing = 0;
    for (int i = 0; i < call->plan->source_count; i++) {
        const pf_source *source = &call->plan->sources[i];
        if (call->given[i].rows || call->sink.write)
            return false;
        const bool given = pf_call_has_memory(call, i);
        const bool remote =
            given && pf_device_is_host(call->given[i].device) != pf_device_is_host(engine->device);
        const double bytes = source_bytes(call, i);
        crossing += remote ? bytes : 0;
        if (!given || remote || source->reshaped ||
            (i == 0 && (pf_call_is_widened(call) || pf_call_overwrites_input(call))))
            pf_need_add(&need, engine->device, bytes);
    }
    pf_need limit = find_limit(call, engine);
    if (need.host > limit.host)
        limit.host = pf_memory_limit(call->options.max_memory);
    /* Waiting to time each kernel leaves little to overlap. */
    return (crossing < LEAST_OVERLAPPED_BYTES || call->options.on_stage) &&
           pf_need_fits(&need, &limit);
}

/* Gives the item the windows that outlast a pass, and counts all that does. */
static void keep_item(const pf_route *route, pf_item *item, pf_need *need) {
    pf_block like = item->given.block;
    if (item->held && item != route->items)
        pf_need_add(need, item->given.device, pf_block_bytes(&like));
    if (item->given.rows) {
        const pf_row_source *source = &item->given.rows->source;
        like = pf_item_readable(item, &item->given.block.region);
        if (item->readers > 1 && source->order != PF_ROWS_RANDOM &&
            (source->order == PF_ROWS_WHOLE || !source->restartable))
            item->host = pf_window_make(&like, 0, 0, 0, false);
        need->host += pf_window_bytes(&item->host) + (double)source->own_bytes;
    } else if (item->step < 0 && item->source.reshaped) {
        const pf_array *node = item->source.node;
        const pf_buffer buffer = pf_buffer_dense(NULL, node->dtype, node->ndim, node->shape);
        const pf_block dense = pf_block_of(&buffer, NULL);
        if (pf_item_is_remote(route, item) || !pf_blocks_alike(&like, &dense))
            item->device = pf_window_make(&dense, -1, 0, 0, false);
    } else if (item->readers > 1 && !route->frugal && pf_item_is_remote(route, item)) {
        int axes[PF_MAX_DIMS] = {-1};
        pf_axes_by_stride(like.ndim, like.access.strides, axes);
        item->device = pf_window_make(
            &like, like.ndim && like.access.strides[axes[0]] ? axes[0] : -1, 0, 0, true);
    }
    pf_need_add(need, route->engine->device, pf_window_bytes(&item->device));
}

static pf_status fit_passes(pf_route *route, pf_error *error) {
    PF_TRY(pf_route_add_passes(route, error));
    pf_need kept = weights_need(route->call->plan, route->engine);
    kept.host += (double)route->call->sink.own_bytes;
    kept.host += pf_route_on_gpu(route) ? PF_LINK_BUFFERS * LEAST_STAGING_BYTES : 0;
    for (int i = 0; i < route->item_count; i++)
        keep_item(route, &route->items[i], &kept);
    route->need = kept;
    for (int i = 0; i < route->pass_count; i++) {
        const pf_need room = {route->limit.host - kept.host, route->limit.device - kept.device,
                              route->limit.largest};
        pf_need need;
        PF_TRY(pf_pass_fit(&route->passes[i], route, &room, &need, error));
        route->need.host = fmax(route->need.host, kept.host + need.host);
        route->need.device = fmax(route->need.device, kept.device + need.device);
        route->need.largest = fmax(route->need.largest, need.largest);
    }
    return PF_OK;
}

/* The staging buffers get what the windows have left. */
static void size_staging(pf_route *route) {
    route->staging_bytes = LEAST_STAGING_BYTES;
    while (pf_route_on_gpu(route) && route->staging_bytes < MOST_STAGING_BYTES &&
           route->need.host + PF_LINK_BUFFERS * (double)route->staging_bytes <= route->limit.host) {
        route->need.host += PF_LINK_BUFFERS * (double)route->staging_bytes;
        route->staging_bytes *= 2;
    }
}

static pf_status refuse(const pf_route *route, pf_error *error) {
    const pf_need *need = &route->need, *limit = &route->limit;
    const size_t given = route->call->options.max_memory;
    PF_TRY(pf_memory_check(fmax(need->host, given ? need->device : 0), given, error));
    const bool at_once = need->device <= limit->device;
    return pf_fail(error, PF_ERROR_MEMORY,
                   "the job needs %s of memory on %s%s, which has room for %s; use another device",
                   pf_size_name(at_once ? need->largest : need->device, ceil).text,
                   pf_device_name(route->engine->device).text, at_once ? " in one block" : "",
                   pf_size_name(at_once ? limit->largest : limit->device, floor).text);
}

static bool has_callback(const pf_call *call) {
    for (int i = 0; i < call->plan->source_count; i++)
        if (call->given[i].rows)
            return true;
    return call->sink.write != NULL;
}

pf_status pf_route_find(pf_route *route, const pf_call *call, const pf_engine *engine,
                        double device_room, pf_error *error) {
    pf_need limit = find_limit(call, engine);
    limit.device = fmin(limit.device, device_room);
    /* A GPU that works on the caller's buffers needs little of the host. */
    const bool tries_less = engine->ops->queues && !has_callback(call) && !call->options.max_memory;
    for (int attempt = !tries_less; attempt < 3; attempt++) {
        if (attempt == 1)
            limit.host = pf_memory_limit(call->options.max_memory);
        pf_route_clear(route);
        *route = (pf_route){.call = call, .engine = engine, .frugal = attempt == 2, .limit = limit};
        PF_TRY(fit_passes(route, error));
        if (pf_need_fits(&route->need, &limit)) {
            size_staging(route);
            return PF_OK;
        }
    }
    return refuse(route, error);
}

pf_status pf_route_find_least(pf_route *route, const pf_call *call, const pf_engine *engine,
                              pf_error *error) {
    *route = (pf_route){.call = call, .engine = engine, .frugal = true};
    return fit_passes(route, error);
}
