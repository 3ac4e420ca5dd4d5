/* A warp's samplers for pixels of many channels, along which their vectors run. */
#ifndef PF_CPU_SIMD_DEEP_SAMPLERS_H
#define PF_CPU_SIMD_DEEP_SAMPLERS_H

#include "cpu/simd/samplers.h"

_Static_assert((int)VECTOR <= PF_PATCH_SLACK, "a pixel's last vector may be nearly empty");

PF_INLINE wide_float load_float(const char *from, int size) {
    return size == 4 ? (wide_float)load_wide(from)
                     : __builtin_convertvector(load_levels(from, size), wide_float);
}

PF_INLINE wide_double load_double(const char *from, int size) {
    (void)size;
    return (wide_double)load_wide(from);
}

PF_INLINE void store_float(char *pixels, ptrdiff_t index, wide_float values, pf_dtype dtype) {
    const ptrdiff_t size = dtype == PF_UINT8 ? 1 : dtype == PF_UINT16 ? 2 : 4;
    (void)store_pixels(pixels + index * size, &values, 1, dtype);
}

PF_INLINE void store_double(char *pixels, ptrdiff_t index, wide_double values, pf_dtype dtype) {
    (void)dtype;
    store_wide(pixels + index * 8, (wide_int)values);
}

/* Defines sample_deep_REAL(). The next pixel overwrites what a pixel's last vector has too many. */
#define DEEP_SAMPLER(real)                                                                         \
    PF_INLINE void sample_deep_##real(char *pixels, pf_sampling s, int count, int taps,            \
                                      int size) {                                                  \
        const int probes = taps == 2 ? s.probes : 1;                                               \
        const real share = (real)1 / (real)probes;                                                 \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            for (ptrdiff_t c = 0; c < s.channels; c += VECTOR / sizeof(real)) {                    \
                wide_##real sum = {0};                                                             \
                for (ptrdiff_t probe = 0, at = i; probe < probes; probe++, at += s.stride) {       \
                    const wide_##real x = (real)s.x_fractions[at] - (wide_##real){0};              \
                    const wide_##real y = (real)s.y_fractions[at] - (wide_##real){0};              \
                    const char *first = s.patch + s.offsets[at] + c * size;                        \
                    UNROLLED for (int row = 0; row < taps; row++, first += s.pitch) {              \
                        wide_##real line = PF_TAP_WEIGHT(taps, 0, x) * load_##real(first, size);   \
                        UNROLLED for (ptrdiff_t k = 1; k < taps; k++) line =                       \
                            fma_##real##s(PF_TAP_WEIGHT(taps, k, x),                               \
                                          load_##real(first + k * s.pixel_bytes, size), line);     \
                        sum = fma_##real##s(share * PF_TAP_WEIGHT(taps, row, y), line, sum);       \
                    }                                                                              \
                }                                                                                  \
                store_##real(pixels, i *s.channels + c, sum, s.dtype);                             \
            }                                                                                      \
        }                                                                                          \
    }

DEEP_SAMPLER(float)
DEEP_SAMPLER(double)

SAMPLERS(uint8_deep, sample_deep_float, 1)
SAMPLERS(uint16_deep, sample_deep_float, 2)
SAMPLERS(float32_deep, sample_deep_float, 4)
SAMPLERS(float64_deep, sample_deep_double, 8)

static inline void install_deep_samplers(pf_warp_kernels *kernels) {
    enum { MANY = PF_FEW_CHANNELS + 1 };
    INSTALL(kernels, PF_PATCH_UINT8, MANY, uint8_deep);
    INSTALL(kernels, PF_PATCH_UINT16, MANY, uint16_deep);
    INSTALL(kernels, PF_PATCH_FLOAT32, MANY, float32_deep);
    for (int channels = 3; channels <= MANY; channels++)
        INSTALL(kernels, PF_PATCH_FLOAT64, channels, float64_deep);
}

#endif
