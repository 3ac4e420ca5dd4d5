/* How long a stage takes, before it runs. The figures are nanoseconds on one core with AVX-512. */
#include "cpu/recipe.h"
#include "cpu/schedule.h"
#include "plan/backend.h"

#define BYTE 0.035 /* from memory, or to it */
#define ARITHMETIC 0.06
#define FUNCTION 0.35
#define SLOW_FUNCTION 1.8
#define ADDITION_TO_A_TOTAL 0.2
#define LISTED_SAMPLE 0.12 /* of a list, whose weights are not built yet */
#define LISTED_OUTPUT 0.6
#define CROSSING 1.0 /* of a row by a step */
#define BAND_TERM 0.25
#define WARP_TAP 0.25
#define FLOAT64_FACTOR 3

static double operation_nanoseconds(pf_op op) {
    if (op == PF_OP_POWER || (op >= PF_OP_ARCSINH && op <= PF_OP_ARCTANH))
        return SLOW_FUNCTION;
    const bool is_curve = op == PF_OP_SRGB_TO_LINEAR || op == PF_OP_LINEAR_TO_SRGB;
    return is_curve || pf_op_is_function(op) ? FUNCTION : ARITHMETIC;
}

static double instruction_nanoseconds(const pf_instruction *instruction) {
    const double factor = instruction->dtype == PF_FLOAT64 ? FLOAT64_FACTOR : 1;
    switch (instruction->code) {
    case PF_CODE_LOAD: return BYTE * pf_dtypes[instruction->dtype].size;
    case PF_CODE_OP: return factor * operation_nanoseconds((pf_op)instruction->index);
    case PF_CODE_FILTERED:
    case PF_CODE_SCALAR:
    case PF_CODE_CONSTANT: return 0;
    default: return factor * ARITHMETIC;
    }
}

/* For each of the program's results. */
static double element_nanoseconds(const pf_program *program) {
    double nanoseconds = 0;
    for (int i = 0; i < program->instruction_count; i++)
        nanoseconds += instruction_nanoseconds(&program->instructions[i]);
    return nanoseconds / program->result_count;
}

static double terrain_nanoseconds(const pf_fault_table *table) {
    const double each = table->options.profile == PF_TERRAIN_STEP
                            ? CROSSING / (double)table->options.width
                            : BAND_TERM * table->band_share;
    return ADDITION_TO_A_TOTAL + each * (double)table->options.faults;
}

double pf_cpu_seconds(const pf_stage *stage, double outputs, double sources) {
    double output =
        element_nanoseconds(&stage->store) + BYTE * pf_dtypes[stage->store.result_dtype].size;
    double source = pf_stage_has_load(stage) ? element_nanoseconds(&stage->load) : 0;
    pf_recipe recipe;
    if (stage->kind == PF_STAGE_FILTER && stage->list) {
        source += LISTED_SAMPLE;
        output += LISTED_OUTPUT;
    } else if (stage->kind == PF_STAGE_FILTER && pf_recipe_choose(&recipe, stage, NULL) == PF_OK)
        output += recipe.nanoseconds;
    if (stage->warp)
        output += WARP_TAP * pf_sampler_taps(stage->warp->sampler) *
                  pf_sampler_taps(stage->warp->sampler) * pf_projection_probes(stage->warp);
    if (stage->faults)
        output += terrain_nanoseconds(stage->faults);
    if (stage->kind == PF_STAGE_REDUCE)
        source += ADDITION_TO_A_TOTAL;
    if (stage->kind == PF_STAGE_NEAREST && sources > outputs)
        sources = outputs;
    return 1e-9 * (outputs * output + sources * source);
}
