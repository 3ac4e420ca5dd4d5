/* How vector kernels step along rows. */
#ifndef PF_CPU_SIMD_STEPS_H
#define PF_CPU_SIMD_STEPS_H

#include "core/status.h"
#include "cpu/kernels.h"

/* Steps i over `count` >= `width` elements, at multiples of `width` less `lead`. The first and last
 * steps overlap their neighbours instead of passing the ends. */
#define FOR_EACH_VECTOR_FROM(i, count, width, lead)                                                \
    for (int64_t next_##i = -(lead), i;                                                            \
         next_##i < (count) && ((i) = pf_min(pf_max(next_##i, 0), (count) - (width)), true);       \
         next_##i += (width))

#define FOR_EACH_VECTOR(i, count, width) FOR_EACH_VECTOR_FROM(i, count, width, 0)

/* For a loop over vectors that are to stay in registers. */
#define UNROLLED _Pragma("GCC unroll 16")
#define FOR_UNROLLED(i, count)                                                                     \
    UNROLLED for (int64_t i = 0, i##_stop = (count); (i) < i##_stop; (i)++)

/* For an address that has many offsets, for each of which gcc would keep a register. */
PF_INLINE const char *in_one_register(const char *address) {
    __asm__("" : "+r"(address));
    return address;
}

#endif
