/* Divides a plan's steps among passes. */
#include "plan/cuts.h"

#include <string.h>

/* An array that several passes need is held, and not computed again, up to this size. */
enum { MOST_SHARED_BYTES = 64 << 20 };

static pf_block dense_part(const pf_array *node, const pf_region *region) {
    const pf_buffer dense = pf_buffer_dense(NULL, node->dtype, node->ndim, node->shape);
    pf_block block = pf_block_of(&dense, NULL);
    block.region = *region;
    return block;
}

static void add_step(pf_route *route, const pf_step *step) {
    route->items[step->source].step = route->step_count;
    route->steps[route->step_count++] = *step;
}

/* Adds the step's reduction without its store program, as an item that has the shape of what is
 * reduced, and stride 0 on the reduced axes. Its type is the one in which kernels hold it. */
static bool add_totals(pf_route *route, const pf_step *step) {
    pf_array *node = pf_route_alloc(route, 1, sizeof *node);
    pf_instruction *fetch = pf_route_alloc(route, 1, sizeof *fetch);
    if (!node || !fetch)
        return false;
    node->kind = PF_NODE_REDUCE;
    node->dtype = pf_dtypes[step->stage.filtered_dtype].held_as;
    node->ndim = step->fused->ndim;
    memcpy(node->shape, step->fused->operands[0]->shape, sizeof node->shape);
    *fetch = (pf_instruction){PF_CODE_FILTERED, step->stage.filtered_dtype, 0, {-1, -1, -1}, 0};

    pf_step bare = *step;
    bare.node = node;
    bare.source = route->item_count++;
    bare.partial = true;
    bare.to_stage = bare.from_stage = pf_map_identity(node->ndim, node->shape);
    bare.store.program = (pf_program){.instructions = fetch,
                                      .instruction_count = 1,
                                      .result_count = 1,
                                      .result_dtype = node->dtype};
    bare.store.program.hash = pf_program_hash(&bare.store.program);
    bare.stage.store = bare.store.program;

    const pf_region kept = pf_map_region(&step->to_stage, &route->call->regions[step->source]);
    const pf_region region = pf_step_source_region(step, &kept);
    pf_item *item = &route->items[bare.source];
    *item = (pf_item){.source = {node, -1, false}, .held = true, .folded = true};
    item->given.block = dense_part(node, &region);
    for (int i = 0; i < node->ndim; i++)
        item->given.block.access.strides[i] *= step->fused->shape[i] > 1;
    add_step(route, &bare);
    return true;
}

/* Adds the step's store program as a map, which loads the reduced value from `totals`. */
static bool add_finish(pf_route *route, const pf_step *step, int totals) {
    pf_step finish = *step;
    pf_program *program = &finish.store.program;
    const size_t count = (size_t)program->instruction_count;
    pf_instruction *instructions = pf_route_alloc(route, count, sizeof *instructions);
    pf_load *loads = pf_route_alloc(route, (size_t)program->load_count + 1, sizeof *loads);
    if (!instructions || !loads)
        return false;
    const pf_array *node = route->items[totals].source.node;
    for (size_t i = 0; i < count; i++) {
        instructions[i] = program->instructions[i];
        if (instructions[i].code == PF_CODE_FILTERED)
            instructions[i] =
                (pf_instruction){PF_CODE_LOAD, node->dtype, program->load_count, {-1, -1, -1}, 0};
    }
    for (int i = 0; i < program->load_count; i++)
        loads[i] = step->store.loads[i];
    loads[program->load_count++] = (pf_load){
        .node = node, .map = pf_map_identity(node->ndim, step->fused->shape), .source = totals};
    program->instructions = instructions;
    program->hash = pf_program_hash(program);
    finish.store.loads = loads;
    finish.load.program = (pf_program){0};
    finish.fused = NULL;
    finish.stage = (pf_stage){.kind = PF_STAGE_MAP, .store = *program};
    add_step(route, &finish);
    return true;
}

/* A part of a sum of int64 could saturate where the whole does not. */
static bool can_fold(const pf_stage *stage) {
    return stage->kind == PF_STAGE_REDUCE && stage->store.load_count < PF_MAX_LOADS &&
           (stage->reduction != PF_REDUCE_SUM || stage->load.result_dtype != PF_INT64);
}

/* A reduction that is best cut along a reduced axis becomes two steps. */
static bool add_steps(pf_route *route, pf_probe *probe, pf_cut *cuts) {
    const pf_plan *plan = route->call->plan;
    for (const pf_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (can_fold(&step->stage)) {
            const int totals = route->item_count;
            if (!add_totals(route, step))
                return false;
            const pf_cut cut = cuts[totals] = pf_choose_cut(probe, route, totals);
            if (cut.axis >= 0 && step->fused->shape[cut.axis] == 1) {
                if (!add_finish(route, step, totals))
                    return false;
                continue;
            }
            route->item_count--;
            route->step_count--;
        }
        add_step(route, step);
    }
    return true;
}

/* Chooses the cuts from the result down, holding what a pass cannot compute piece by piece and what
 * is small and shared. */
static void choose_cuts(pf_route *route, pf_probe *probe, pf_cut *cuts) {
    for (int i = route->step_count - 1; i >= 0; i--) {
        const int target = route->steps[i].source;
        pf_item *item = &route->items[target];
        item->held |= item->readers > 1 && !route->frugal &&
                      pf_block_bytes(&item->given.block) <= MOST_SHARED_BYTES;
        if (!item->held)
            continue;
        if (!item->folded)
            cuts[target] = pf_choose_cut(probe, route, target);
        pf_probe_cut(probe, route, target, cuts[target], true);
        for (int k = 0; k < route->item_count; k++) {
            route->items[k].held |= probe->hoisted[k];
            route->items[k].readers += probe->used[k];
        }
    }
    for (int k = 0; k < route->item_count; k++)
        route->items[k].readers = 0;
}

static bool renumber_loads(pf_route *route, pf_lowered *lowered, const int *places, pf_plan *plan) {
    pf_load *loads = pf_route_alloc(route, (size_t)lowered->program.load_count, sizeof *loads);
    for (int i = 0; loads && i < lowered->program.load_count; i++) {
        loads[i] = lowered->loads[i];
        if (loads[i].source >= 0) {
            loads[i].source = places[loads[i].source];
            plan->sources[loads[i].source].last_reader = plan->step_count;
        }
    }
    lowered->loads = loads;
    return loads != NULL;
}

/* Gives the pass the probed items and their steps. `places` is for their numbers within it. */
static bool add_plan(pf_route *route, pf_pass *pass, const pf_probe *probe, int target,
                     int *places) {
    pf_plan *plan = &pass->plan;
    size_t steps = 1;
    plan->source_count = 1;
    for (int i = 0; i < route->item_count; i++) {
        places[i] = probe->used[i] && i != target ? plan->source_count++ : 0;
        steps += places[i] && route->items[i].step >= 0 && !route->items[i].held;
    }
    plan->result = (pf_array *)route->items[target].source.node;
    plan->sources = pf_route_alloc(route, (size_t)plan->source_count, sizeof *plan->sources);
    plan->steps = pf_route_alloc(route, steps, sizeof *plan->steps);
    pass->inlets = pf_route_alloc(route, (size_t)plan->source_count, sizeof *pass->inlets);
    if (!plan->sources || !plan->steps || !pass->inlets)
        return false;
    for (int i = 0; i < route->item_count; i++) {
        if (!probe->used[i])
            continue;
        pf_item *item = &route->items[i];
        item->readers += i != target;
        plan->sources[places[i]] = item->source;
        pass->inlets[places[i]] = (pf_inlet){.item = item,
                                             .region = item->given.block.region,
                                             .axis = pf_probe_window_axis(probe, route, i)};
    }
    for (const pf_step *from = route->steps; (size_t)plan->step_count < steps; from++) {
        if (from->source != target && (!places[from->source] || route->items[from->source].held))
            continue;
        pf_step *step = &plan->steps[plan->step_count];
        *step = *from;
        step->source = places[from->source];
        if (!renumber_loads(route, &step->load, places, plan) ||
            !renumber_loads(route, &step->pyramid, places, plan) ||
            !renumber_loads(route, &step->store, places, plan))
            return false;
        plan->step_count++;
    }
    return true;
}

/* Whether each piece reads just the rows of that source which it then overwrites. */
static bool is_in_place(const pf_pass *pass, int source) {
    const pf_step *step = pass->plan.steps;
    const pf_block *output = &pass->inlets[0].item->given.block;
    const pf_block *input = &pass->inlets[source].item->given.block;
    const int axis = pass->cut.axis;
    if (axis < 0)
        return true;
    bool same = pass->plan.step_count == 1 && step->stage.kind == PF_STAGE_MAP &&
                input->ndim == output->ndim && pf_blocks_alike(input, output) &&
                pf_dtype_size(input->access.dtype) == pf_dtype_size(output->access.dtype) &&
                (uintptr_t)input->access.memory + (uintptr_t)input->access.offset ==
                    (uintptr_t)output->access.memory + (uintptr_t)output->access.offset;
    for (int i = 0; same && i < step->store.program.load_count; i++) {
        const pf_load *load = &step->store.loads[i];
        same = load->source != source ||
               (!load->reshaped &&
                !memcmp(&load->map.terms[axis], &step->from_stage.terms[axis], sizeof(pf_term)));
    }
    return same;
}

static void choose_outlet(const pf_route *route, pf_pass *pass) {
    const pf_item *target = pass->inlets[0].item;
    pass->downloads = pf_item_is_remote(route, target);
    pass->outlet = target->folded ? PF_OUTLET_FOLD : PF_OUTLET_MEMORY;
    if (target != route->items)
        return;
    if (route->call->sink.write)
        pass->outlet = pass->cut.axis > 0 || pass->cut.backwards ? PF_OUTLET_SPARE : PF_OUTLET_SINK;
    for (int i = 1; i < pass->plan.source_count; i++) {
        if (!pf_item_is_overwritten(route, (int)(pass->inlets[i].item - route->items)))
            continue;
        pass->in_place = true;
        if (!is_in_place(pass, i))
            pass->outlet = PF_OUTLET_SPARE;
    }
    pass->in_place &= pass->outlet != PF_OUTLET_SPARE;
    for (int i = 1; i < route->item_count && pass->outlet != PF_OUTLET_SPARE; i++)
        pass->spoils |= pf_item_is_overwritten(route, i);
}

static void add_items(pf_route *route) {
    const pf_call *call = route->call;
    for (int i = 0; i < call->plan->source_count; i++) {
        pf_item *item = &route->items[route->item_count++];
        *item = (pf_item){
            .source = call->plan->sources[i], .given = call->given[i], .step = -1, .held = i == 0};
        if (!pf_call_has_memory(call, i))
            item->given = (pf_given){.block = dense_part(item->source.node, &call->regions[i]),
                                     .device = route->engine->device};
        /* A callback gives whole rows. */
        for (int axis = 1; item->given.rows && axis < item->given.block.ndim; axis++) {
            item->given.block.region.start[axis] = 0;
            item->given.block.region.stop[axis] = item->source.node->shape[axis];
        }
    }
}

pf_status pf_route_add_passes(pf_route *route, pf_error *error) {
    const pf_plan *plan = route->call->plan;
    const size_t steps = 2 * (size_t)plan->step_count;
    const size_t items = (size_t)plan->source_count + (size_t)plan->step_count;
    route->items = pf_route_alloc(route, items, sizeof *route->items);
    route->steps = pf_route_alloc(route, steps, sizeof *route->steps);
    route->passes = pf_route_alloc(route, steps, sizeof *route->passes);
    pf_region *regions = pf_route_alloc(route, 2 * items, sizeof *regions);
    bool *flags = pf_route_alloc(route, 2 * items, sizeof *flags);
    pf_cut *cuts = pf_route_alloc(route, items, sizeof *cuts);
    int *places = pf_route_alloc(route, items, sizeof *places);
    if (!route->items || !route->steps || !route->passes || !regions || !flags || !cuts || !places)
        return pf_out_of_memory(error);
    pf_probe probe = {regions, regions + items, flags, flags + items};
    add_items(route);
    if (!add_steps(route, &probe, cuts))
        return pf_out_of_memory(error);
    choose_cuts(route, &probe, cuts);
    for (int i = 0; i < route->step_count; i++) {
        const int target = route->steps[i].source;
        if (!route->items[target].held)
            continue;
        pf_pass *pass = &route->passes[route->pass_count++];
        pass->cut = cuts[target];
        pf_probe_cut(&probe, route, target, pass->cut, false);
        if (!add_plan(route, pass, &probe, target, places))
            return pf_out_of_memory(error);
        choose_outlet(route, pass);
    }
    return PF_OK;
}
