/* An AVX2 vector of floats from and to the narrower types, as simd/conversions.h describes. */
#ifndef PF_CPU_X86_CONVERSIONS_H
#define PF_CPU_X86_CONVERSIONS_H

#include "cpu/x86/vectors.h"

typedef __m128i narrow_elements;

PF_INLINE __m256 is_nan(__m256 values) {
    return _mm256_cmp_ps(values, values, _CMP_UNORD_Q);
}

PF_INLINE __m128i narrow_signed(__m256i values) {
    return _mm_packs_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
}

PF_INLINE __m128i narrow_unsigned(__m256i values) {
    return _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
}

/* Only the upper limit is needed: whatever is too low for int32, and NaN, becomes INT32_MIN, which
 * narrowing saturates. */
PF_INLINE __m256i round_up_to(__m256 values, float highest) {
    return _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(highest), values));
}

PF_INLINE __m128i to_int16(__m256 values) {
    return narrow_signed(round_up_to(_mm256_andnot_ps(is_nan(values), values), INT16_MAX));
}

PF_INLINE __m128i to_int8(__m256 values) {
    return _mm_packs_epi16(to_int16(values), _mm_setzero_si128());
}

PF_INLINE __m128i to_uint8(__m256 values) {
    return _mm_packus_epi16(narrow_signed(round_up_to(values, UINT8_MAX)), _mm_setzero_si128());
}

PF_INLINE __m128i to_bool(__m256 values) {
    const __m256 is_true = _mm256_cmp_ps(values, _mm256_setzero_ps(), _CMP_NEQ_UQ);
    return to_uint8(_mm256_and_ps(is_true, _mm256_set1_ps(1)));
}

/* Ties go to even. NaN is set apart, because the carry could make it an infinity or a zero. */
PF_INLINE __m128i to_bfloat16(__m256 values) {
    const __m256i bits = _mm256_castps_si256(values);
    const __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
    const __m256i rounded =
        _mm256_add_epi32(bits, _mm256_add_epi32(odd, _mm256_set1_epi32(0x7fff)));
    const __m256i chosen = _mm256_blendv_epi8(rounded, _mm256_set1_epi32(0x7fc00000),
                                              _mm256_castps_si256(is_nan(values)));
    return narrow_unsigned(_mm256_srli_epi32(chosen, 16));
}

#define WIDEN(type, elements) _mm256_cvtepi32_ps(_mm256_cvt##type##_epi32(elements))

#define CONVERSIONS(X)                                                                             \
    X(BOOL, 1, WIDEN(epu8, _mm_min_epu8(v, _mm_set1_epi8(1))), to_bool(v))                         \
    X(INT8, 1, WIDEN(epi8, v), to_int8(v))                                                         \
    X(UINT8, 1, WIDEN(epu8, v), to_uint8(v))                                                       \
    X(INT16, 2, WIDEN(epi16, v), to_int16(v))                                                      \
    X(UINT16, 2, WIDEN(epu16, v), narrow_unsigned(round_up_to(v, UINT16_MAX)))                     \
    X(FLOAT16, 2, _mm256_cvtph_ps(v), _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT))               \
    X(BFLOAT16, 2, _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(v), 16)),           \
      to_bfloat16(v))

PF_INLINE narrow_elements load_eight_bytes(const char *from) {
    return _mm_loadu_si64(from);
}

#endif
