#include "plan/run.h"

#include "graph/geometry.h"
#include "plan/bind.h"
#include "plan/choose.h"
#include "plan/list.h"
#include "plan/pieces.h"
#include "warp/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct runner {
    const pf_call *call;
    const pf_engine *engine;
    const pf_observer *observer;
    pf_access *places; /* of each source on the device; its dtype is 0 until it has one */
    bool *owned;
} runner;

static bool at_hand(const runner *run, int source) {
    return pf_device_is_host(run->call->given[source].device) ==
           pf_device_is_host(run->engine->device);
}

static pf_block placed_block(const runner *run, int source) {
    return (pf_block){run->places[source], run->call->plan->sources[source].node->ndim,
                      run->call->regions[source]};
}

/* Gives the source memory of its own, laid out in the manner of `like`. */
static pf_status allocate(runner *run, int source, const pf_access *like, pf_error *error) {
    run->places[source] = *like;
    const pf_block block = placed_block(run, source);
    size_t bytes;
    pf_access *place = &run->places[source];
    *place = pf_block_packed(&block, &bytes).access;
    if (run->observer) {
        /* Aligned as an allocation is, and different for each source. */
        place->memory =
            (void *)(((uintptr_t)source + 1) << 12); // NOLINT(performance-no-int-to-ptr)
        return PF_OK;
    }
    PF_TRY(run->engine->ops->borrow(run->engine->context, bytes, run->call->options.stream,
                                    &place->memory, error));
    run->owned[source] = true;
    return PF_OK;
}

static void release(runner *run, int source) {
    if (run->owned[source])
        run->engine->ops->give_back(run->engine->context, run->places[source].memory,
                                    run->call->options.stream);
    run->owned[source] = false;
}

/* The whole of the source, in C order. */
static pf_block dense_block(const runner *run, int source) {
    const pf_array *node = run->call->plan->sources[source].node;
    const pf_buffer dense = pf_buffer_dense(NULL, node->dtype, node->ndim, node->shape);
    return pf_block_of(&dense, NULL);
}

static pf_status place_input(runner *run, int source, pf_error *error) {
    const pf_block *given = &run->call->given[source].block;
    const pf_block like =
        run->call->plan->sources[source].reshaped ? dense_block(run, source) : *given;
    run->places[source] = given->access;
    if (at_hand(run, source) && pf_blocks_alike(given, &like))
        return PF_OK;
    PF_TRY(allocate(run, source, &like.access, error));
    const pf_block packed = placed_block(run, source);
    if (run->observer)
        return PF_OK;
    return (at_hand(run, source) ? pf_block_copy : pf_block_upload)(run->engine, &packed, given,
                                                                    &run->call->options, error);
}

static pf_status place_inputs(runner *run, const pf_lowered *lowered, pf_error *error) {
    for (int i = 0; i < lowered->program.load_count; i++) {
        const int source = lowered->loads[i].source;
        if (source >= 0 && !run->places[source].dtype)
            PF_TRY(place_input(run, source, error));
    }
    return PF_OK;
}

/* Whether the last step can write the caller's output itself. */
static bool writes_directly(const runner *run) {
    const pf_call *call = run->call;
    if (!at_hand(run, 0) || pf_call_is_widened(call))
        return false;
    for (int i = 1; i < call->plan->source_count; i++)
        if (call->plan->sources[i].last_reader == call->plan->step_count - 1 &&
            pf_call_has_memory(call, i) && at_hand(run, i) &&
            pf_givens_overlap(&call->given[0], &call->given[i]))
            return false;
    return true;
}

static pf_status place_result(runner *run, const pf_step *step, pf_error *error) {
    const pf_access *output = &run->call->given[0].block.access;
    if (step->source == 0 && writes_directly(run)) {
        run->places[0] = *output;
        return PF_OK;
    }
    if (step->source == 0 && !pf_call_is_widened(run->call))
        return allocate(run, 0, output, error);
    const pf_block like = dense_block(run, step->source);
    return allocate(run, step->source, &like.access, error);
}

/* Frees the sources of that step's program that no later step reads. */
static void release_spent(runner *run, const pf_lowered *lowered, int step) {
    for (int i = 0; i < lowered->program.load_count; i++) {
        const int source = lowered->loads[i].source;
        if (source >= 0 && run->call->plan->sources[source].last_reader == step)
            release(run, source);
    }
}

static pf_status run_step(runner *run, int index, pf_error *error) {
    const pf_call *call = run->call;
    const pf_step *step = &call->plan->steps[index];
    PF_TRY(place_inputs(run, &step->load, error));
    PF_TRY(place_inputs(run, &step->pyramid, error));
    PF_TRY(place_inputs(run, &step->store, error));
    PF_TRY(place_result(run, step, error));
    pf_job job = {.memo = call->memos ? &call->memos[index] : NULL,
                  .threads = call->options.threads,
                  .disable = call->options.disable,
                  .stream = call->options.stream};
    pf_bind_step(step, run->places, &call->regions[step->source], &job);
    if (run->observer)
        return run->observer->see(run->observer->state, step, &job, error);
    if (job.images && pf_device_is_host(step->stage.list->device) &&
        !pf_device_is_host(run->engine->device))
        PF_TRY(pf_list_upload_and_run(run->engine, &job, step->number, &call->options, error));
    else
        PF_TRY(pf_engine_run(run->engine, &job, step->number, &call->options, error));
    release_spent(run, &step->load, index);
    release_spent(run, &step->pyramid, index);
    release_spent(run, &step->store, index);
    return PF_OK;
}

static pf_status run_steps(runner *run, pf_error *error) {
    const pf_call *call = run->call;
    for (int i = 0; i < call->plan->step_count; i++)
        PF_TRY(run_step(run, i, error));
    if (!run->owned[0])
        return PF_OK;
    const pf_block result = placed_block(run, 0);
    return (at_hand(run, 0) ? pf_block_copy : pf_block_download)(run->engine, &call->given[0].block,
                                                                 &result, &call->options, error);
}

/* A run that was given host memory is complete on return, even if it downloads nothing. */
static pf_status wait_if_uploaded(const runner *run, pf_error *error) {
    if (run->observer || !run->engine->ops->wait || !at_hand(run, 0))
        return PF_OK;
    for (int i = 1; i < run->call->plan->source_count; i++)
        if (pf_call_has_memory(run->call, i) && !at_hand(run, i))
            return run->engine->ops->wait(run->engine->context, run->call->options.stream, error);
    return PF_OK;
}

pf_status pf_run(const pf_call *call, const pf_engine *engine, const pf_observer *observer,
                 pf_error *error) {
    const size_t count = (size_t)call->plan->source_count;
    runner run = {call, engine, observer, calloc(count, sizeof(pf_access)),
                  calloc(count, sizeof(bool))};
    pf_status status = run.places && run.owned ? run_steps(&run, error) : pf_out_of_memory(error);
    if (status == PF_OK)
        status = wait_if_uploaded(&run, error);
    for (size_t i = 0; i < count && run.places && run.owned; i++)
        release(&run, (int)i);
    free(run.places);
    free(run.owned);
    return status;
}

pf_status pf_run_as_fits(const pf_call *call, const pf_engine *engine, pf_error *error) {
    if (!pf_runs_whole(call, engine))
        return pf_run_in_pieces(call, engine, error);
    pf_error failure;
    const pf_status status = pf_run(call, engine, NULL, &failure);
    if (status == PF_ERROR_MEMORY && engine->ops->queues && !pf_call_overwrites_input(call))
        return pf_run_in_pieces(call, engine, error);
    if (status != PF_OK)
        *error = failure;
    return status;
}

static pf_status run_call(pf_call *call, pf_error *error) {
    pf_engine engine;
    PF_TRY(pf_open_chosen(call, &engine, error));
    if (engine.device.backend != PF_BACKEND_CUDA)
        call->options.stream = NULL;
    return pf_run_as_fits(call, &engine, error);
}

pf_status pf_plan_run(const pf_plan *plan, const pf_buffer *output, const pf_run_options *options,
                      pf_error *error) {
    pf_error own;
    error = error ? error : &own;
    pf_call call;
    pf_status status = pf_call_init(&call, plan, output, options, error);
    if (status == PF_OK)
        status = run_call(&call, error);
    pf_call_clear(&call);
    return status;
}

pf_status pf_plan_stream(const pf_plan *plan, const pf_row_sink *sink,
                         const pf_run_options *options, pf_error *error) {
    pf_error own;
    error = error ? error : &own;
    pf_call call;
    pf_status status = pf_call_init_stream(&call, plan, sink, options, error);
    if (status == PF_OK)
        status = run_call(&call, error);
    pf_call_clear(&call);
    return status;
}

static pf_status find_stream_need(const pf_plan *plan, const pf_row_sink *sink,
                                  const pf_run_options *options, bool least, size_t *bytes,
                                  pf_error *error) {
    pf_error own;
    error = error ? error : &own;
    pf_call call;
    pf_engine engine;
    pf_route route = {0};
    pf_status status = pf_call_init_stream(&call, plan, sink, options, error);
    if (status == PF_OK)
        status = pf_open_chosen(&call, &engine, error);
    if (status == PF_OK)
        status = least ? pf_route_find_least(&route, &call, &engine, error)
                       : pf_route_find(&route, &call, &engine, INFINITY, error);
    const double need = least ? ceil(fmax(route.need.host, route.need.device)) : route.need.host;
    if (status == PF_OK && bytes)
        *bytes = need < (double)SIZE_MAX ? (size_t)need : SIZE_MAX;
    pf_route_clear(&route);
    pf_call_clear(&call);
    return status;
}

pf_status pf_plan_stream_check(const pf_plan *plan, const pf_row_sink *sink,
                               const pf_run_options *options, size_t *bytes, pf_error *error) {
    return find_stream_need(plan, sink, options, false, bytes, error);
}

pf_status pf_plan_stream_least(const pf_plan *plan, const pf_row_sink *sink,
                               const pf_run_options *options, size_t *bytes, pf_error *error) {
    return find_stream_need(plan, sink, options, true, bytes, error);
}

pf_status pf_eval(pf_array *result, const pf_buffer *output, const pf_run_options *options,
                  pf_error *error) {
    pf_error own = {0};
    error = error ? error : &own;
    pf_plan *plan = pf_plan_create(result, error);
    const pf_status status =
        plan ? pf_plan_run(plan, output, options, error) : pf_earlier_failure(error);
    pf_plan_release(plan);
    return status;
}

pf_status pf_resize_buffer(const pf_buffer *input, const pf_buffer *output,
                           const pf_resize_options *options, const pf_run_options *run,
                           pf_error *error) {
    pf_error own = {0};
    error = error ? error : &own;
    pf_resize_options resize;
    pf_image_axes axes;
    PF_TRY(pf_read_resize_options(&resize, options, error));
    PF_TRY(pf_buffer_check("output", output, error));
    PF_TRY(pf_layout_axes(resize.layout, output->ndim, output->shape, &axes, error));
    resize.struct_size = sizeof resize;
    if (!pf_resize_has_size(&resize)) {
        resize.width = output->shape[axes.x];
        resize.height = output->shape[axes.y];
    }
    if (!resize.dtype)
        resize.dtype = output->dtype;
    pf_array *image = pf_wrap(input, error);
    pf_array_advance(&image, pf_resize(image, &resize, error));
    const pf_status status = pf_eval(image, output, run, error);
    pf_array_release(image);
    return status;
}

pf_status pf_warp_buffer(const pf_buffer *input, const pf_buffer *output,
                         const pf_warp_options *options, const pf_run_options *run,
                         pf_error *error) {
    pf_error own = {0};
    error = error ? error : &own;
    pf_warp_options warp;
    pf_image_axes axes;
    PF_TRY(pf_read_warp_options(&warp, options, error));
    PF_TRY(pf_buffer_check("output", output, error));
    PF_TRY(pf_layout_axes(warp.layout, output->ndim, output->shape, &axes, error));
    warp.struct_size = sizeof warp;
    warp.width = warp.width ? warp.width : output->shape[axes.x];
    warp.height = warp.height ? warp.height : output->shape[axes.y];
    warp.dtype = warp.dtype ? warp.dtype : output->dtype;
    pf_array *image = pf_wrap(input, error);
    pf_array_advance(&image, pf_warp(image, &warp, error));
    const pf_status status = pf_eval(image, output, run, error);
    pf_array_release(image);
    return status;
}
