/* Moving bytes, in vectors of one lane or two. x86/ and arm/ each define:
 *
 *   load_lanes, store_lanes   each lane at an address of its own; with one, the second is unused
 *   store_lane_pairs          likewise, a lane of each of two vectors side by side
 *   join_lanes                likewise, from values
 *   repeat_lane               loads the same bytes into every lane
 *   shuffle                   the bytes of a lane at the given places, and 0 for NO_BYTE
 *   zip                       the elements of two lanes in turn, which fill two
 *   store_three_quarters      the first 12 bytes of each lane, side by side */
#ifndef PF_CPU_SIMD_LANES_H
#define PF_CPU_SIMD_LANES_H

#include "cpu/simd/wide.h"

enum { LANE = 16, LANES = VECTOR / LANE, NO_BYTE = 0x80 };

typedef uint64_t lane __attribute__((vector_size(LANE)));

#ifdef __aarch64__
#include "cpu/arm/lanes.h"
#else
#include "cpu/x86/lanes.h"
#endif

/* A lane with up to 8 bytes in each half. */
PF_INLINE lane load_two(const char *first, const char *second, size_t bytes) {
    uint64_t low = 0, high = 0;
    memcpy(&low, first, bytes);
    memcpy(&high, second, bytes);
    return (lane){low, high};
}

/* Takes an element of each of `count` vectors in turn, lane by lane, by as many perfect shuffles as
 * `count` has bits. If a lane has `count` elements, that is a transposition. */
PF_INLINE void weave(wide_int *vectors, int64_t count, int64_t size) {
    FOR_UNROLLED (round, __builtin_ctzll((uint64_t)count)) {
        wide_int mixed[LANE];
        FOR_UNROLLED (i, count / 2)
            zip(mixed + 2 * i, vectors[i], vectors[i + count / 2], size);
        FOR_UNROLLED (i, count)
            vectors[i] = mixed[i];
    }
}

#endif
