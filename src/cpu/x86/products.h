/* Integer products for the passes, as simd/wide.h describes them. The samples of two taps are
 * interleaved, and pmaddwd multiplies them by a pair of weights. */
#ifndef PF_CPU_X86_PRODUCTS_H
#define PF_CPU_X86_PRODUCTS_H

#include "cpu/x86/wide.h"

#include <pixfuse/plan.h>

/* What differs between the widths. Unpacking and packing work within 16 bytes, which the
 * permutations put in order. */
#ifdef __AVX512F__
enum { NARROWER = PF_DISABLE_AVX512, MOST_SUMS = 16 };

PF_INLINE void store_alternate_lanes(char *out, wide_int low, wide_int high) {
    const wide_int first = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    const wide_int second = _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15);
    store_wide(out, _mm512_permutex2var_epi64(low, first, high));
    store_wide(out + VECTOR, _mm512_permutex2var_epi64(low, second, high));
}

PF_INLINE wide_int put_in_order(wide_int narrowed) {
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), narrowed);
}
#else
enum { NARROWER = PF_DISABLE_SIMD, MOST_SUMS = 12 };

PF_INLINE void store_alternate_lanes(char *out, wide_int low, wide_int high) {
    store_wide(out, _mm256_permute2x128_si256(low, high, 0x20));
    store_wide(out + VECTOR, _mm256_permute2x128_si256(low, high, 0x31));
}

PF_INLINE wide_int put_in_order(wide_int narrowed) {
    return _mm256_permute4x64_epi64(narrowed, 0xd8);
}
#endif

PF_INLINE wide_sum add_pairs(wide_sum total, wide_int pairs, wide_int weights) {
#ifdef __AVX512VNNI__
    return (wide_sum)_mm512_dpwssd_epi32((wide_int)total, pairs, weights);
#else
    return total + (wide_sum)WIDE(madd_epi16)(pairs, weights);
#endif
}

PF_INLINE wide_int narrow_to_words(wide_sum low, wide_sum high) {
    return WIDE(packs_epi32)((wide_int)low, (wide_int)high);
}

PF_INLINE wide_int narrow_to_bytes(wide_int low, wide_int high) {
    return WIDE(packus_epi16)(low, high);
}

PF_INLINE wide_int short_products(wide_int words, wide_int weights) {
    return WIDE(mulhrs_epi16)(words, weights);
}

PF_INLINE void load_two_byte_rows(wide_int taps[4], const char *first, const char *second) {
    const wide_int a = in_register(load_wide(first)), b = in_register(load_wide(second));
    const wide_int low = WIDE(unpacklo_epi8)(a, b), high = WIDE(unpackhi_epi8)(a, b), zero = {0};
    taps[0] = WIDE(unpacklo_epi8)(low, zero);
    taps[1] = WIDE(unpackhi_epi8)(low, zero);
    taps[2] = WIDE(unpacklo_epi8)(high, zero);
    taps[3] = WIDE(unpackhi_epi8)(high, zero);
}

PF_INLINE void load_two_word_rows(wide_int taps[4], const char *first, const char *second) {
    for (int64_t v = 0; v < 2; v++) {
        const wide_int a = in_register(load_wide(first + v * VECTOR));
        const wide_int b = in_register(load_wide(second + v * VECTOR));
        taps[2 * v] = WIDE(unpacklo_epi16)(a, b);
        taps[2 * v + 1] = WIDE(unpackhi_epi16)(a, b);
    }
}

PF_INLINE void load_paired_column(wide_int *taps, const char *column) {
    for (int64_t v = 0; v < PF_BAND * (int64_t)sizeof(int32_t) / VECTOR; v++)
        taps[v] = load_wide(column + v * VECTOR);
}

PF_INLINE void add_products(wide_sum *sums, const wide_int *taps, int64_t vectors,
                            wide_int weights) {
    FOR_UNROLLED (v, vectors)
        sums[v] = add_pairs(sums[v], taps[v], weights);
}

#endif
