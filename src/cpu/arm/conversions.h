/* A NEON vector of floats from and to the narrower types, as simd/conversions.h describes. */
#ifndef PF_CPU_ARM_CONVERSIONS_H
#define PF_CPU_ARM_CONVERSIONS_H

#include "cpu/arm/wide.h"

typedef uint8x8_t narrow_elements;

PF_INLINE wide_float from_uint16(uint16x4_t elements) {
    return vcvtq_f32_u32(vmovl_u16(elements));
}

PF_INLINE wide_float from_int16(int16x4_t elements) {
    return vcvtq_f32_s32(vmovl_s16(elements));
}

PF_INLINE wide_float from_uint8(uint8x8_t elements) {
    return from_uint16(vget_low_u16(vmovl_u8(elements)));
}

/* These conversions round ties to even, saturate, and give 0 for NaN. */
PF_INLINE uint16x4_t to_uint16(wide_float values) {
    return vqmovn_u32(vcvtnq_u32_f32(values));
}

PF_INLINE int16x4_t to_int16(wide_float values) {
    return vqmovn_s32(vcvtnq_s32_f32(values));
}

PF_INLINE uint8x8_t to_uint8(uint16x4_t words) {
    return vqmovn_u16(vcombine_u16(words, words));
}

PF_INLINE int8x8_t to_int8(int16x4_t words) {
    return vqmovn_s16(vcombine_s16(words, words));
}

/* Ties go to even. NaN is set apart, because the carry could make it an infinity or a zero. */
PF_INLINE uint16x4_t to_bfloat16(wide_float values) {
    const uint32x4_t bits = (uint32x4_t)values, rounded = bits + 0x7fff + (bits >> 16 & 1);
    return vshrn_n_u32(vbslq_u32(vceqq_f32(values, values), rounded, vdupq_n_u32(0x7fc00000)), 16);
}

#define CONVERSIONS(X)                                                                             \
    X(BOOL, 1, from_uint8(vmin_u8(v, vdup_n_u8(1))), to_uint8(vmovn_u32(vceqzq_f32(v) + 1)))       \
    X(INT8, 1, from_int16(vget_low_s16(vmovl_s8((int8x8_t)v))), to_int8(to_int16(v)))              \
    X(UINT8, 1, from_uint8(v), to_uint8(to_uint16(v)))                                             \
    X(INT16, 2, from_int16((int16x4_t)v), to_int16(v))                                             \
    X(UINT16, 2, from_uint16((uint16x4_t)v), to_uint16(v))                                         \
    X(FLOAT16, 2, vcvt_f32_f16((float16x4_t)v), vcvt_f16_f32(v))                                   \
    X(BFLOAT16, 2, (wide_float)vshll_n_u16((uint16x4_t)v, 16), to_bfloat16(v))

PF_INLINE narrow_elements load_eight_bytes(const char *from) {
    return vld1_u8((const uint8_t *)from);
}

#endif
