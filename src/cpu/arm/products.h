/* Integer products for the passes, as simd/wide.h describes them. The samples of two taps stay in
 * alternate vectors, and each is multiplied by its own half of a pair of weights. */
#ifndef PF_CPU_ARM_PRODUCTS_H
#define PF_CPU_ARM_PRODUCTS_H

#include "cpu/arm/wide.h"

#include <pixfuse/plan.h>

enum { NARROWER = PF_DISABLE_SIMD, MOST_SUMS = 16 };

PF_INLINE void store_alternate_lanes(char *out, wide_int low, wide_int high) {
    store_wide(out, low);
    store_wide(out + VECTOR, high);
}

PF_INLINE wide_int put_in_order(wide_int narrowed) {
    return narrowed;
}

PF_INLINE wide_int narrow_to_words(wide_sum low, wide_sum high) {
    return (wide_int)vqmovn_high_s32(vqmovn_s32(low), high);
}

PF_INLINE wide_int narrow_to_bytes(wide_int low, wide_int high) {
    return (wide_int)vqmovun_high_s16(vqmovun_s16((int16x8_t)low), (int16x8_t)high);
}

PF_INLINE wide_int short_products(wide_int words, wide_int weights) {
    return (wide_int)vqrdmulhq_s16((int16x8_t)words, (int16x8_t)weights);
}

PF_INLINE void load_two_byte_rows(wide_int taps[4], const char *first, const char *second) {
    const uint8x16_t a = (uint8x16_t)load_wide(first), b = (uint8x16_t)load_wide(second);
    taps[0] = (wide_int)vmovl_u8(vget_low_u8(a));
    taps[1] = (wide_int)vmovl_u8(vget_low_u8(b));
    taps[2] = (wide_int)vmovl_high_u8(a);
    taps[3] = (wide_int)vmovl_high_u8(b);
}

PF_INLINE void load_two_word_rows(wide_int taps[4], const char *first, const char *second) {
    for (int64_t v = 0; v < 2; v++) {
        taps[2 * v] = load_wide(first + v * VECTOR);
        taps[2 * v + 1] = load_wide(second + v * VECTOR);
    }
}

PF_INLINE void load_paired_column(wide_int *taps, const char *column) {
    for (int64_t v = 0; v < PF_BAND * (int64_t)sizeof(int32_t) / VECTOR; v += 2) {
        const int16x8x2_t pairs = vld2q_s16((const int16_t *)(column + v * VECTOR));
        taps[v] = (wide_int)pairs.val[0];
        taps[v + 1] = (wide_int)pairs.val[1];
    }
}

PF_INLINE void add_products(wide_sum *sums, const wide_int *taps, int64_t vectors,
                            wide_int weights) {
    const int16x8_t pair = (int16x8_t)weights;
    FOR_UNROLLED (half, vectors / 2) {
        const int64_t v = 2 * half;
        const int16x8_t first = (int16x8_t)taps[v], second = (int16x8_t)taps[v + 1];
        sums[v] = vmlal_laneq_s16(sums[v], vget_low_s16(first), pair, 0);
        sums[v] = vmlal_laneq_s16(sums[v], vget_low_s16(second), pair, 1);
        sums[v + 1] = vmlal_high_laneq_s16(sums[v + 1], first, pair, 0);
        sums[v + 1] = vmlal_high_laneq_s16(sums[v + 1], second, pair, 1);
    }
}

#endif
