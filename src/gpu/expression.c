#include "gpu/expression.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "gpu/kernel.h"

/* Roughly how much code an operation becomes, which is what compiling it costs. */
enum { SIMPLE = 1, SHORT = 32, LONG = 128 };

typedef struct operation {
    /* $a and $b are the operands, $t is the type that holds them, and $i an integer that does. */
    const char *spelling;
    int size;
    bool is_composite; /* defined in kernels/operations.cl */
} operation;

static const operation operations[PF_OP_COUNT] = {
    [PF_OP_NEGATE] = {"-$a", SIMPLE, false},
    [PF_OP_ABS] = {"fabs($a)", SIMPLE, false},
    [PF_OP_SRGB_TO_LINEAR] = {"srgb_to_linear_$t($a)", SIMPLE, false},
    [PF_OP_LINEAR_TO_SRGB] = {"linear_to_srgb_$t($a)", SIMPLE, false},
    [PF_OP_ADD] = {"$a + $b", SIMPLE, false},
    [PF_OP_SUBTRACT] = {"$a - $b", SIMPLE, false},
    [PF_OP_MULTIPLY] = {"$a * $b", SIMPLE, false},
    [PF_OP_DIVIDE] = {"divide_$t($a, $b)", SHORT, false},
    [PF_OP_MINIMUM] = {"$a < $b || $a != $a ? $a : $b", SIMPLE, false},
    [PF_OP_MAXIMUM] = {"$a > $b || $a != $a ? $a : $b", SIMPLE, false},
    [PF_OP_LESS] = {"$a < $b", SIMPLE, false},
    [PF_OP_LESS_EQUAL] = {"$a <= $b", SIMPLE, false},
    [PF_OP_GREATER] = {"$a > $b", SIMPLE, false},
    [PF_OP_GREATER_EQUAL] = {"$a >= $b", SIMPLE, false},
    [PF_OP_EQUAL] = {"$a == $b", SIMPLE, false},
    [PF_OP_NOT_EQUAL] = {"$a != $b", SIMPLE, false},
    [PF_OP_SQRT] = {"sqrt_$t($a)", SHORT, false},
    [PF_OP_CBRT] = {"cbrt($a)", SHORT, false},
    [PF_OP_EXP] = {"exp($a)", SHORT, false},
    [PF_OP_EXP2] = {"exp2($a)", SHORT, false},
    [PF_OP_EXPM1] = {"expm1($a)", SHORT, false},
    [PF_OP_LOG] = {"log($a)", SHORT, false},
    [PF_OP_LOG2] = {"log2($a)", SHORT, false},
    [PF_OP_LOG10] = {"log10($a)", SHORT, false},
    [PF_OP_LOG1P] = {"log1p($a)", SHORT, false},
    [PF_OP_SIN] = {"sin($a)", LONG, false},
    [PF_OP_COS] = {"cos($a)", LONG, false},
    [PF_OP_TAN] = {"tan(WIDENED($a))", LONG, false},
    [PF_OP_ARCSIN] = {"asin($a)", SHORT, false},
    [PF_OP_ARCCOS] = {"acos($a)", SHORT, false},
    [PF_OP_ARCTAN] = {"atan(WIDENED($a))", SHORT, false},
    [PF_OP_SINH] = {"sinh($a)", SHORT, false},
    [PF_OP_COSH] = {"cosh($a)", SHORT, false},
    [PF_OP_TANH] = {"tanh(WIDENED($a))", SHORT, false},
    [PF_OP_ARCSINH] = {"asinh($a)", SHORT, false},
    [PF_OP_ARCCOSH] = {"acosh($a)", SHORT, false},
    [PF_OP_ARCTANH] = {"atanh(WIDENED($a))", SHORT, false},
    [PF_OP_FLOOR] = {"floor($a)", SIMPLE, false},
    [PF_OP_CEIL] = {"ceil($a)", SIMPLE, false},
    [PF_OP_TRUNC] = {"trunc($a)", SIMPLE, false},
    [PF_OP_ROUND] = {"rint($a)", SIMPLE, false},
    [PF_OP_SIGN] = {"$a != $a ? $a : ($t)(($a > 0) - ($a < 0))", SIMPLE, false},
    [PF_OP_ISNAN] = {"$a != $a", SIMPLE, false},
    [PF_OP_ISINF] = {"fabs($a) == FLOAT_INFINITY", SIMPLE, false},
    [PF_OP_ISFINITE] = {"fabs($a) < FLOAT_INFINITY", SIMPLE, false},
    [PF_OP_FLOOR_DIVIDE] = {"floor_divide_$t($a, $b)", SHORT, true},
    [PF_OP_MODULO] = {"modulo_$t($a, $b)", LONG, true},
    [PF_OP_POWER] = {"pow(WIDENED($a), WIDENED($b))", LONG, false},
    [PF_OP_ARCTAN2] = {"atan2(WIDENED($a), WIDENED($b))", LONG, false},
    [PF_OP_HYPOT] = {"hypot($a, $b)", SHORT, false},
    [PF_OP_AND] = {"($i)$a & ($i)$b", SIMPLE, false},
    [PF_OP_OR] = {"($i)$a | ($i)$b", SIMPLE, false},
    [PF_OP_XOR] = {"($i)$a ^ ($i)$b", SIMPLE, false},
    [PF_OP_SHIFT_RIGHT] = {"shift_right_$t($a, $b)", SIMPLE, true},
    [PF_OP_SHIFT_LEFT] = {"shift_left_$t($a, $b)", SIMPLE, true},
};

bool pf_gpu_is_costly(const pf_instruction *instruction) {
    const int op = instruction->index;
    return instruction->code == PF_CODE_OP &&
           (operations[op].size > SIMPLE || op == PF_OP_SRGB_TO_LINEAR ||
            op == PF_OP_LINEAR_TO_SRGB);
}

int pf_gpu_program_size(const pf_program *program) {
    int size = 0;
    for (int i = 0; i < program->instruction_count; i++) {
        const pf_instruction *instruction = &program->instructions[i];
        size += instruction->code == PF_CODE_OP ? operations[instruction->index].size : SIMPLE;
    }
    return size;
}

bool pf_gpu_has_composites(const pf_program *program) {
    for (int i = 0; program && i < program->instruction_count; i++) {
        const pf_instruction *instruction = &program->instructions[i];
        if (instruction->code == PF_CODE_OP && operations[instruction->index].is_composite)
            return true;
    }
    return false;
}

const char *pf_gpu_held_type(pf_dtype dtype) {
    const pf_dtype held_as = pf_dtypes[dtype].held_as;
    return held_as == PF_FLOAT32 ? "float" : held_as == PF_FLOAT64 ? "double" : "i64";
}

static void add_operation(const pf_program *program, const pf_instruction *instruction,
                          pf_text *text) {
    const char *type = pf_gpu_held_type(program->instructions[instruction->operands[0]].dtype);
    const char *rest = operations[instruction->index].spelling;
    for (const char *mark; (mark = strchr(rest, '$')) != NULL; rest = mark + 2) {
        pf_text_add(text, "%.*s", (int)(mark - rest), rest);
        if (mark[1] == 't')
            pf_text_add(text, "%s", type);
        else if (mark[1] == 'i')
            pf_text_add(text, "%s", strcmp(type, "float") == 0 ? "int" : "i64");
        else
            pf_text_add(text, "v%d", instruction->operands[mark[1] - 'a']);
    }
    pf_text_add(text, "%s", rest);
}

/* Whole numbers as digits, and all else as bits, since printf's floats follow the locale. */
static void add_constant(double value, pf_dtype dtype, pf_text *text) {
    const pf_dtype held_as = pf_dtypes[dtype].held_as;
    if (fabs(value) < 0x1p31 && value == floor(value) && (value != 0 || !signbit(value))) {
        pf_text_add(text, "%d", (int)value);
    } else if (held_as == PF_FLOAT32) {
        const float single = (float)value;
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        pf_text_add(text, "float_from_bits(0x%08" PRIx32 ") /* %.9g */", bits, value);
    } else if (held_as == PF_FLOAT64) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        pf_text_add(text, "double_from_bits(0x%016" PRIx64 ") /* %.17g */", bits, value);
    } else {
        pf_text_add(text, "(i64)0x%" PRIx64, (uint64_t)pf_gpu_integer(value));
    }
}

void pf_gpu_add_cast(const pf_program *program, int index, pf_dtype dtype, bool rounded,
                     pf_text *text) {
    const pf_dtype from = program->instructions[index].dtype;
    const pf_dtype_info *to = &pf_dtypes[dtype];
    if (dtype == PF_BOOL) {
        pf_text_add(text, "(float)(v%d != 0)", index);
        return;
    }
    if (dtype == PF_FLOAT32 || dtype == PF_FLOAT64 || pf_dtype_holds(dtype, from)) {
        pf_text_add(text, "(%s)v%d", pf_gpu_held_type(dtype), index);
        return;
    }
    if (rounded)
        pf_text_add(text, "round_%s(", to->name);
    if (pf_dtypes[from].held_as == to->held_as)
        pf_text_add(text, "v%d", index);
    else
        pf_text_add(text, "%s_from_%s(v%d)", to->held_as == PF_FLOAT32 ? "odd_float" : "i64",
                    pf_gpu_held_type(from), index);
    if (rounded)
        pf_text_add(text, ")");
}

void pf_gpu_add_expression(const pf_program *program, int index, pf_text *text) {
    const pf_instruction *instruction = &program->instructions[index];
    const int32_t *operands = instruction->operands;
    if (instruction->code == PF_CODE_CONSTANT)
        add_constant(instruction->value, instruction->dtype, text);
    else if (instruction->code == PF_CODE_CAST)
        pf_gpu_add_cast(program, operands[0], instruction->dtype, true, text);
    else if (instruction->code == PF_CODE_OP)
        add_operation(program, instruction, text);
    else if (instruction->code == PF_CODE_MULTIPLY_ADD)
        pf_text_add(text, "fma(%sv%d, v%d, %sv%d)",
                    instruction->index & PF_NEGATE_PRODUCT ? "-" : "", operands[0], operands[1],
                    instruction->index & PF_NEGATE_ADDEND ? "-" : "", operands[2]);
    else
        pf_text_add(text, "v%d != 0 ? v%d : v%d", operands[0], operands[1], operands[2]);
}
