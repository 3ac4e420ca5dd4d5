/* NEON's vectors, under the names that x86/wide.h gives the widest there. */
#ifndef PF_CPU_ARM_WIDE_H
#define PF_CPU_ARM_WIDE_H

#include "cpu/simd/steps.h"

#include <arm_neon.h>

typedef int64x2_t wide_int;
typedef float32x4_t wide_float;
typedef float64x2_t wide_double;
typedef int32x4_t wide_sum;

enum { VECTOR = sizeof(wide_int) };

PF_INLINE wide_int load_wide(const void *from) {
    return (wide_int)vld1q_u8(from);
}

PF_INLINE void store_wide(void *to, wide_int value) {
    vst1q_u8(to, (uint8x16_t)value);
}

/* No instruction folds a load here. */
PF_INLINE wide_int in_register(wide_int value) {
    return value;
}

/* a * b + c, rounded once. */
PF_INLINE wide_float fma_floats(wide_float a, wide_float b, wide_float c) {
    return vfmaq_f32(c, a, b);
}

PF_INLINE wide_double fma_doubles(wide_double a, wide_double b, wide_double c) {
    return vfmaq_f64(c, a, b);
}

#endif
