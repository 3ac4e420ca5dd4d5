#include "plan/cuts.h"

#include <math.h>
#include <string.h>

/* A piece whose runs of memory are shorter is slow to copy and to compute. */
enum { LEAST_RUN_BYTES = 4096 };

static bool regions_meet(int ndim, const pf_region *a, const pf_region *b) {
    for (int i = 0; i < ndim; i++)
        if (a->stop[i] <= b->start[i] || b->stop[i] <= a->start[i])
            return false;
    return true;
}

static void mark_loads(const pf_lowered *lowered, bool *used) {
    for (int i = 0; i < lowered->program.load_count; i++)
        if (lowered->loads[i].source >= 0)
            used[lowered->loads[i].source] = true;
}

void pf_probe_cut(pf_probe *probe, const pf_route *route, int target, pf_cut cut, bool hoists) {
    const size_t count = (size_t)route->item_count;
    memset(probe->first, 0, count * sizeof *probe->first);
    memset(probe->last, 0, count * sizeof *probe->last);
    memset(probe->used, 0, count * sizeof *probe->used);
    memset(probe->hoisted, 0, count * sizeof *probe->hoisted);
    pf_region *top = &(cut.backwards ? probe->last : probe->first)[target];
    pf_region *bottom = &(cut.backwards ? probe->first : probe->last)[target];
    *top = *bottom = route->items[target].given.block.region;
    if (cut.axis >= 0) {
        top->stop[cut.axis] = top->start[cut.axis] + 1;
        bottom->start[cut.axis] = bottom->stop[cut.axis] - 1;
    }
    probe->used[target] = true;
    for (int i = route->items[target].step; i >= 0; i--) {
        const pf_step *step = &route->steps[i];
        const int item = step->source;
        if (!probe->used[item] || (item != target && route->items[item].held))
            continue;
        probe->hoisted[item] |=
            hoists && item != target && cut.axis >= 0 &&
            regions_meet(step->node->ndim, &probe->first[item], &probe->last[item]);
        if (probe->hoisted[item])
            continue;
        pf_step_add_needs(step, probe->first);
        pf_step_add_needs(step, probe->last);
        mark_loads(&step->load, probe->used);
        mark_loads(&step->pyramid, probe->used);
        mark_loads(&step->store, probe->used);
        /* The sources of a warp's pieces may overlap many times, though those of its ends do not.
         */
        if (step->stage.warp && hoists && cut.axis >= 0 && !route->frugal) {
            mark_loads(&step->load, probe->hoisted);
            mark_loads(&step->pyramid, probe->hoisted);
        }
    }
    for (size_t i = 0; i < count; i++)
        probe->hoisted[i] &= route->items[i].step >= 0 && !route->items[i].held;
}

static int64_t length(const pf_region *region, int axis) {
    return region->stop[axis] - region->start[axis];
}

/* The bytes of a window along that axis, widened until its runs are long enough. */
static double window_cost(const pf_probe *probe, const pf_route *route, int item, int axis) {
    const pf_block *block = &route->items[item].given.block;
    const int64_t stride = pf_abs(block->access.strides[axis]);
    int64_t rows = pf_max(length(&probe->first[item], axis), length(&probe->last[item], axis));
    for (int i = 0; i < block->ndim && stride; i++)
        if (pf_abs(block->access.strides[i]) > stride && length(&block->region, i) > 1)
            rows =
                pf_max(rows, (route->frugal ? PF_LEAST_PITCHED_BYTES : LEAST_RUN_BYTES) / stride);
    const double share = stride ? (double)rows / (double)length(&block->region, axis) : 1;
    return pf_block_bytes(block) * fmin(share, 1);
}

int pf_probe_window_axis(const pf_probe *probe, const pf_route *route, int item) {
    const pf_item *subject = &route->items[item];
    if (subject->given.rows && !subject->source.reshaped)
        return 0;
    double lowest = pf_block_bytes(&subject->given.block);
    int best = -1;
    for (int axis = 0; axis < subject->given.block.ndim && !subject->source.reshaped; axis++) {
        const double cost = window_cost(probe, route, item, axis);
        if (cost < lowest) {
            lowest = cost;
            best = axis;
        }
    }
    return best;
}

bool pf_item_is_overwritten(const pf_route *route, int item) {
    const pf_given *output = &route->call->given[0], *input = &route->items[item].given;
    return route->items[item].step < 0 && !input->rows && !route->call->sink.write &&
           pf_device_is_host(input->device) == pf_device_is_host(output->device) &&
           pf_givens_overlap(output, input);
}

/* What a callback's rows take. A sink, like most sources, has them from top to bottom. */
static double rows_cost(const pf_probe *probe, const pf_route *route, int item, bool random) {
    const pf_block *block = &route->items[item].given.block;
    if (block->ndim == 0 || (!random && probe->last[item].start[0] < probe->first[item].start[0]))
        return pf_block_bytes(block);
    return window_cost(probe, route, item, 0);
}

static double item_cost(const pf_probe *probe, const pf_route *route, int target, int item) {
    const pf_item *subject = &route->items[item];
    const double whole = pf_block_bytes(&subject->given.block);
    if (probe->hoisted[item])
        return whole;
    if (subject->given.rows)
        return rows_cost(probe, route, item, subject->given.rows->source.order == PF_ROWS_RANDOM);
    if (item == 0 && route->call->sink.write)
        return rows_cost(probe, route, item, false);
    const bool passes_through = item != target && subject->step >= 0 && !subject->held;
    if (!passes_through && !pf_item_is_remote(route, subject) &&
        !(target == 0 && pf_item_is_overwritten(route, item)))
        return 0;
    const int axis = pf_probe_window_axis(probe, route, item);
    return axis < 0 ? whole : window_cost(probe, route, item, axis);
}

static double cut_cost(pf_probe *probe, const pf_route *route, int target, pf_cut cut) {
    pf_probe_cut(probe, route, target, cut, true);
    double cost = 0;
    for (int i = 0; i < route->item_count; i++)
        cost += probe->used[i] ? item_cost(probe, route, target, i) : 0;
    return cost;
}

pf_cut pf_choose_cut(pf_probe *probe, const pf_route *route, int target) {
    const pf_item *item = &route->items[target];
    const pf_block *block = &item->given.block;
    const pf_step *step = &route->steps[item->step];
    /* A piece of whole images uploads each once, and builds its weights once. */
    const int image_axis = step->stage.list ? (int)step->to_stage.terms[PF_AXIS_IMAGE].axis : -1;
    if (image_axis >= 0 && length(&block->region, image_axis) > 1 && !route->frugal)
        return (pf_cut){image_axis, false};
    pf_cut best = {-1, false};
    double lowest = cut_cost(probe, route, target, best);
    for (int i = 0; i < 2 * block->ndim; i++) {
        const pf_cut cut = {i / 2, i % 2};
        if (length(&block->region, cut.axis) == 1 || cut.axis == step->whole_axis)
            continue;
        /* Rows at the two ends differ a little, which is no reason to go backwards. */
        const double cost = cut_cost(probe, route, target, cut);
        if (cost < lowest * (cut.backwards ? 0.9 : 1)) {
            lowest = cost;
            best = cut;
        }
    }
    return best;
}
