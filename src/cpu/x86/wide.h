/* The widest vectors that a file is compiled for, so that one source serves AVX2 and AVX-512. */
#ifndef PF_CPU_X86_WIDE_H
#define PF_CPU_X86_WIDE_H

#include "cpu/x86/vectors.h"

#ifdef __AVX512F__
#define WIDE(operation) _mm512_##operation
typedef __m512i wide_int;
typedef __m512 wide_float;
typedef __m512d wide_double;
#else
#define WIDE(operation) _mm256_##operation
typedef __m256i wide_int;
typedef __m256 wide_float;
typedef __m256d wide_double;
#endif

enum { VECTOR = sizeof(wide_int) };

/* As wide_int, a sum would change type at each addition, and gcc would keep it in two registers. */
typedef int32_t wide_sum __attribute__((vector_size(VECTOR)));

typedef wide_int __attribute__((aligned(1), may_alias)) unaligned_wide;

PF_INLINE wide_int load_wide(const void *from) {
    return *(const unaligned_wide *)from;
}

PF_INLINE void store_wide(void *to, wide_int value) {
    *(unaligned_wide *)to = value;
}

/* For a vector that has several uses, into each of which gcc would fold its load. */
PF_INLINE wide_int in_register(wide_int value) {
    __asm__("" : "+v"(value));
    return value;
}

/* a * b + c, rounded once. */
PF_INLINE wide_float fma_floats(wide_float a, wide_float b, wide_float c) {
    return WIDE(fmadd_ps)(a, b, c);
}

PF_INLINE wide_double fma_doubles(wide_double a, wide_double b, wide_double c) {
    return WIDE(fmadd_pd)(a, b, c);
}

#endif
