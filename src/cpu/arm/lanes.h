/* Moving bytes within a NEON vector, which is one lane, as simd/lanes.h describes. */
#ifndef PF_CPU_ARM_LANES_H
#define PF_CPU_ARM_LANES_H

#include "cpu/arm/products.h"

#define load_lanes(first, second) ((void)(second), load_wide(first))
#define store_lanes(first, second, lanes) ((void)(second), store_wide(first, lanes))
#define store_lane_pairs(first, second, a, b) ((void)(second), store_alternate_lanes(first, a, b))
#define join_lanes(first, second) ((void)(second), (wide_int)(first))
#define repeat_lane load_wide

PF_INLINE wide_int shuffle(wide_int bytes, wide_int places) {
    return (wide_int)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)places);
}

#define ZIP(half, a, b, size)                                                                      \
    ((size) == 1   ? (wide_int)vzip##half##q_u8((uint8x16_t)(a), (uint8x16_t)(b))                  \
     : (size) == 2 ? (wide_int)vzip##half##q_u16((uint16x8_t)(a), (uint16x8_t)(b))                 \
     : (size) == 4 ? (wide_int)vzip##half##q_u32((uint32x4_t)(a), (uint32x4_t)(b))                 \
                   : vzip##half##q_s64(a, b))

PF_INLINE void zip(wide_int zipped[2], wide_int a, wide_int b, int64_t size) {
    zipped[0] = ZIP(1, a, b, size);
    zipped[1] = ZIP(2, a, b, size);
}

PF_INLINE void store_three_quarters(char *to, wide_int lanes) {
    memcpy(to, &lanes, 3 * LANE / 4);
}

#endif
