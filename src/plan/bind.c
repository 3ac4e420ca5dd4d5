#include "plan/bind.h"

#include <string.h>

/* Every access of a job, so that its axes can be changed in all alike. */
typedef struct access_list {
    pf_access *items[3 * PF_MAX_LOADS + 1];
    int count;
} access_list;

static access_list list_accesses(pf_job *job) {
    access_list list = {{&job->output}, 1};
    for (int i = 0; i < job->stage->load.load_count; i++)
        list.items[list.count++] = &job->load.loads[i];
    for (int i = 0; i < job->stage->store.load_count; i++)
        list.items[list.count++] = &job->store.loads[i];
    const pf_projection *warp = job->stage->warp;
    for (int i = 0; warp && i < warp->last_level - warp->first_level; i++)
        list.items[list.count++] = &job->pyramid.loads[i];
    return list;
}

/* Renumbers an axis from 0, beginning at either end of the region. */
static void restart_axis(pf_job *job, const access_list *list, int axis, bool reversed) {
    const int64_t start = job->region.start[axis], stop = job->region.stop[axis];
    for (int i = 0; i < list->count; i++) {
        pf_access *access = list->items[i];
        access->offset += access->strides[axis] * (reversed ? stop - 1 : start);
        access->strides[axis] *= reversed ? -1 : 1;
    }
    job->region.start[axis] = 0;
    job->region.stop[axis] = stop - start;
}

void pf_axes_by_stride(int ndim, const int64_t *strides, int order[PF_MAX_DIMS]) {
    for (int axis = 0; axis < ndim; axis++) {
        int at = axis;
        for (; at > 0 && pf_abs(strides[order[at - 1]]) < pf_abs(strides[axis]); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

/* Whether a step along `outer` is, for every access, `extent` steps along `inner`. */
static bool continues(const access_list *list, int outer, int inner, int64_t extent) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i]->strides[outer] != list->items[i]->strides[inner] * extent)
            return false;
    return true;
}

/* Puts the axes with a bit in `reduced` last, orders each group by the `guide` strides, and merges
 * the axes that are contiguous. */
static void simplify(pf_job *job, pf_access guide, unsigned reduced) {
    const access_list list = list_accesses(job);
    for (int axis = 0; axis < job->ndim; axis++)
        restart_axis(job, &list, axis, guide.strides[axis] < 0);
    int order[PF_MAX_DIMS], kept[PF_MAX_DIMS], count = 0;
    pf_axes_by_stride(job->ndim, guide.strides, order);
    pf_region merged = {.stop = {1}};
    for (unsigned group = 0; group < 2; group++) {
        job->kept_ndim = count;
        for (int i = 0; i < job->ndim; i++) {
            const int axis = order[i];
            const int64_t extent = job->region.stop[axis];
            if (extent == 1 || (reduced >> axis & 1) != group)
                continue;
            if (count == job->kept_ndim || !continues(&list, kept[count - 1], axis, extent))
                merged.stop[count++] = 1;
            merged.stop[count - 1] *= extent;
            kept[count - 1] = axis;
        }
    }
    for (int i = 0; i < list.count; i++) {
        int64_t strides[PF_MAX_DIMS] = {0};
        for (int axis = 0; axis < count; axis++)
            strides[axis] = list.items[i]->strides[kept[axis]];
        memcpy(list.items[i]->strides, strides, sizeof strides);
    }
    job->ndim = count ? count : 1;
    job->region = merged;
}

/* A reduction follows the memory of its loads: on each axis, the longest of their strides. */
static void simplify_reduction(const pf_step *step, pf_job *job) {
    pf_access guide = {0};
    unsigned reduced = 0;
    job->region = pf_step_source_region(step, &job->region);
    for (int axis = 0; axis < pf_min(job->ndim, PF_MAX_DIMS); axis++) {
        reduced |= (unsigned)(step->fused->shape[axis] == 1) << axis;
        for (int i = 0; i < job->stage->load.load_count; i++)
            if (pf_abs(job->load.loads[i].strides[axis]) > pf_abs(guide.strides[axis]))
                guide.strides[axis] = job->load.loads[i].strides[axis];
    }
    simplify(job, guide, reduced);
}

static pf_access view_access(const pf_access *source, const pf_load *load) {
    pf_access access = {.memory = source->memory, .dtype = source->dtype};
    access.offset = source->offset + pf_load_strides(load, source->strides, access.strides);
    return access;
}

static void bind_operands(const pf_lowered *lowered, const pf_access *sources,
                          pf_operands *operands) {
    static const pf_access coordinate = {.strides = {1}, .dtype = PF_INT64};
    for (int i = 0; i < lowered->program.load_count; i++) {
        const pf_load *load = &lowered->loads[i];
        const pf_access channels = {.strides = {0, 0, 0, 1}, .dtype = load->node->dtype};
        const pf_access *unplaced = load->node->kind == PF_NODE_LIST ? &channels : &coordinate;
        operands->loads[i] =
            view_access(load->source < 0 ? unplaced : &sources[load->source], load);
    }
    memcpy(operands->scalars, lowered->scalars,
           (size_t)lowered->program.scalar_count * sizeof *operands->scalars);
}

/* An axis of one element has stride 0 here. Gives the innermost two the strides of dense memory,
 * which changes no address, so that kernels need not tell such images from others. */
static void fill_unit_strides(pf_access *access, int64_t width, int64_t channels) {
    if (channels == 1)
        access->strides[PF_AXIS_CHANNEL] = pf_dtypes[access->dtype].size;
    if (width == 1)
        access->strides[PF_AXIS_X] = channels * access->strides[PF_AXIS_CHANNEL];
}

static void fill_warp_strides(pf_job *job) {
    const pf_stage *stage = job->stage;
    const pf_projection *warp = stage->warp;
    fill_unit_strides(&job->output, warp->width, job->region.stop[PF_AXIS_CHANNEL]);
    job->result_stride = job->output.strides[PF_AXIS_CHANNEL];
    for (int i = !pf_program_is_plain(&stage->load, PF_CODE_LOAD);
         i <= warp->last_level - warp->first_level; i++)
        fill_unit_strides(i ? &job->pyramid.loads[i - 1] : &job->load.loads[0],
                          pf_level_side(warp->source_width, warp->first_level + i),
                          stage->channels);
}

void pf_bind_step(const pf_step *step, const pf_access *sources, const pf_region *region,
                  pf_job *job) {
    const pf_stage *stage = &step->stage;
    job->stage = stage;
    job->ndim = (int)step->to_stage.ndim;
    job->region = pf_map_region(&step->to_stage, region);
    job->output = view_access(&sources[step->source], &(pf_load){.map = step->from_stage});
    job->result_stride = 0;
    bind_operands(&step->load, sources, &job->load);
    bind_operands(&step->pyramid, sources, &job->pyramid);
    bind_operands(&step->store, sources, &job->store);
    const access_list list = list_accesses(job);
    if (stage->store.result_dtype != job->output.dtype) /* see pf_step_copy_as_bits() */
        for (int i = 0; i < list.count; i++)
            list.items[i]->dtype = stage->store.result_dtype;
    if (stage->kind == PF_STAGE_MAP) {
        if (stage->store.per_pixel)
            job->result_stride = job->output.strides[--job->ndim];
        simplify(job, job->output, 0);
        return;
    }
    if (stage->kind == PF_STAGE_REDUCE) {
        simplify_reduction(step, job);
        return;
    }
    job->images = stage->list ? stage->list->images + job->region.start[PF_AXIS_IMAGE] : NULL;
    restart_axis(job, &list, PF_AXIS_IMAGE, false);
    restart_axis(job, &list, PF_AXIS_PLANE, false);
    if (stage->warp) {
        fill_warp_strides(job);
        return;
    }
    const int64_t width =
        stage->horizontal ? stage->horizontal->axis.size : step->fused->shape[stage->list ? 2 : 1];
    fill_unit_strides(&job->output, width, job->region.stop[PF_AXIS_CHANNEL]);
    if (pf_program_is_plain(&stage->load, PF_CODE_LOAD) && stage->horizontal)
        fill_unit_strides(&job->load.loads[0], stage->horizontal->axis.source_size,
                          stage->channels);
    job->result_stride = job->output.strides[PF_AXIS_CHANNEL];
}

void pf_bind_copy(const pf_access *to, const pf_access *from, int ndim, const pf_region *region,
                  pf_stage *stage, pf_instruction *load, pf_job *job) {
    const pf_dtype dtype = pf_copied_dtype(from->dtype);
    *load = (pf_instruction){PF_CODE_LOAD, dtype, 0, {-1, -1, -1}, 0};
    *stage = (pf_stage){.kind = PF_STAGE_MAP,
                        .store = {.instructions = load,
                                  .instruction_count = 1,
                                  .load_count = 1,
                                  .result_count = 1,
                                  .result_dtype = dtype}};
    stage->store.hash = pf_program_hash(&stage->store);
    job->stage = stage;
    job->ndim = ndim;
    job->region = *region;
    job->output = *to;
    job->result_stride = 0;
    job->store.loads[0] = *from;
    job->output.dtype = job->store.loads[0].dtype = dtype;
    simplify(job, job->output, 0);
}
