#include "gpu/analysis.h"

#include <math.h>

#include "core/hash.h"
#include "gpu/expression.h"

/* Leaves room for the gain of any filter. */
#define LARGEST_FINITE 0x1p100

static double bound_of_operation(pf_op op, double a, double b) {
    switch (op) {
    case PF_OP_NEGATE:
    case PF_OP_ABS: return a;
    case PF_OP_ADD:
    case PF_OP_SUBTRACT:
    case PF_OP_MINIMUM:
    case PF_OP_MAXIMUM: return a + b;
    case PF_OP_MULTIPLY: return a * b;
    case PF_OP_SRGB_TO_LINEAR: return (1 + a) * (1 + a) * (1 + a);
    default: return INFINITY;
    }
}

/* Of a value of `dtype` that was cast from one within `bound`. */
static double bound_as(pf_dtype dtype, double bound) {
    const pf_dtype_info *type = &pf_dtypes[dtype];
    if (!type->is_float)
        return fmin(bound + 1, fmax(type->highest, -type->lowest));
    return bound <= (dtype == PF_FLOAT16 ? 0x1p15 : LARGEST_FINITE) ? bound : INFINITY;
}

bool pf_gpu_has_finite_results(const pf_program *program) {
    double bounds[PF_MAX_INSTRUCTIONS];
    for (int i = 0; i < program->instruction_count; i++) {
        const pf_instruction *instruction = &program->instructions[i];
        double in[3], bound = INFINITY;
        for (int j = 0; j < 3; j++)
            in[j] = instruction->operands[j] < 0 ? 0 : bounds[instruction->operands[j]];
        switch (instruction->code) {
        case PF_CODE_CONSTANT: bound = fabs(instruction->value); break;
        case PF_CODE_CAST: bound = in[0]; break;
        case PF_CODE_OP: bound = bound_of_operation((pf_op)instruction->index, in[0], in[1]); break;
        case PF_CODE_WHERE: bound = fmax(in[1], in[2]); break;
        case PF_CODE_MULTIPLY_ADD: bound = in[0] * in[1] + in[2]; break;
        default: break;
        }
        bounds[i] = bound_as(instruction->dtype, bound);
    }
    for (int i = 0; i < program->result_count; i++)
        if (isinf(bound_as(program->result_dtype, bounds[program->results[i]])))
            return false;
    return true;
}

static bool is_op(const pf_instruction *instruction, pf_op op) {
    return instruction->code == PF_CODE_OP && instruction->index == (int)op;
}

static bool is_zero(const pf_instruction *instruction) {
    return instruction->code == PF_CODE_CONSTANT && instruction->value == 0;
}

/* where(alpha > 0, colour / alpha, 0), of two filtered channels. */
static bool divides_by_alpha(const pf_program *store, const pf_instruction *where) {
    const pf_instruction *all = store->instructions;
    if (!store->per_pixel || where->code != PF_CODE_WHERE)
        return false;
    const pf_instruction *test = &all[where->operands[0]], *division = &all[where->operands[1]];
    return is_op(test, PF_OP_GREATER) && is_zero(&all[test->operands[1]]) &&
           is_op(division, PF_OP_DIVIDE) && is_zero(&all[where->operands[2]]) &&
           division->operands[1] == test->operands[0] &&
           all[division->operands[0]].code == PF_CODE_FILTERED &&
           all[division->operands[1]].code == PF_CODE_FILTERED;
}

pf_gpu_colour_step pf_gpu_colour_step_at(const pf_program *store, int index) {
    const pf_instruction *all = store->instructions, *last = &all[index];
    if (last->dtype == PF_FLOAT32 && divides_by_alpha(store, last)) {
        const int32_t *operands = all[last->operands[1]].operands;
        return (pf_gpu_colour_step){"divide_by_alpha", {operands[0], operands[1]}};
    }
    for (int i = 0; i < 2 && last->dtype == PF_FLOAT32 && is_op(last, PF_OP_MULTIPLY); i++) {
        const pf_instruction *curve = &all[last->operands[i]], *white = &all[last->operands[1 - i]];
        if (!is_op(curve, PF_OP_LINEAR_TO_SRGB) || white->code != PF_CODE_CONSTANT)
            continue;
        const pf_instruction *light = &all[curve->operands[0]];
        if (light->code == PF_CODE_FILTERED || divides_by_alpha(store, light))
            return (pf_gpu_colour_step){"linear_to_levels",
                                        {curve->operands[0], last->operands[1 - i]}};
    }
    return (pf_gpu_colour_step){0};
}

static bool restores_colour(const pf_program *store, int index) {
    const pf_instruction *instruction = &store->instructions[index];
    return is_op(instruction, PF_OP_LINEAR_TO_SRGB) || is_op(instruction, PF_OP_GREATER) ||
           is_op(instruction, PF_OP_DIVIDE) || pf_gpu_colour_step_at(store, index).function;
}

bool pf_gpu_rounds_to_bytes(const pf_program *store) {
    bool unrounded[PF_MAX_INSTRUCTIONS];
    for (int i = 0; i < store->instruction_count; i++) {
        const pf_instruction *instruction = &store->instructions[i];
        bool follows = false;
        for (int j = 0; j < 3 && instruction->operands[j] >= 0; j++)
            follows |= unrounded[instruction->operands[j]];
        if (instruction->code == PF_CODE_CAST && pf_dtypes[instruction->dtype].size == 1)
            follows = false;
        if (follows && !restores_colour(store, i))
            return false;
        unrounded[i] = follows || instruction->code == PF_CODE_FILTERED;
    }
    for (int i = 0; i < store->result_count; i++)
        if (unrounded[store->results[i]] && pf_dtypes[store->result_dtype].size > 1)
            return false;
    return true;
}

static int source_of(const pf_program *program, const int16_t *sources, int index) {
    const pf_instruction *instruction = &program->instructions[index];
    if (instruction->code == PF_CODE_LOAD && instruction->dtype == PF_UINT8)
        return index;
    if (instruction->code == PF_CODE_LOAD || instruction->code == PF_CODE_COORDINATE ||
        instruction->code == PF_CODE_FILTERED)
        return PF_GPU_MIXED;
    int source = PF_GPU_UNIFORM;
    for (int j = 0; j < 3 && instruction->operands[j] >= 0; j++) {
        const int other = sources[instruction->operands[j]];
        if (other != PF_GPU_UNIFORM && other != source)
            source = source == PF_GPU_UNIFORM ? other : PF_GPU_MIXED;
    }
    return source;
}

/* Equal for instructions that compute the same from their bytes, whichever those are. */
static uint64_t formula_of(pf_instruction instruction, const uint64_t *formulas) {
    uint64_t operands[3];
    for (int j = 0; j < 3; j++) {
        operands[j] = instruction.operands[j] < 0 ? 0 : formulas[instruction.operands[j]];
        instruction.operands[j] = 0;
    }
    const bool commutes = instruction.code == PF_CODE_MULTIPLY_ADD ||
                          (instruction.code == PF_CODE_OP &&
                           (instruction.index == PF_OP_ADD || instruction.index == PF_OP_MULTIPLY));
    if (commutes && operands[0] > operands[1]) {
        const uint64_t larger = operands[0];
        operands[0] = operands[1];
        operands[1] = larger;
    }
    if (instruction.code == PF_CODE_LOAD)
        instruction.index = 0;
    return pf_hash(pf_hash(PF_HASH_START, &instruction, sizeof instruction), operands,
                   sizeof operands);
}

bool pf_gpu_find_byte_table(const pf_program *program, pf_gpu_byte_table *table) {
    uint64_t formulas[PF_MAX_INSTRUCTIONS];
    int first = -1;
    for (int i = 0; i < program->instruction_count; i++) {
        const pf_instruction *instruction = &program->instructions[i];
        table->sources[i] = (int16_t)source_of(program, table->sources, i);
        formulas[i] = formula_of(*instruction, formulas);
        if (table->sources[i] < 0 || pf_dtypes[instruction->dtype].held_as != PF_FLOAT32)
            continue;
        /* The function takes in what follows from it, as long as no other byte comes in. */
        const int32_t *operands = instruction->operands;
        if (first < 0 ? pf_gpu_is_costly(instruction)
                      : operands[0] == first || operands[1] == first || operands[2] == first)
            first = i;
    }
    for (int i = 0; i < program->instruction_count; i++)
        table->holds[i] = first >= 0 && table->sources[i] >= 0 && formulas[i] == formulas[first];
    table->first = first;
    return first >= 0;
}
