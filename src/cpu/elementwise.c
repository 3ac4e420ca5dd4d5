/* The elementwise operations and reductions in plain C. */
#include "cpu/arithmetic.h"
#include "cpu/reducers.h"

/* These are the C library's, in float64. */
#define FUNCTIONS(X)                                                                               \
    X(SRGB_TO_LINEAR)                                                                              \
    X(LINEAR_TO_SRGB)                                                                              \
    X(CBRT)                                                                                        \
    X(EXP)                                                                                         \
    X(EXP2)                                                                                        \
    X(EXPM1)                                                                                       \
    X(LOG)                                                                                         \
    X(LOG2)                                                                                        \
    X(LOG10)                                                                                       \
    X(LOG1P)                                                                                       \
    X(SIN)                                                                                         \
    X(COS)                                                                                         \
    X(TAN)                                                                                         \
    X(ARCSIN)                                                                                      \
    X(ARCCOS)                                                                                      \
    X(ARCTAN)                                                                                      \
    X(SINH)                                                                                        \
    X(COSH)                                                                                        \
    X(TANH)                                                                                        \
    X(ARCSINH)                                                                                     \
    X(ARCCOSH)                                                                                     \
    X(ARCTANH)                                                                                     \
    X(POWER)                                                                                       \
    X(ARCTAN2)                                                                                     \
    X(HYPOT)

#define DEFINE_FUNCTION(op) DEFINE_ARITHMETIC(op, pf_op_value(PF_OP_##op, a, b))
#define INSTALL_FUNCTION(op) INSTALL_OP(op, )

FUNCTIONS(DEFINE_FUNCTION)

PF_INLINE void look_up_by(any_float *block, const float *table, const uint8_t *bytes,
                          int64_t stride, int count) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
        block[i] = table[bytes[i * stride]];
}

/* A constant stride saves a quarter of the instructions. */
static void look_up(float *block, const float *table, const uint8_t *bytes, int64_t stride,
                    int count) {
    switch (stride) {
    case 1: look_up_by(block, table, bytes, 1, count); break;
    case 3: look_up_by(block, table, bytes, 3, count); break;
    case 4: look_up_by(block, table, bytes, 4, count); break;
    default: look_up_by(block, table, bytes, stride, count);
    }
}

void pf_init_elementwise(pf_kernels *kernels) {
    install_arithmetic(kernels);
    install_reducers(kernels);
    FUNCTIONS(INSTALL_FUNCTION)
    kernels->look_up = look_up;
}
