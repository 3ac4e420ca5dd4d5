/* Conversions of the types that are held as float32. x86/ and arm/ each define:
 *
 *   narrow_elements    room for as many 16-bit elements as a vector has floats
 *   load_eight_bytes   fills the beginning of that
 *   CONVERSIONS        each type, its size, and a vector v when unpacked and when packed */
#ifndef PF_CPU_SIMD_CONVERSIONS_H
#define PF_CPU_SIMD_CONVERSIONS_H

#include "cpu/loops.h"
#include "cpu/simd/lanes.h"

#ifdef __aarch64__
#include "cpu/arm/conversions.h"
#else
#include "cpu/x86/conversions.h"
#endif

enum { FLOATS = VECTOR / sizeof(float) };

PF_INLINE narrow_elements load_elements(const char *from, size_t bytes) {
    if (bytes == 8)
        return load_eight_bytes(from);
    narrow_elements elements = {0};
    memcpy(&elements, from, bytes);
    return elements;
}

#define DEFINE_CONVERSIONS(dtype, size, unpacked, packed)                                          \
    PF_INLINE void unpack_vector_##dtype(float *to, const char *from, size_t count) {              \
        const narrow_elements v = load_elements(from, (size)*count);                               \
        store_wide(to, (wide_int)(unpacked));                                                      \
    }                                                                                              \
    PF_INLINE void pack_vector_##dtype(char *to, const float *from, size_t count) {                \
        const wide_float v = (wide_float)load_wide(from);                                          \
        const narrow_elements elements = (narrow_elements)(packed);                                \
        memcpy(to, &elements, (size)*count);                                                       \
    }                                                                                              \
    static void unpack_##dtype(void *to, const void *from, int count) {                            \
        int64_t i = 0;                                                                             \
        for (; i + FLOATS <= count; i += FLOATS)                                                   \
            unpack_vector_##dtype((float *)to + i, (const char *)from + i * (size), FLOATS);       \
        if (i < count)                                                                             \
            unpack_vector_##dtype((float *)to + i, (const char *)from + i * (size),                \
                                  count & (FLOATS - 1));                                           \
    }                                                                                              \
    static void pack_##dtype(void *to, const void *from, int count) {                              \
        int64_t i = 0;                                                                             \
        for (; i + FLOATS <= count; i += FLOATS)                                                   \
            pack_vector_##dtype((char *)to + i * (size), (const float *)from + i, FLOATS);         \
        if (i < count)                                                                             \
            pack_vector_##dtype((char *)to + i * (size), (const float *)from + i,                  \
                                count & (FLOATS - 1));                                             \
    }

CONVERSIONS(DEFINE_CONVERSIONS)

/* Each lane takes four pixels. */
static void unpack_channel(void *block, const uint8_t *from, int stride, int count) {
    const int32_t places[] = {-256, stride - 256, 2 * stride - 256, 3 * stride - 256};
    const wide_int bytes = repeat_lane(places);
    const int64_t last = (int64_t)(count - 1) * stride, last_lane = FLOATS - 4;
    int64_t i = 0;
    for (; (i + last_lane) * stride + LANE - 1 <= last; i += FLOATS) {
        const wide_int pixels = load_lanes(from + i * stride, from + (i + last_lane) * stride);
        const wide_float values =
            __builtin_convertvector((wide_sum)shuffle(pixels, bytes), wide_float);
        store_wide((float *)block + i, (wide_int)values);
    }
    for (; i < count; i++)
        ((any_float *)block)[i] = from[i * stride];
}

#define INSTALL_CONVERSIONS(dtype, size, unpacked, packed)                                         \
    kernels->unpack[PF_##dtype] = unpack_##dtype;                                                  \
    kernels->pack[PF_##dtype] = pack_##dtype;

static inline void install_conversions(pf_kernels *kernels) {
    CONVERSIONS(INSTALL_CONVERSIONS)
    kernels->unpack_channel = unpack_channel;
}

#endif
