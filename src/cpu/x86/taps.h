/* Fetching taps and storing pixels, as simd/samplers.h describes. Gather instructions are not used:
 * on many processors they are several times slower than these loads. */
#ifndef PF_CPU_X86_TAPS_H
#define PF_CPU_X86_TAPS_H

#include "cpu/x86/wide.h"

#include <string.h>

PF_INLINE int64_t eight_bytes(const char *from) {
    int64_t bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

/* A load that broadcasts and a blend leave the shuffling unit free. */
PF_INLINE wide_int load_pairs(const char *from, const int32_t *offsets, ptrdiff_t step) {
#ifdef __AVX512F__
    __m512i pairs = _mm512_set1_epi64(eight_bytes(from + offsets[0]));
    UNROLLED for (int i = 1; i < 8; i++) pairs = _mm512_mask_set1_epi64(
        pairs, (__mmask8)(1 << i), eight_bytes(from + offsets[i / 2 * step + i % 2]));
    return pairs;
#else
    __m256i each[4];
    UNROLLED for (int i = 0; i < 4; i++) each[i] =
        in_register(_mm256_set1_epi64x(eight_bytes(from + offsets[i / 2 * step + i % 2])));
    return _mm256_blend_epi32(_mm256_blend_epi32(each[0], each[1], 0x0c),
                              _mm256_blend_epi32(each[2], each[3], 0xc0), 0xf0);
#endif
}

PF_INLINE wide_int load_quads(const char *from, const int32_t *offsets) {
#ifdef __AVX512F__
    __m512i lanes = _mm512_castsi256_si512(load_halves(from + offsets[0], from + offsets[4]));
    lanes = _mm512_inserti32x4(lanes, load_128(from + offsets[8]), 2);
    return _mm512_inserti32x4(lanes, load_128(from + offsets[12]), 3);
#else
    return load_halves(from + offsets[0], from + offsets[4]);
#endif
}

PF_INLINE void store_lane(char *to, wide_int lanes, int index) {
#ifdef __AVX512F__
    store_128(to, index == 0   ? _mm512_castsi512_si128(lanes)
                  : index == 1 ? _mm512_extracti32x4_epi32(lanes, 1)
                  : index == 2 ? _mm512_extracti32x4_epi32(lanes, 2)
                               : _mm512_extracti32x4_epi32(lanes, 3));
#else
    store_128(to, index == 0 ? _mm256_castsi256_si128(lanes) : _mm256_extracti128_si256(lanes, 1));
#endif
}

PF_INLINE wide_int pick_bytes(wide_int lanes, byte_places places) {
#ifdef __AVX512F__
    return _mm512_shuffle_epi8(lanes, _mm512_broadcast_i32x4((__m128i)places));
#else
    return _mm256_shuffle_epi8(lanes, _mm256_broadcastsi128_si256((__m128i)places));
#endif
}

PF_INLINE wide_int zip_half(wide_int a, wide_int b, int half, int size) {
    if (size == 4)
        return half ? WIDE(unpackhi_epi32)(a, b) : WIDE(unpacklo_epi32)(a, b);
    return half ? WIDE(unpackhi_epi64)(a, b) : WIDE(unpacklo_epi64)(a, b);
}

PF_INLINE wide_int unzip_half(wide_int a, wide_int b, int half) {
    return (wide_int)(half ? WIDE(shuffle_ps)((wide_float)a, (wide_float)b, 0xdd)
                           : WIDE(shuffle_ps)((wide_float)a, (wide_float)b, 0x88));
}

/* What is too low for int32, and NaN, becomes INT32_MIN. */
PF_INLINE wide_sum nearest_levels(wide_float values) {
    return (wide_sum)WIDE(cvtps_epi32)(WIDE(min_ps)(WIDE(set1_ps)(UINT16_MAX), values));
}

PF_INLINE wide_int narrow_to_unsigned_words(wide_sum low, wide_sum high) {
    return WIDE(packus_epi32)((wide_int)low, (wide_int)high);
}

PF_INLINE wide_double load_as_doubles(const float *from) {
#ifdef __AVX512F__
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#else
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#endif
}

#ifndef __AVX512F__
PF_INLINE wide_sum load_levels(const char *from, int size) {
    return (wide_sum)(size == 2 ? _mm256_cvtepu16_epi32(load_128(from))
                                : _mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
}
#endif

#endif
