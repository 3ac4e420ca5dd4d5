/* The operations and casts of every instruction set, against their definitions on single values. */
#include "twins.h"

#include "cpu/schedule.h"

#include <float.h>
#include <math.h>

enum { ROUNDS = 60 };

static const unsigned levels[] = {PF_DISABLE_SIMD, PF_DISABLE_AVX512, 0};

typedef union block {
    float floats[PF_BLOCK];
    double doubles[PF_BLOCK];
    int64_t integers[PF_BLOCK];
} block;

/* Mixes every magnitude, the places where functions overflow or vanish, ties, and ordinary ones. */
static double random_value(rng *random, pf_dtype dtype) {
    static const double edges[] = {0,    1,       0.5,     2,        0.1,     M_PI,    M_PI_2,
                                   88.7, 89.4,    103,     709.7827, 710.4,   744,     128,
                                   1024, 0x1p23,  0x1p31,  0x1p52,   0x1p63,  65520,   255.5,
                                   NAN,  FLT_MAX, FLT_MIN, DBL_MAX,  DBL_MIN, INFINITY};
    const int reach = dtype == PF_FLOAT32 ? 150 : 1075;
    const double edge = edges[rng_int(random, 0, PF_COUNT(edges) - 1)];
    const double unit = rng_unit(random);
    const double choices[] = {
        edge,
        edge * (1 + ldexp(unit - 0.5, (int)rng_int(random, -52, -8))),
        ldexp(unit, (int)rng_int(random, -reach, reach)),
        ldexp(unit, (int)rng_int(random, -4, 26)),
        (double)rng_size(random, 1 << 18) / 2,
        unit * 4,
    };
    const double value = choices[rng_int(random, 0, PF_COUNT(choices) - 1)];
    return pf_cast_value(rng_one_in(random, 3) ? -value : value, dtype);
}

static block random_block(rng *random, pf_dtype dtype) {
    block made;
    for (int i = 0; i < PF_BLOCK; i++) {
        if (dtype == PF_INT64)
            made.integers[i] = (int64_t)rng_bits(random) >> rng_int(random, 0, 63);
        else if (pf_dtypes[dtype].held_as == PF_FLOAT32)
            made.floats[i] = (float)random_value(random, dtype);
        else
            made.doubles[i] = random_value(random, dtype);
    }
    return made;
}

static double value_at(const block *values, pf_dtype dtype, int i) {
    const pf_dtype held = pf_dtypes[dtype].held_as;
    return held == PF_FLOAT32   ? values->floats[i]
           : held == PF_FLOAT64 ? values->doubles[i]
                                : (double)values->integers[i];
}

static bool is_same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* The C library's float64 functions are not all within an ulp, so the reference is wider. */
static long double function_value(pf_op op, long double a, long double b) {
    static long double (*const functions[PF_OP_COUNT])(long double) = {
        [PF_OP_CBRT] = cbrtl,     [PF_OP_EXP] = expl,       [PF_OP_EXP2] = exp2l,
        [PF_OP_EXPM1] = expm1l,   [PF_OP_LOG] = logl,       [PF_OP_LOG2] = log2l,
        [PF_OP_LOG10] = log10l,   [PF_OP_LOG1P] = log1pl,   [PF_OP_SIN] = sinl,
        [PF_OP_COS] = cosl,       [PF_OP_TAN] = tanl,       [PF_OP_ARCSIN] = asinl,
        [PF_OP_ARCCOS] = acosl,   [PF_OP_ARCTAN] = atanl,   [PF_OP_SINH] = sinhl,
        [PF_OP_COSH] = coshl,     [PF_OP_TANH] = tanhl,     [PF_OP_ARCSINH] = asinhl,
        [PF_OP_ARCCOSH] = acoshl, [PF_OP_ARCTANH] = atanhl,
    };
    switch (op) {
    case PF_OP_POWER: return powl(a, b);
    case PF_OP_ARCTAN2: return atan2l(a, b);
    case PF_OP_HYPOT: return hypotl(a, b);
    default: return functions[op] ? functions[op](a) : pf_op_value(op, (double)a, (double)b);
    }
}

static bool is_right(pf_op op, pf_dtype dtype, double a, double b, double result) {
    const bool is_curve = op == PF_OP_SRGB_TO_LINEAR || op == PF_OP_LINEAR_TO_SRGB;
    if (is_same(result, pf_cast_value(pf_op_value(op, a, b), dtype)))
        return true;
    if (!is_curve && !pf_op_is_function(op))
        return false;
    const long double exact = function_value(op, a, b);
    const bool narrow = dtype == PF_FLOAT32;
    const int exponent = ilogbl(fmaxl(fabsl(exact), narrow ? FLT_MIN : DBL_MIN));
    const long double ulp = ldexpl(narrow ? FLT_EPSILON : DBL_EPSILON, exponent);
    /* A curve is several operations, and is bound relative to its value. */
    const long double bound =
        is_curve ? 4 * ulp * fmaxl(1, ldexpl(fabsl(exact), -exponent)) : 4 * ulp;
    return isfinite(exact) && exact != 0 && fabsl(result - exact) <= bound;
}

static void check_operation(const pf_kernels *kernels, pf_op op, pf_dtype dtype,
                            const block inputs[2], int count) {
    const pf_dtype result_dtype = pf_ops[op].gives_bool ? PF_BOOL : dtype;
    block results;
    kernels->ops[dtype][op](&results, (const void *[]){inputs, inputs + 1, inputs}, count);
    for (int i = 0; i < count; i++) {
        const double a = value_at(inputs, dtype, i), b = value_at(inputs + 1, dtype, i);
        const double result = value_at(&results, result_dtype, i);
        if (!is_right(op, dtype, a, b, result))
            fail_msg("%s(%a, %a) in %s with %s gives %a, not %a", pf_ops[op].name, a, b,
                     pf_dtypes[dtype].name, kernels->instruction_set, result,
                     pf_op_value(op, a, b));
    }

    /* One value gives the same among copies of itself as among others. */
    block copies[2], alone;
    const int size = pf_dtypes[dtype].size, chosen = count / 2;
    for (int k = 0; k < 2; k++)
        pf_copy_strided(copies + k, size, (const char *)(inputs + k) + chosen * size, 0,
                        PF_BLOCK_STEP, size);
    kernels->ops[dtype][op](&alone, (const void *[]){copies, copies + 1, copies}, 1);
    assert_true(
        is_same(value_at(&alone, result_dtype, 0), value_at(&results, result_dtype, chosen)));
}

static void operations_keep_their_bounds(void **state) {
    (void)state;
    for (int round = 0; round < case_count(6 * ROUNDS); round++) {
        rng random = rng_for("bounds", round);
        const pf_dtype dtype = round & 1 ? PF_FLOAT32 : PF_FLOAT64;
        const block inputs[] = {random_block(&random, dtype), random_block(&random, dtype)};
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        for (int op = 0; op < PF_OP_COUNT; op++)
            if (!pf_ops[op].on_integers)
                check_operation(pf_kernels_get(levels[round % 3]), op, dtype, inputs, count);
    }
}

static void multiply_adds_round_once(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        rng random = rng_for("multiply-add", round);
        const pf_dtype dtype = round & 4 ? PF_FLOAT32 : PF_FLOAT64;
        const block in[] = {random_block(&random, dtype), random_block(&random, dtype),
                            random_block(&random, dtype)};
        block results;
        pf_kernels_get(levels[round % 3])
            ->multiply_add[dtype][round & 3](&results, (const void *[]){in, in + 1, in + 2}, 251);
        for (int i = 0; i < 251; i++) {
            const double a = value_at(in, dtype, i) * (round & PF_NEGATE_PRODUCT ? -1 : 1);
            const double b = value_at(in + 1, dtype, i);
            const double c = value_at(in + 2, dtype, i) * (round & PF_NEGATE_ADDEND ? -1 : 1);
            const double once = round & 4 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
            assert_true(is_same(value_at(&results, dtype, i), once));
        }
    }
}

static int64_t integer_value(pf_op op, int64_t a, int64_t b) {
    const int count = b < 0 || b > 63 ? 63 : (int)b;
    int64_t product;
    switch (op) {
    case PF_OP_AND: return a & b;
    case PF_OP_OR: return a | b;
    case PF_OP_XOR: return a ^ b;
    case PF_OP_SHIFT_RIGHT: return a >> count;
    default:
        if (__builtin_mul_overflow(a, UINT64_C(1) << count, &product))
            return a < 0 ? INT64_MIN : INT64_MAX;
        return product;
    }
}

static void bit_operators_and_where_are_exact(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        const pf_kernels *kernels = pf_kernels_get(levels[round % 3]);
        rng random = rng_for("bits", round);
        const block wide[] = {random_block(&random, PF_INT64), random_block(&random, PF_INT64)};
        const block narrow[] = {random_block(&random, PF_UINT16), random_block(&random, PF_INT16)};
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        block results;
        for (int op = PF_OP_AND; op <= PF_OP_SHIFT_LEFT; op++) {
            kernels->ops[PF_INT64][op](&results, (const void *[]){wide, wide + 1, wide}, count);
            for (int i = 0; i < count; i++)
                assert_int_equal(results.integers[i],
                                 integer_value(op, wide[0].integers[i], wide[1].integers[i]));
            if (op != PF_OP_SHIFT_LEFT)
                check_operation(kernels, op, PF_FLOAT32, narrow, count);
        }
        kernels->where64(&results, (const void *[]){narrow, wide, wide + 1}, count);
        for (int i = 0; i < count; i++)
            assert_int_equal(results.integers[i], wide[narrow[0].floats[i] == 0].integers[i]);
    }
}

static void casts_round_once(void **state) {
    (void)state;
    static const pf_dtype sources[] = {PF_FLOAT32, PF_FLOAT64, PF_INT64};
    for (int round = 0; round < 3 * ROUNDS; round++) {
        const pf_kernels *kernels = pf_kernels_get(levels[round % 3]);
        const pf_dtype from = sources[round / 3 % 3];
        rng random = rng_for("casts", round);
        block values = random_block(&random, from), spare;
        /* Just past a tie of float32, by less than float64 holds. */
        if (from == PF_INT64)
            values.integers[0] =
                ((INT64_C(1) << 60) + (INT64_C(1) << 36) + 1) * (round & 1 ? 1 : -1);
        const int count = (int)rng_int(&random, 1, PF_BLOCK);
        for (pf_dtype to = PF_BOOL; to <= PF_FLOAT64; to++) {
            const block *results = pf_cast_block(kernels, &spare, to, &values, from, count);
            for (int i = 0; i < count; i++) {
                const double value = value_at(&values, from, i);
                const double wanted = from == PF_INT64 && to == PF_FLOAT32
                                          ? (float)values.integers[i]
                                          : pf_cast_value(value, to);
                if (!is_same(value_at(results, to, i), wanted))
                    fail_msg("%a as %s with %s gives %a", value, pf_dtypes[to].name,
                             kernels->instruction_set, value_at(results, to, i));
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operations_keep_their_bounds),
        cmocka_unit_test(multiply_adds_round_once),
        cmocka_unit_test(bit_operators_and_where_are_exact),
        cmocka_unit_test(casts_round_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
