/* Lays a resampling, a warp or a terrain, and what fuses with it, on the axes of a stage. */
#include "plan/fit.h"
#include "plan/step.h"
#include "resample/filters.h"

#include <stdlib.h>

/* How a resampling node lies on the stage's axes. */
typedef struct placement {
    pf_image_axes axes; /* y and x are the stage's, which may be the node's x and y */
    bool mirrored, planar;
} placement;

/* Turns the stage so that it reads its first image-shaped load forwards along rows. */
static pf_outcome place(const pf_array *resample, pf_cuts *cuts, placement *placed) {
    const pf_array *source = resample->operands[0];
    const pf_image_axes axes = resample->resampling.axes;
    const pf_lower_request request = pf_whole_node(source, NULL);
    pf_lowered lowered;
    const pf_outcome outcome = pf_lower(&request, cuts, &lowered);
    if (outcome != PF_LOWERED)
        return outcome;
    int64_t strides[PF_MAX_DIMS] = {0};
    for (int i = 0; i < lowered.program.load_count && !strides[axes.y] && !strides[axes.x]; i++)
        pf_expected_strides(&lowered.loads[i], strides);
    pf_lowered_clear(&lowered);

    *placed = (placement){.axes = axes};
    if (strides[axes.y] != 0 && pf_abs(strides[axes.y]) < pf_abs(strides[axes.x])) {
        placed->axes.y = axes.x;
        placed->axes.x = axes.y;
    }
    const int64_t x_stride = strides[placed->axes.x];
    placed->mirrored = x_stride < 0;
    placed->planar =
        axes.channel >= 0 && x_stride != 0 && pf_abs(strides[axes.channel]) > pf_abs(x_stride);
    /* A warp reads in any direction. Its background is by the channel axis. */
    if (resample->warp)
        *placed = (placement){axes, false, placed->planar && resample->warp->background_count == 1};
    return PF_LOWERED;
}

static int stage_channel_axis(const placement *placed) {
    return placed->planar ? PF_AXIS_PLANE : PF_AXIS_CHANNEL;
}

/* From the stage's coordinates to those of the resampling node, or of its operand. */
static pf_map stage_to_image(const placement *placed, const pf_array *image) {
    const pf_image_axes axes = placed->axes;
    pf_map map = {.ndim = image->ndim};
    for (int i = 0; i < image->ndim; i++) {
        const int axis = i == axes.y       ? PF_AXIS_Y
                         : i == axes.x     ? PF_AXIS_X
                         : i == axes.batch ? PF_AXIS_IMAGE
                                           : stage_channel_axis(placed);
        map.terms[i] = pf_term_along(axis, image->shape[i], i == axes.x && placed->mirrored);
    }
    return map;
}

static int64_t extent_or_one(const pf_array *node, int axis) {
    return axis < 0 ? 1 : node->shape[axis];
}

static pf_outcome lower_store(pf_step *step, const pf_load *read, int channel_axis,
                              const placement *placed, pf_cuts *cuts) {
    const pf_array *node = step->node, *resample = read->node;
    const int64_t channels = extent_or_one(resample, placed->axes.channel);
    const pf_pixel_row row = {PF_AXIS_X, PF_AXIS_CHANNEL, resample->shape[placed->axes.x],
                              extent_or_one(node, channel_axis), .repeats = false};
    const pf_map to_resample = stage_to_image(placed, resample);
    const pf_map from_resample = pf_map_invert(&to_resample, PF_RESAMPLE_AXES);
    step->to_stage = pf_map_compose(&from_resample, &read->map);
    step->to_stage.terms[stage_channel_axis(placed)] =
        pf_term_along(channel_axis, row.channels, false);
    step->from_stage = pf_map_invert(&step->to_stage, node->ndim);
    step->whole_axis = placed->planar ? -1 : channel_axis;

    pf_lower_request request = {.node = node,
                                .map = step->from_stage,
                                .owner = node,
                                .per_pixel = row.channels != channels,
                                .lane_axis = channel_axis,
                                .fused = resample,
                                .fused_map = pf_map_compose(&read->map, &step->from_stage)};
    if (placed->axes.channel >= 0)
        request.fused_map.terms[placed->axes.channel] = to_resample.terms[placed->axes.channel];
    const bool few_channels = !placed->planar && pf_max(channels, row.channels) <= PF_MAX_LANES;
    return pf_lower_either_way(request, &row, few_channels, cuts, &step->store);
}

static pf_outcome lower_load(pf_step *step, const pf_array *source, const placement *placed,
                             pf_cuts *cuts) {
    const pf_lower_request request = {
        .node = source, .map = stage_to_image(placed, source), .lane_axis = placed->axes.channel};
    const pf_pixel_row row = {PF_AXIS_X, PF_AXIS_CHANNEL, source->shape[placed->axes.x],
                              step->stage.channels, .repeats = false};
    return pf_lower_either_way(request, &row, row.channels <= PF_MAX_LANES, cuts, &step->load);
}

/* Merges the type to which one use casts a value into that of the uses so far. */
static void note_use(const pf_program *program, int value, pf_dtype cast, pf_dtype *common,
                     bool *agreed) {
    if (value < 0 || program->instructions[value].code != PF_CODE_FILTERED)
        return;
    *agreed &= cast != PF_DTYPE_DEFAULT && (*common == PF_DTYPE_DEFAULT || *common == cast);
    *common = cast;
}

static pf_dtype rounded_dtype(const pf_program *store, pf_dtype filtered_dtype) {
    pf_dtype common = PF_DTYPE_DEFAULT;
    bool agreed = true;
    for (int i = 0; i < store->instruction_count; i++) {
        const pf_instruction *user = &store->instructions[i];
        const pf_dtype cast = user->code == PF_CODE_CAST ? user->dtype : PF_DTYPE_DEFAULT;
        for (int k = 0; k < 3; k++)
            note_use(store, user->operands[k], cast, &common, &agreed);
    }
    for (int i = 0; i < store->result_count; i++)
        note_use(store, store->results[i], store->result_dtype, &common, &agreed);
    return agreed && !pf_dtype_holds(common, filtered_dtype) ? common : PF_DTYPE_DEFAULT;
}

static pf_passes passes_of(const pf_resampling *resampling, bool turned) {
    const pf_axis *x = &resampling->horizontal, *y = &resampling->vertical;
    if (x->match != PF_MATCH_PILLOW)
        return PF_PASSES_FREE;
    const bool vertical_first = pf_pillow_is_vertical_first(
        (double)x->source_size, (double)y->source_size, (double)y->size);
    return vertical_first != turned ? PF_PASSES_EXACT_VERTICAL_FIRST
                                    : PF_PASSES_EXACT_HORIZONTAL_FIRST;
}

static pf_outcome add_warp(pf_step *step, const pf_array *warp, const placement *placed,
                           const pf_cuts *cuts) {
    const int count = warp->warp->last_level - warp->warp->first_level;
    step->stage.kind = PF_STAGE_WARP;
    step->stage.warp = malloc(sizeof *warp->warp);
    step->pyramid.loads = malloc((size_t)(count + 1) * sizeof(pf_load));
    if (!step->stage.warp || !step->pyramid.loads)
        return PF_NO_MEMORY;
    *step->stage.warp = *warp->warp;
    step->pyramid.program.load_count = count;
    const pf_array *level = warp->operands[1];
    for (int i = count - 1; i >= 0; i--, level = level->operands[0])
        step->pyramid.loads[i] = (pf_load){.node = pf_first_twin(&cuts->sharing, level),
                                           .map = stage_to_image(placed, level)};
    return PF_LOWERED;
}

pf_outcome pf_step_resample(pf_step *step, const pf_load *read, pf_cuts *cuts) {
    const pf_array *resample = read->node;
    const pf_resampling *resampling = &resample->resampling;
    int channel_axis;
    placement placed = {0};
    if (!pf_find_channel_axis(step->node, read, &channel_axis))
        return PF_MISFIT;
    pf_outcome outcome = place(resample, cuts, &placed);
    if (outcome == PF_LOWERED)
        outcome = lower_store(step, read, channel_axis, &placed, cuts);
    if (outcome == PF_MISFIT && placed.planar) {
        placed.planar = false; /* the store mixes channels, so they must be resampled together */
        outcome = lower_store(step, read, channel_axis, &placed, cuts);
    }
    if (outcome != PF_LOWERED)
        return outcome;

    pf_stage *stage = &step->stage;
    stage->channels = placed.planar ? 1 : extent_or_one(resample, placed.axes.channel);
    outcome = lower_load(step, resample->operands[0], &placed, cuts);
    if (outcome != PF_LOWERED)
        return outcome;
    const bool nearest = resampling->vertical.filter == PF_FILTER_NEAREST;
    stage->kind = nearest ? PF_STAGE_NEAREST : PF_STAGE_FILTER;
    stage->load = step->load.program;
    stage->store = step->store.program;
    stage->filtered_dtype = resample->dtype;
    stage->rounded_dtype =
        nearest ? PF_DTYPE_DEFAULT : rounded_dtype(&stage->store, resample->dtype);

    if (resample->warp)
        return add_warp(step, resample, &placed, cuts);
    const bool turned = placed.axes.x != resampling->axes.x;
    stage->passes = nearest ? PF_PASSES_FREE : passes_of(resampling, turned);
    stage->list = resampling->list;
    if (stage->list)
        return PF_LOWERED;
    pf_axis horizontal = turned ? resampling->vertical : resampling->horizontal;
    horizontal.mirrored = placed.mirrored;
    stage->horizontal = pf_weights_get(&horizontal, NULL);
    stage->vertical =
        pf_weights_get(turned ? &resampling->horizontal : &resampling->vertical, NULL);
    return stage->horizontal && stage->vertical ? PF_LOWERED : PF_NO_MEMORY;
}

pf_outcome pf_step_terrain(pf_step *step, const pf_load *read, pf_cuts *cuts) {
    static const placement upright = {.axes = {.batch = -1, .y = 0, .x = 1, .channel = -1}};
    int channel_axis;
    if (!pf_find_channel_axis(step->node, read, &channel_axis))
        return PF_MISFIT;
    const pf_outcome outcome = lower_store(step, read, channel_axis, &upright, cuts);
    if (outcome != PF_LOWERED)
        return outcome;
    step->stage = (pf_stage){.kind = PF_STAGE_TERRAIN,
                             .store = step->store.program,
                             .faults = pf_fault_table_create(&read->node->terrain),
                             .channels = 1,
                             .filtered_dtype = PF_FLOAT32};
    return step->stage.faults ? PF_LOWERED : PF_NO_MEMORY;
}
