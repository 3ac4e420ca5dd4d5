/* Loads and stores at any alignment, for the AVX2 kernels. */
#ifndef PF_CPU_X86_VECTORS_H
#define PF_CPU_X86_VECTORS_H

#include "cpu/simd/steps.h"

#include <immintrin.h>

PF_INLINE __m128i load_128(const void *from) {
    return _mm_loadu_si128((const __m128i_u *)from);
}

PF_INLINE __m256i load_256(const void *from) {
    return _mm256_loadu_si256((const __m256i_u *)from);
}

PF_INLINE __m256 load_floats(const void *from) {
    return _mm256_castsi256_ps(load_256(from));
}

PF_INLINE __m256i load_halves(const void *low, const void *high) {
    return _mm256_inserti128_si256(_mm256_castsi128_si256(load_128(low)), load_128(high), 1);
}

PF_INLINE void store_128(void *to, __m128i value) {
    _mm_storeu_si128((__m128i_u *)to, value);
}

PF_INLINE void store_256(void *to, __m256i value) {
    _mm256_storeu_si256((__m256i_u *)to, value);
}

PF_INLINE void store_floats(void *to, __m256 value) {
    store_256(to, _mm256_castps_si256(value));
}

PF_INLINE void store_halves(void *low, void *high, __m256i value) {
    store_128(low, _mm256_castsi256_si128(value));
    store_128(high, _mm256_extracti128_si256(value, 1));
}

#endif
