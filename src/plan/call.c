#include "plan/call.h"

#include "plan/list.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

alignas(256) char pf_nowhere;

/* That `buffer`, placed at `origin`, is a part of `node`. */
static pf_status check_part(const char *role, const pf_buffer *buffer, const int64_t *origin,
                            const pf_array *node, pf_error *error) {
    PF_TRY(pf_buffer_check(role, buffer, error));
    if (buffer->dtype != node->dtype)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the %s is %s, and must be %s", role,
                       pf_dtype_name(buffer->dtype), pf_dtype_name(node->dtype));
    if (buffer->ndim != node->ndim ||
        (!origin && memcmp(buffer->shape, node->shape, (size_t)node->ndim * sizeof(int64_t)) != 0))
        return pf_fail(error, PF_ERROR_ARGUMENT, "the %s has shape %s, and its array has shape %s",
                       role, pf_shape_name(buffer->ndim, buffer->shape).text,
                       pf_shape_name(node->ndim, node->shape).text);
    const pf_region whole = pf_region_at(node->ndim, NULL, node->shape);
    const pf_region part = pf_region_at(node->ndim, origin, buffer->shape);
    if (!pf_region_contains(node->ndim, &whole, &part))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the %s, of shape %s at origin %s, is not within its array's shape %s", role,
                       pf_shape_name(node->ndim, buffer->shape).text,
                       pf_shape_name(node->ndim, part.start).text,
                       pf_shape_name(node->ndim, node->shape).text);
    return PF_OK;
}

/* Catches the usual ways in which an output's elements collide: a stride of 0, or a row pitch
 * shorter than the row. Interleaved layouts that never collide are legal, so only these two are
 * looked for. */
static pf_status check_distinct(const pf_buffer *output, pf_error *error) {
    const int64_t size = pf_dtypes[output->dtype].size;
    int64_t bytes = size, span = size;
    bool distinct = true;
    for (int i = 0; i < output->ndim; i++) {
        distinct &= output->shape[i] == 1 || pf_abs(output->strides[i]) >= size;
        bytes *= output->shape[i];
        span += pf_abs(output->strides[i]) * (output->shape[i] - 1);
    }
    if (distinct && span >= bytes)
        return PF_OK;
    return pf_fail(error, PF_ERROR_ARGUMENT,
                   "the output's strides %s make elements of its shape %s overlap",
                   pf_shape_name(output->ndim, output->strides).text,
                   pf_shape_name(output->ndim, output->shape).text);
}

static pf_status give_input(pf_call *call, int source, const pf_buffer *buffer,
                            const int64_t *origin, pf_error *error) {
    pf_given *given = &call->given[source];
    const pf_region *needed = &call->regions[source];
    *given = (pf_given){pf_block_of(buffer, origin), buffer->device, NULL};
    if (!pf_region_contains(buffer->ndim, &given->block.region, needed))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the binding holds %s to %s of its input, and the run needs %s to %s",
                       pf_shape_name(buffer->ndim, given->block.region.start).text,
                       pf_shape_name(buffer->ndim, given->block.region.stop).text,
                       pf_shape_name(buffer->ndim, needed->start).text,
                       pf_shape_name(buffer->ndim, needed->stop).text);
    given->block.region = *needed;
    return PF_OK;
}

static pf_status give_binding(pf_call *call, const pf_binding *binding, pf_error *error) {
    const pf_plan *plan = call->plan;
    const int source = pf_table_get(&plan->loaded, binding->input);
    if (!source || !pf_call_has_memory(call, source))
        return pf_fail(error, PF_ERROR_ARGUMENT, "a binding's array is not an input of the plan");
    PF_TRY(check_part("binding", &binding->buffer, binding->origin, binding->input, error));
    return give_input(call, source, &binding->buffer, binding->origin, error);
}

/* Data that is already on a GPU stays there. */
static pf_status follow_data(pf_device *device, pf_device holder, const char *role,
                             pf_error *error) {
    if (pf_device_is_host(holder))
        return PF_OK;
    if (device->backend == PF_BACKEND_AUTO)
        *device = holder;
    if (device->backend != holder.backend || device->index != holder.index)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the %s is on %s, and the work is on %s", role,
                       pf_device_name(holder).text, pf_device_name(*device).text);
    return PF_OK;
}

static pf_status choose_device(pf_call *call, pf_error *error) {
    pf_device *device = &call->options.device;
    PF_TRY(pf_device_from_environment(device, error));
    if ((unsigned)device->backend > PF_BACKEND_OPENCL)
        return pf_fail(error, PF_ERROR_ARGUMENT, "unknown device: back end %d",
                       (int)device->backend);
    for (int i = 0; i < call->plan->source_count; i++)
        PF_TRY(follow_data(device, call->given[i].device, i ? "input" : "output", error));
    for (int i = 0; i < call->plan->step_count; i++) {
        const pf_image_list *list = call->plan->steps[i].stage.list;
        if (list)
            PF_TRY(follow_data(device, list->device, "batch", error));
    }
    return PF_OK;
}

static pf_status read_options(pf_run_options *options, const pf_run_options *given,
                              pf_error *error) {
    const size_t first_size = offsetof(pf_run_options, max_memory) + sizeof(size_t);
    PF_TRY(pf_read_options(options, sizeof *options, first_size, given, error));
    if (options->threads < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the number of threads is %d; it cannot be negative", options->threads);
    if (options->binding_count && !options->bindings)
        return pf_fail(error, PF_ERROR_ARGUMENT, "binding_count is %zu, and bindings is NULL",
                       options->binding_count);
    return PF_OK;
}

static pf_status start_call(pf_call *call, const pf_plan *plan, const pf_run_options *options,
                            pf_error *error) {
    *call = (pf_call){.plan = plan};
    if (!plan)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the plan is NULL");
    return read_options(&call->options, options, error);
}

static pf_status give_all(pf_call *call, const pf_buffer *output, pf_error *error) {
    const pf_plan *plan = call->plan;
    call->given = calloc((size_t)plan->source_count, sizeof *call->given);
    if (!call->given)
        return pf_out_of_memory(error);
    call->given[0] = (pf_given){pf_block_of(output, call->options.origin), output->device, NULL};
    call->regions = pf_plan_regions(plan, &call->given[0].block.region, error);
    if (!call->regions)
        return pf_earlier_failure(error);
    for (int i = 1; i < plan->source_count; i++) {
        const pf_array *node = plan->sources[i].node;
        if (node->kind == PF_NODE_INPUT)
            PF_TRY(give_input(call, i, &node->buffer, NULL, error));
        call->given[i].rows = node->rows;
    }
    for (size_t i = 0; i < call->options.binding_count; i++)
        PF_TRY(give_binding(call, &call->options.bindings[i], error));
    for (int i = 0; i < plan->step_count && output->data && output->data != &pf_nowhere; i++)
        if (plan->steps[i].stage.list)
            PF_TRY(pf_list_check_output(plan->steps[i].stage.list, &call->given[0], error));
    return choose_device(call, error);
}

pf_status pf_call_init(pf_call *call, const pf_plan *plan, const pf_buffer *output,
                       const pf_run_options *options, pf_error *error) {
    PF_TRY(start_call(call, plan, options, error));
    PF_TRY(check_part("output", output, call->options.origin, plan->result, error));
    PF_TRY(check_distinct(output, error));
    return give_all(call, output, error);
}

pf_status pf_call_init_stream(pf_call *call, const pf_plan *plan, const pf_row_sink *sink,
                              const pf_run_options *options, pf_error *error) {
    PF_TRY(start_call(call, plan, options, error));
    PF_TRY(pf_read_options(&call->sink, sizeof call->sink,
                           offsetof(pf_row_sink, write) + sizeof sink->write, sink, error));
    if (!call->sink.write)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the sink, or its function `write`, is NULL");
    if (call->options.origin)
        return pf_fail(
            error, PF_ERROR_ARGUMENT,
            "a sink takes the whole result, so the origin must be NULL; slice the array");
    const pf_array *result = plan->result;
    PF_TRY(pf_settle_row_multiple(&call->sink.row_multiple, result->ndim ? result->shape[0] : 1,
                                  error));
    const pf_buffer dense = pf_buffer_dense(NULL, result->dtype, result->ndim, result->shape);
    return give_all(call, &dense, error);
}

void pf_call_clear(pf_call *call) {
    free(call->regions);
    free(call->given);
}

bool pf_givens_overlap(const pf_given *a, const pf_given *b) {
    /* OpenCL's memory is a handle, whose distance from another means nothing. */
    if (a->block.access.memory != b->block.access.memory &&
        (a->device.backend == PF_BACKEND_OPENCL || b->device.backend == PF_BACKEND_OPENCL))
        return false;
    size_t a_bytes, b_bytes;
    const uintptr_t a_start =
        (uintptr_t)a->block.access.memory + (uintptr_t)pf_block_range(&a->block, &a_bytes);
    const uintptr_t b_start =
        (uintptr_t)b->block.access.memory + (uintptr_t)pf_block_range(&b->block, &b_bytes);
    return a_start < b_start + b_bytes && b_start < a_start + a_bytes;
}
