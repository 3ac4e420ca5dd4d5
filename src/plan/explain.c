/* A plan as text: its stages, or their kernels' source. */
#include "plan/choose.h"
#include "plan/run.h"

#include <inttypes.h>

typedef struct report {
    pf_text text;
    pf_engine engine;
    const char *target; /* of the source; NULL to describe */
    int stages;
} report;

static void print_axis(const char *name, const pf_weights *weights, pf_text *text) {
    const pf_axis *axis = &weights->axis;
    pf_text_add(text, "  %s: %g to %g of %" PRId64 " -> %" PRId64 ", %d tap%s%s\n", name,
                axis->start, axis->stop, axis->source_size, axis->size, weights->taps,
                weights->taps == 1 ? "" : "s", axis->mirrored ? ", mirrored" : "");
}

static void print_warp(const pf_projection *warp, pf_text *text) {
    pf_text_add(text, "  from %" PRId64 "x%" PRId64 " by the inverse", warp->source_width,
                warp->source_height);
    for (int i = 0; i < (pf_is_affine(warp) ? 6 : 9); i++)
        pf_text_add(text, "%s%g", i && i % 3 == 0 ? "; " : " ", warp->inverse[i] + 0.0);
    pf_text_add(text, ", border %s", pf_border_name(warp->border));
    if (warp->last_level)
        pf_text_add(text, ", mip levels %d to %d", warp->first_level, warp->last_level);
    pf_text_add(text, "\n");
}

static void print_program(const char *name, const pf_program *program, pf_text *text) {
    pf_text_add(text, "  %s, for each %s:\n", name, program->per_pixel ? "pixel" : "element");
    pf_program_print(program, "    ", text);
}

static pf_status describe(void *state, const pf_step *step, const pf_job *job, pf_error *error) {
    report *out = state;
    const pf_stage *stage = job->stage;
    pf_text_add(&out->text, "stage %d: ", ++out->stages);
    if (stage->kind == PF_STAGE_MAP)
        pf_text_add(&out->text, "map");
    else if (stage->kind == PF_STAGE_REDUCE)
        pf_text_add(&out->text, "reduce, %s,", pf_reduction_names[stage->reduction]);
    else if (stage->faults)
        pf_text_add(&out->text, "terrain, %" PRId64 " %s faults,", stage->faults->options.faults,
                    pf_terrain_profile_name(stage->faults->options.profile));
    else if (stage->warp)
        pf_text_add(&out->text, "warp, %s,", pf_sampler_name(stage->warp->sampler));
    else if (stage->list)
        pf_text_add(&out->text, "resample a list, %s,", pf_filter_name(stage->list->filter));
    else
        pf_text_add(&out->text, "resample, %s,", pf_filter_name(stage->vertical->axis.filter));
    pf_text_add(&out->text, " to %s %s\n  kernel on %s: ", pf_dtype_name(step->node->dtype),
                pf_shape_name(step->node->ndim, step->node->shape).text,
                pf_device_name(out->engine.device).text);
    PF_TRY(out->engine.ops->describe(out->engine.context, job, &out->text, error));
    pf_text_add(&out->text, "\n");
    if (pf_stage_has_load(stage))
        print_program("load", &stage->load, &out->text);
    if (stage->warp)
        print_warp(stage->warp, &out->text);
    if (stage->vertical) {
        print_axis("rows", stage->vertical, &out->text);
        print_axis("columns", stage->horizontal, &out->text);
    }
    print_program("store", &stage->store, &out->text);
    return PF_OK;
}

static pf_status emit(void *state, const pf_step *step, const pf_job *job, pf_error *error) {
    (void)step;
    report *out = state;
    out->stages++;
    pf_text_add(&out->text, "%s/* stage %d */\n", out->stages > 1 ? "\n" : "", out->stages);
    return pf_gpu_emit(out->target, job, &out->text, error);
}

static char *write_report(const pf_plan *plan, const char *target, const pf_buffer *output,
                          const pf_run_options *options, pf_error *error) {
    pf_buffer dense;
    if (plan && !output) {
        dense = pf_buffer_dense(&pf_nowhere, plan->result->dtype, plan->result->ndim,
                                plan->result->shape);
        output = &dense;
    }
    pf_error own;
    pf_call call;
    report out = {.engine = {.device = {PF_BACKEND_CUDA, 0}}, .target = target};
    pf_status status = pf_call_init(&call, plan, output, options, error ? error : &own);
    if (status == PF_OK && !target)
        status = pf_open_chosen(&call, &out.engine, error);
    if (status == PF_OK)
        status = pf_run(&call, &out.engine, &(pf_observer){target ? emit : describe, &out}, error);
    pf_call_clear(&call);
    if (status == PF_OK)
        return pf_text_finish(&out.text, error);
    pf_text_free(out.text.data);
    return NULL;
}

char *pf_plan_explain(const pf_plan *plan, const pf_buffer *output, const pf_run_options *options,
                      pf_error *error) {
    return write_report(plan, NULL, output, options, error);
}

char *pf_plan_emit(const pf_plan *plan, const char *target, const pf_buffer *output,
                   const pf_run_options *options, pf_error *error) {
    return write_report(plan, target ? target : "", output, options, error);
}
