/* Fuses as much of the graph as one kernel can compute. */
#include "plan/step.h"

#include "plan/fit.h"

#include <stdlib.h>

/* A last axis no longer than this is taken for channels even without a resampling to say so. */
enum { MOST_IMPLIED_CHANNELS = 4 };

static pf_outcome lower_as_map(pf_step *step, pf_cuts *cuts) {
    const pf_array *node = step->node;
    pf_pixel_row row = {node->ndim - 2, node->ndim - 1, 1, 1, .repeats = true};
    if (node->ndim >= 2) {
        row.width = node->shape[row.x_axis];
        row.channels = node->shape[row.channel_axis];
    }
    const pf_lower_request request = pf_whole_node(node, node);
    const pf_outcome outcome = pf_lower_either_way(
        request, &row, row.channels <= MOST_IMPLIED_CHANNELS, cuts, &step->store);
    step->stage = (pf_stage){.kind = PF_STAGE_MAP, .store = step->store.program};
    step->to_stage = step->from_stage = request.map;
    step->whole_axis = step->store.program.per_pixel ? row.channel_axis : -1;
    return outcome;
}

/* A short axis of the node along which the step's map reads a coordinate, or -1. */
static int find_stacking_axis(const pf_step *step) {
    for (int i = 0; i < step->store.program.load_count && !step->store.program.per_pixel; i++) {
        const pf_load *load = &step->store.loads[i];
        const int axis = (int)load->map.terms[0].axis;
        if (load->node->kind == PF_NODE_COORDINATE && step->node->shape[axis] <= PF_MAX_LANES)
            return axis;
    }
    return -1;
}

/* Each element of a stack computes all the members and chooses one. With the stack's axis for a
 * pixel's channels, wherever that axis lies, each member is computed once. */
static pf_status unstack_map(pf_step *step, pf_cuts *cuts, pf_error *error) {
    const pf_array *node = step->node;
    const int axis = find_stacking_axis(step), last = node->ndim - 1;
    if (axis < 0)
        return PF_OK;
    pf_lower_request request = pf_whole_node(node, node);
    request.per_pixel = true;
    request.lane_axis = axis;
    request.map.terms[last] = pf_term_along(axis, node->shape[last], false);
    request.map.terms[axis] = pf_term_along(last, node->shape[axis], false);
    pf_lowered lanes;
    const pf_outcome outcome = pf_lower(&request, cuts, &lanes);
    if (outcome != PF_LOWERED)
        return outcome == PF_NO_MEMORY ? pf_out_of_memory(error) : PF_OK;
    if (2 * lanes.program.instruction_count >
        lanes.program.result_count * step->store.program.instruction_count) {
        pf_lowered_clear(&lanes); /* not worth a kernel for each length of the axis */
        return PF_OK;
    }
    pf_lowered_clear(&step->store);
    step->store = lanes;
    step->stage.store = lanes.program;
    step->from_stage = request.map;
    step->to_stage = pf_map_invert(&request.map, node->ndim);
    step->whole_axis = axis;
    return PF_OK;
}

/* A reducing stage has the axes of what it reduces. */
static pf_outcome lower_as_reduction(pf_step *step, const pf_load *read, pf_cuts *cuts) {
    const pf_array *node = step->node, *reduce = read->node;
    int spare_axis;
    if (!pf_find_channel_axis(node, read, &spare_axis) || spare_axis >= 0)
        return PF_MISFIT;
    step->to_stage = read->map;
    step->from_stage = pf_map_invert(&read->map, node->ndim);
    step->whole_axis = -1;
    const pf_lower_request store = {.node = node,
                                    .map = step->from_stage,
                                    .owner = node,
                                    .fused = reduce,
                                    .fused_map = pf_map_compose(&read->map, &step->from_stage)};
    const pf_lower_request load = pf_whole_node(reduce->operands[0], NULL);
    pf_outcome outcome = pf_lower(&store, cuts, &step->store);
    if (outcome == PF_LOWERED)
        outcome = pf_lower(&load, cuts, &step->load);
    step->stage = (pf_stage){.kind = PF_STAGE_REDUCE,
                             .store = step->store.program,
                             .load = step->load.program,
                             .reduction = reduce->reduction,
                             .filtered_dtype = reduce->dtype};
    return outcome;
}

static pf_outcome lower_around(pf_step *step, const pf_load *read, pf_cuts *cuts) {
    switch (read->node->kind) {
    case PF_NODE_REDUCE: return lower_as_reduction(step, read, cuts);
    case PF_NODE_TERRAIN: return pf_step_terrain(step, read, cuts);
    default: return pf_step_resample(step, read, cuts);
    }
}

/* The first heavy node that the step loads, and that no other step is known to compute. */
static bool find_heavy(const pf_step *step, const pf_cuts *cuts, pf_load *read) {
    for (int i = 0; i < step->store.program.load_count; i++) {
        *read = step->store.loads[i];
        if (pf_node_is_heavy(read->node) && !read->reshaped &&
            (read->node == step->node || !pf_cuts_has(cuts, read->node)))
            return true;
    }
    return false;
}

/* What to give a stage of its own in place of a heavy node that is not fused. Its finished form is
 * preferred: a rounded resize is smaller and may have a tuned kernel, and a mean divides once. */
static const pf_array *node_to_cut(const pf_step *step, const pf_array *heavy,
                                   const pf_cuts *cuts) {
    const pf_array *finished = pf_first_twin(&cuts->sharing, heavy->finished);
    return finished == step->node || pf_cuts_has(cuts, finished) ? heavy : finished;
}

/* The finished form of a heavy node that the step would load unfinished, or NULL. */
static const pf_array *find_unfinished_load(const pf_step *step, const pf_cuts *cuts) {
    const pf_lowered *programs[] = {&step->load, &step->store};
    for (size_t p = 0; p < PF_COUNT(programs); p++) {
        for (int i = 0; i < programs[p]->program.load_count; i++) {
            const pf_array *node = programs[p]->loads[i].node;
            if (pf_node_is_heavy(node) && node_to_cut(step, node, cuts) != node)
                return node_to_cut(step, node, cuts);
        }
    }
    return NULL;
}

/* Lowering as a map shows which heavy nodes the node reads, and how. One that cannot be fused is
 * cut, and the next is tried. */
pf_status pf_step_build(pf_step *step, const pf_array *node, pf_cuts *cuts, pf_error *error) {
    step->node = node;
    for (;;) {
        pf_load read;
        pf_outcome outcome = lower_as_map(step, cuts);
        step->fused = outcome == PF_LOWERED && find_heavy(step, cuts, &read) ? read.node : NULL;
        if (step->fused) {
            pf_step_clear(step);
            outcome = lower_around(step, &read, cuts);
        }
        if (outcome != PF_LOWERED && outcome != PF_MISFIT)
            return pf_out_of_memory(error);
        const pf_array *cut = step->fused && outcome == PF_MISFIT
                                  ? node_to_cut(step, step->fused, cuts)
                                  : find_unfinished_load(step, cuts);
        if (!cut)
            return step->fused ? PF_OK : unstack_map(step, cuts, error);
        pf_step_clear(step);
        PF_TRY(pf_cuts_add(cuts, cut, error));
    }
}

pf_dtype pf_copied_dtype(pf_dtype dtype) {
    return dtype == PF_FLOAT16 || dtype == PF_BFLOAT16 ? PF_UINT16 : dtype;
}

static bool only_copies(const pf_program *program, pf_dtype dtype) {
    for (int i = 0; i < program->instruction_count; i++) {
        const pf_instruction *fetch = &program->instructions[i];
        if (fetch->dtype != dtype ||
            (fetch->code != PF_CODE_LOAD && fetch->code != PF_CODE_FILTERED))
            return false;
    }
    return program->result_dtype == dtype;
}

static void retype(pf_program *program, pf_dtype dtype) {
    for (int i = 0; i < program->instruction_count; i++)
        ((pf_instruction *)program->instructions)[i].dtype = dtype;
    program->result_dtype = dtype;
    program->hash = pf_program_hash(program);
}

void pf_step_copy_as_bits(pf_step *step) {
    pf_stage *stage = &step->stage;
    const pf_dtype dtype = step->node->dtype, bits = pf_copied_dtype(dtype);
    const bool nearest = stage->kind == PF_STAGE_NEAREST ||
                         (stage->warp && stage->warp->sampler == PF_SAMPLER_POINT);
    if (bits == dtype || (stage->kind != PF_STAGE_MAP && !nearest) ||
        !only_copies(&stage->store, dtype) || (nearest && !only_copies(&stage->load, dtype)))
        return;
    retype(&stage->store, bits);
    if (nearest) {
        retype(&stage->load, bits);
        stage->filtered_dtype = bits;
    }
    for (int i = 0; stage->warp && i < stage->warp->background_count; i++)
        stage->warp->background[i] =
            (dtype == PF_FLOAT16 ? pf_float16_from_double
                                 : pf_bfloat16_from_double)(stage->warp->background[i]);
}

void pf_step_clear(pf_step *step) {
    pf_lowered_clear(&step->load);
    pf_lowered_clear(&step->store);
    pf_weights_release(step->stage.vertical);
    pf_weights_release(step->stage.horizontal);
    free(step->stage.faults);
    free(step->stage.warp);
    pf_lowered_clear(&step->pyramid);
    step->stage = (pf_stage){0};
}

pf_region pf_step_level_region(const pf_step *step, int level, const pf_region *region) {
    const pf_box box = pf_projection_needs(step->stage.warp, level, pf_region_box(region), NULL);
    pf_region source = *region;
    source.start[PF_AXIS_X] = box.left;
    source.stop[PF_AXIS_X] = box.right;
    source.start[PF_AXIS_Y] = box.top;
    source.stop[PF_AXIS_Y] = box.bottom;
    source.stop[PF_AXIS_CHANNEL] = step->stage.channels;
    return source;
}

pf_region pf_step_source_region(const pf_step *step, const pf_region *region) {
    const pf_stage *stage = &step->stage;
    if (stage->warp)
        return pf_step_level_region(step, stage->warp->first_level, region);
    pf_region source = *region;
    if (stage->kind == PF_STAGE_REDUCE) {
        for (int i = 0; i < step->fused->ndim; i++)
            if (step->fused->shape[i] == 1 && !step->partial)
                source.stop[i] = step->fused->operands[0]->shape[i];
        return source;
    }
    pf_weights_span(stage->vertical, region->start[PF_AXIS_Y], region->stop[PF_AXIS_Y],
                    &source.start[PF_AXIS_Y], &source.stop[PF_AXIS_Y]);
    pf_weights_span(stage->horizontal, region->start[PF_AXIS_X], region->stop[PF_AXIS_X],
                    &source.start[PF_AXIS_X], &source.stop[PF_AXIS_X]);
    source.stop[PF_AXIS_CHANNEL] = stage->channels;
    return source;
}
