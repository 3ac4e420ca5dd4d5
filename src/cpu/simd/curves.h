/* The sRGB curves in float32. */
#ifndef PF_CPU_SIMD_CURVES_H
#define PF_CPU_SIMD_CURVES_H

#include "cpu/simd/wide.h"

#include <math.h>

#define SPLAT(value) splat_float((float)(value))

/* x to the power `exponent`, for a normal x > 0 and an exponent from 0 to 1/2, within 2 ulp. */
PF_INLINE wide_float root(wide_float x, double exponent) {
    /* x = m * 2^e, with m from sqrt(1/2) to sqrt(2). */
    const wide_sum whole = (wide_sum)((wrapping_sum)x - (wrapping_sum)SPLAT(M_SQRT1_2)) >> 23;
    const wide_float m = (wide_float)((wrapping_sum)x - ((wrapping_sum)whole << 23));
    const wide_float e = __builtin_convertvector(whole, wide_float);

    /* ln m = 2 atanh t. As |t| < 0.172, four terms leave less than 3e-8. */
    const wide_float t = (m - 1) / (m + 1), t2 = t * t;
    const double scale = 2 * exponent / M_LN2;
    wide_float series = fma_floats(t2, SPLAT(scale / 7), SPLAT(scale / 5));
    series = fma_floats(t2, series, SPLAT(scale / 3));
    series = fma_floats(t2, series, SPLAT(scale));

    /* The result is 2^(n + f). The exponent is split in two floats, so a large e loses nothing.
     * Adding `rounder` leaves n in the lowest bits. */
    const wide_float high = SPLAT(exponent), rounder = SPLAT(0x1.8p23);
    const wide_float rest = fma_floats(t, series, e * SPLAT(exponent - (float)exponent));
    const wide_float n = fma_floats(e, high, rest) + rounder;
    const wide_float f = fma_floats(e, high, rounder - n) + rest;

    /* As |f ln 2| < 0.347, eight terms of its exponential leave less than 6e-9. */
    const wide_float y = f * SPLAT(M_LN2);
    wide_float power = fma_floats(y, SPLAT(1. / 5040), SPLAT(1. / 720));
    power = fma_floats(y, power, SPLAT(1. / 120));
    power = fma_floats(y, power, SPLAT(1. / 24));
    power = fma_floats(y, power, SPLAT(1. / 6));
    power = fma_floats(y, power, SPLAT(1. / 2));
    power = fma_floats(y, power, SPLAT(1));
    power = fma_floats(y, power, SPLAT(1));
    return (wide_float)((wrapping_sum)power + ((wrapping_sum)n << 23));
}

/* NaN and infinity take the straight part of each curve, which keeps them. */
PF_INLINE wide_float join_parts(wide_float value, double knee, wide_float straight,
                                wide_float curved) {
    const wide_sum is_curved = (value > SPLAT(knee)) & (value < SPLAT(INFINITY));
    return (wide_float)(((wide_sum)curved & is_curved) | ((wide_sum)straight & ~is_curved));
}

PF_INLINE wide_float srgb_to_linear(wide_float value) {
    const wide_float base = (value + SPLAT(0.055)) / SPLAT(1.055);
    /* The power would magnify what the base lost to rounding, so one factor takes that back. */
    const wide_float lost =
        (fma_floats(base, SPLAT(-1.055), value) + SPLAT(0.055)) +
        fma_floats(base, SPLAT((float)1.055 - 1.055), SPLAT(0.055 - (float)0.055));
    const wide_float mended = fma_floats(lost, SPLAT(2.4 / 1.055), base);
    return join_parts(value, 0.04045, value * SPLAT(1 / 12.92), base * mended * root(base, 0.4));
}

/* 1.055 r - 0.055 is written r + 0.055 (r - 1), so that white stays exactly 1. */
PF_INLINE wide_float linear_to_srgb(wide_float value) {
    const wide_float r = root(value, 1 / 2.4);
    return join_parts(value, 0.0031308, value * SPLAT(12.92), fma_floats(r - 1, SPLAT(0.055), r));
}

#define DEFINE_CURVE(curve)                                                                        \
    static void float32_##curve(void *block, const void *const *operands, int count) {             \
        const float *values = operands[0];                                                         \
        _Pragma("GCC unroll 2") for (int i = 0; i < count; i += VECTOR / sizeof(float))            \
            store_wide((float *)block + i, (wide_int)curve((wide_float)load_wide(values + i)));    \
    }

DEFINE_CURVE(srgb_to_linear)
DEFINE_CURVE(linear_to_srgb)

static inline void install_curves(pf_kernels *kernels) {
    kernels->ops[PF_FLOAT32][PF_OP_SRGB_TO_LINEAR] = float32_srgb_to_linear;
    kernels->ops[PF_FLOAT32][PF_OP_LINEAR_TO_SRGB] = float32_linear_to_srgb;
}

#endif
