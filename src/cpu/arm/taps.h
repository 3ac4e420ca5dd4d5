/* Fetching taps and storing pixels, as simd/samplers.h describes. A vector is one lane. */
#ifndef PF_CPU_ARM_TAPS_H
#define PF_CPU_ARM_TAPS_H

#include "cpu/arm/wide.h"

PF_INLINE wide_int load_pairs(const char *from, const int32_t *offsets, ptrdiff_t step) {
    (void)step;
    const uint8_t *bytes = (const uint8_t *)from;
    return (wide_int)vcombine_u8(vld1_u8(bytes + offsets[0]), vld1_u8(bytes + offsets[1]));
}

PF_INLINE wide_int load_quads(const char *from, const int32_t *offsets) {
    return load_wide(from + offsets[0]);
}

PF_INLINE void store_lane(char *to, wide_int lanes, int index) {
    (void)index;
    store_wide(to, lanes);
}

PF_INLINE wide_int pick_bytes(wide_int lanes, byte_places places) {
    return (wide_int)vqtbl1q_u8((uint8x16_t)lanes, (uint8x16_t)places);
}

PF_INLINE wide_int zip_half(wide_int a, wide_int b, int half, int size) {
    if (size == 8)
        return half ? vzip2q_s64(a, b) : vzip1q_s64(a, b);
    return (wide_int)(half ? vzip2q_s32((wide_sum)a, (wide_sum)b)
                           : vzip1q_s32((wide_sum)a, (wide_sum)b));
}

PF_INLINE wide_int unzip_half(wide_int a, wide_int b, int half) {
    return (wide_int)(half ? vuzp2q_s32((wide_sum)a, (wide_sum)b)
                           : vuzp1q_s32((wide_sum)a, (wide_sum)b));
}

PF_INLINE wide_sum nearest_levels(wide_float values) {
    return vcvtnq_s32_f32(values);
}

PF_INLINE wide_int narrow_to_unsigned_words(wide_sum low, wide_sum high) {
    return (wide_int)vqmovun_high_s32(vqmovun_s32(low), high);
}

PF_INLINE wide_double load_as_doubles(const float *from) {
    return vcvt_f64_f32(vld1_f32(from));
}

PF_INLINE wide_sum load_levels(const char *from, int size) {
    const uint8x8_t bytes = vld1_u8((const uint8_t *)from);
    return (wide_sum)vmovl_u16(size == 2 ? (uint16x4_t)bytes : vget_low_u16(vmovl_u8(bytes)));
}

#endif
