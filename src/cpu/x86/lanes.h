/* Moving bytes within and between the two lanes of an AVX2 vector, as simd/lanes.h describes. */
#ifndef PF_CPU_X86_LANES_H
#define PF_CPU_X86_LANES_H

#include "cpu/x86/wide.h"

#define load_lanes load_halves
#define store_lanes store_halves

PF_INLINE void store_lane_pairs(void *first, void *second, wide_int a, wide_int b) {
    store_wide(first, _mm256_permute2x128_si256(a, b, 0x20));
    store_wide(second, _mm256_permute2x128_si256(a, b, 0x31));
}

PF_INLINE wide_int join_lanes(lane first, lane second) {
    return _mm256_set_m128i((__m128i)second, (__m128i)first);
}

PF_INLINE wide_int shuffle(wide_int bytes, wide_int places) {
    return _mm256_shuffle_epi8(bytes, places);
}

PF_INLINE wide_int repeat_lane(const void *from) {
    return _mm256_broadcastsi128_si256(load_128(from));
}

#define ZIP(half, a, b, size)                                                                      \
    ((size) == 1   ? _mm256_unpack##half##_epi8(a, b)                                              \
     : (size) == 2 ? _mm256_unpack##half##_epi16(a, b)                                             \
     : (size) == 4 ? _mm256_unpack##half##_epi32(a, b)                                             \
                   : _mm256_unpack##half##_epi64(a, b))

PF_INLINE void zip(wide_int zipped[2], wide_int a, wide_int b, int64_t size) {
    zipped[0] = ZIP(lo, a, b, size);
    zipped[1] = ZIP(hi, a, b, size);
}

PF_INLINE void store_three_quarters(char *to, wide_int lanes) {
    lanes = _mm256_permutevar8x32_epi32(lanes, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    store_128(to, _mm256_castsi256_si128(lanes));
    _mm_storeu_si64(to + LANE, _mm256_extracti128_si256(lanes, 1));
}

#endif
