/* Cuts a graph into steps, and works out what each needs. */
#include "plan/plan.h"

#include "core/list.h"

static pf_status add_source(pf_plan *plan, const pf_array *node, pf_error *error) {
    pf_source *sources = pf_list_grow(plan->sources, plan->source_count, sizeof *sources);
    if (!sources)
        return pf_out_of_memory(error);
    plan->sources = sources;
    sources[plan->source_count++] = (pf_source){node, -1, false};
    return PF_OK;
}

/* Gives each load its source, adding the ones that are new. */
static pf_status link_loads(pf_plan *plan, pf_lowered *lowered, pf_error *error) {
    for (int i = 0; i < lowered->program.load_count; i++) {
        pf_load *load = &lowered->loads[i];
        if (load->node->kind == PF_NODE_COORDINATE || load->node->kind == PF_NODE_LIST)
            continue;
        load->source = pf_table_get(&plan->loaded, load->node);
        if (!load->source) {
            load->source = plan->source_count;
            PF_TRY(add_source(plan, load->node, error));
            PF_TRY(pf_table_set(&plan->loaded, load->node, load->source, error));
        }
        plan->sources[load->source].reshaped |= load->reshaped != NULL;
    }
    return PF_OK;
}

static pf_status add_step(pf_plan *plan, int source, pf_cuts *cuts, pf_error *error) {
    pf_step *steps = pf_list_grow(plan->steps, plan->step_count, sizeof *steps);
    if (!steps)
        return pf_out_of_memory(error);
    plan->steps = steps;
    pf_step *step = &steps[plan->step_count++];
    *step = (pf_step){.source = source};
    PF_TRY(pf_step_build(step, plan->sources[source].node, cuts, error));
    pf_step_copy_as_bits(step);
    PF_TRY(link_loads(plan, &step->load, error));
    PF_TRY(link_loads(plan, &step->pyramid, error));
    return link_loads(plan, &step->store, error);
}

/* A node is higher than all that it depends on. */
static int by_height(const void *first, const void *second) {
    const pf_step *a = first, *b = second;
    if (a->node->height != b->node->height)
        return a->node->height < b->node->height ? -1 : 1;
    return a->source - b->source;
}

static void note_reader(pf_plan *plan, const pf_lowered *lowered, int step) {
    for (int i = 0; i < lowered->program.load_count; i++)
        if (lowered->loads[i].source >= 0)
            plan->sources[lowered->loads[i].source].last_reader = step;
}

/* Building a step finds the sources that it loads, and those get steps in turn. */
static pf_status build_steps(pf_plan *plan, pf_cuts *cuts, pf_error *error) {
    PF_TRY(pf_sharing_find(&cuts->sharing, plan->result, error));
    PF_TRY(add_source(plan, plan->result, error));
    PF_TRY(add_step(plan, 0, cuts, error));
    for (int i = 1; i < plan->source_count; i++)
        if (plan->sources[i].node->kind != PF_NODE_INPUT)
            PF_TRY(add_step(plan, i, cuts, error));
    qsort(plan->steps, (size_t)plan->step_count, sizeof *plan->steps, by_height);
    for (int i = 0; i < plan->step_count; i++) {
        plan->steps[i].number = i;
        note_reader(plan, &plan->steps[i].load, i);
        note_reader(plan, &plan->steps[i].pyramid, i);
        note_reader(plan, &plan->steps[i].store, i);
    }
    return PF_OK;
}

pf_plan *pf_plan_create(pf_array *result, pf_error *error) {
    if (!result)
        return NULL;
    if (result->valid) {
        pf_set_error(error, PF_ERROR_ARGUMENT,
                     "a masked array has no values for its no-data; see pf_cast_with_nodata()");
        return NULL;
    }
    pf_plan *plan = calloc(1, sizeof *plan);
    if (!plan) {
        (void)pf_out_of_memory(error);
        return NULL;
    }
    atomic_init(&plan->references, 1);
    plan->result = pf_array_retain(result);
    pf_cuts cuts = {0};
    const pf_status status = build_steps(plan, &cuts, error);
    pf_table_clear(&cuts.nodes);
    pf_sharing_clear(&cuts.sharing);
    if (status == PF_OK)
        return plan;
    pf_plan_release(plan);
    return NULL;
}

pf_plan *pf_plan_retain(pf_plan *plan) {
    if (plan)
        atomic_fetch_add(&plan->references, 1);
    return plan;
}

void pf_plan_release(pf_plan *plan) {
    if (!plan || atomic_fetch_sub(&plan->references, 1) > 1)
        return;
    for (int i = 0; i < plan->step_count; i++)
        pf_step_clear(&plan->steps[i]);
    free(plan->steps);
    free(plan->sources);
    pf_table_clear(&plan->loaded);
    pf_array_release(plan->result);
    free(plan);
}

int pf_plan_stage_count(const pf_plan *plan) {
    return plan ? plan->step_count : 0;
}

/* Widens each source's region, empty at first, to what the loads read over `region`. */
static void add_needs(const pf_load *loads, int count, const pf_region *region,
                      pf_region *regions) {
    for (int i = 0; i < count; i++) {
        const pf_load *load = &loads[i];
        if (load->source < 0)
            continue;
        const pf_region read = load->reshaped
                                   ? pf_region_at(load->node->ndim, NULL, load->node->shape)
                                   : pf_map_region(&load->map, region);
        pf_region *needed = &regions[load->source];
        for (int axis = 0; axis < load->node->ndim; axis++) {
            if (needed->stop[axis] == 0 || read.start[axis] < needed->start[axis])
                needed->start[axis] = read.start[axis];
            needed->stop[axis] = pf_max(needed->stop[axis], read.stop[axis]);
        }
    }
}

void pf_step_add_needs(const pf_step *step, pf_region *regions) {
    pf_region *computed = &regions[step->source];
    if (step->whole_axis >= 0) {
        computed->start[step->whole_axis] = 0;
        computed->stop[step->whole_axis] = step->node->shape[step->whole_axis];
    }
    const pf_region region = pf_map_region(&step->to_stage, computed);
    add_needs(step->store.loads, step->store.program.load_count, &region, regions);
    if (pf_stage_has_load(&step->stage) && !step->stage.list) {
        const pf_region source_region = pf_step_source_region(step, &region);
        add_needs(step->load.loads, step->load.program.load_count, &source_region, regions);
    }
    for (int i = 0; i < step->pyramid.program.load_count; i++) {
        const pf_region level =
            pf_step_level_region(step, step->stage.warp->first_level + 1 + i, &region);
        add_needs(&step->pyramid.loads[i], 1, &level, regions);
    }
}

static pf_status check_window(const pf_array *result, const pf_region *window, pf_error *error) {
    const pf_region whole = pf_region_at(result->ndim, NULL, result->shape);
    bool valid = pf_region_contains(result->ndim, &whole, window);
    for (int i = 0; i < result->ndim; i++)
        valid &= window->start[i] < window->stop[i];
    if (valid)
        return PF_OK;
    return pf_fail(error, PF_ERROR_ARGUMENT,
                   "the region from %s to %s is empty, or not within the result's shape %s",
                   pf_shape_name(result->ndim, window->start).text,
                   pf_shape_name(result->ndim, window->stop).text,
                   pf_shape_name(result->ndim, result->shape).text);
}

pf_region *pf_plan_regions(const pf_plan *plan, const pf_region *window, pf_error *error) {
    if (check_window(plan->result, window, error) != PF_OK)
        return NULL;
    pf_region *regions = calloc((size_t)plan->source_count, sizeof *regions);
    if (!regions) {
        (void)pf_out_of_memory(error);
        return NULL;
    }
    regions[0] = *window;
    for (int i = plan->step_count - 1; i >= 0; i--)
        pf_step_add_needs(&plan->steps[i], regions);
    return regions;
}

pf_status pf_plan_needs(const pf_plan *plan, const pf_region *region, const pf_array *input,
                        pf_region *needed, pf_error *error) {
    if (!plan || !region || !input || !needed)
        return pf_fail(error, PF_ERROR_ARGUMENT, "an argument of pf_plan_needs is NULL");
    if (input->kind != PF_NODE_INPUT)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the array is not an input from pf_wrap");
    pf_error own;
    error = error ? error : &own;
    pf_region *regions = pf_plan_regions(plan, region, error);
    if (!regions)
        return error->status;
    const int source = pf_table_get(&plan->loaded, input);
    *needed = source ? regions[source] : (pf_region){0};
    free(regions);
    return PF_OK;
}
