/* The widest vectors that a file is compiled for. The kernels in this folder are written over these
 * names, which x86/ and arm/ each define, and the compiler's operators on vectors.
 *
 * A vector is VECTOR bytes, in lanes of 16. MOST_SUMS of them leave a loop enough registers. Work
 * that is too short for them goes to the kernels of pf_kernels_get(NARROWER).
 *
 * Integer products are exact, so their bytes are those of plain C:
 *
 *   load_two_byte_rows, load_two_word_rows   VECTOR samples of two taps, as four vectors
 *   load_paired_column                       a column, likewise, in as many vectors as it fills
 *   add_products                             adds those, under a pair of weights, to as many sums
 *   short_products                           words times words, less PF_SHORT_SHIFT bits, rounded
 *   narrow_to_words, narrow_to_bytes         saturate two vectors into one, lane by lane
 *   put_in_order                             makes that all of the first, then all of the second
 *   store_alternate_lanes                    stores a lane of each of two vectors in turn
 *
 * Narrowing a row's sums twice restores the order of bytes, and narrowing once that of words. */
#ifndef PF_CPU_SIMD_WIDE_H
#define PF_CPU_SIMD_WIDE_H

#ifdef __aarch64__
#include "cpu/arm/products.h"
#else
#include "cpu/x86/products.h"
#endif

#include <string.h>

typedef int16_t wide_words __attribute__((vector_size(VECTOR)));
typedef uint16_t wrapping_words __attribute__((vector_size(VECTOR)));
typedef uint32_t wrapping_sum __attribute__((vector_size(VECTOR)));

PF_INLINE wide_sum splat_sum(int32_t value) {
    return (wide_sum){0} + value;
}

PF_INLINE wide_float splat_float(float value) {
    return value - (wide_float){0};
}

PF_INLINE wide_int splat_pair(const void *weights) {
    int32_t pair;
    memcpy(&pair, weights, sizeof(pair));
    return (wide_int)splat_sum(pair);
}

/* The total of the sums under the low and high halves of exact weights. */
PF_INLINE wide_sum join_halves(wide_sum low, wide_sum high) {
    return (wide_sum)((wrapping_sum)low + ((wrapping_sum)high << 16));
}

/* These take floats or doubles, as `size` says. */

PF_INLINE wide_float splat_real(const void *reals, int64_t index, int64_t size) {
    return size == sizeof(float) ? splat_float(((const float *)reals)[index])
                                 : (wide_float)(((const double *)reals)[index] - (wide_double){0});
}

PF_INLINE wide_float fma_reals(wide_float a, wide_float b, wide_float c, int64_t size) {
    return size == sizeof(float)
               ? fma_floats(a, b, c)
               : (wide_float)fma_doubles((wide_double)a, (wide_double)b, (wide_double)c);
}

PF_INLINE wide_float add_reals(wide_float a, wide_float b, int64_t size) {
    if (size == sizeof(float))
        return a + b;
    return (wide_float)((wide_double)a + (wide_double)b);
}

PF_INLINE bool has_nan(wide_float reals, int64_t size) {
    const wide_float same = reals;
    const wide_int nans = size == sizeof(float)
                              ? (wide_int)(reals != same)
                              : (wide_int)((wide_double)reals != (wide_double)same);
    int64_t any = 0;
    for (size_t i = 0; i < VECTOR / sizeof(any); i++)
        any |= nans[i];
    return any != 0;
}

#endif
