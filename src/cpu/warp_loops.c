/* A warp's plain kernels. */
#include "cpu/warp_loops.h"

/* Sizes are rounded up to what one move takes: the next pixel overwrites the excess. */
PF_INLINE void copy_pixels(char *pixels, pf_sampling sampling, int count, size_t size) {
    _Pragma("GCC unroll 4") for (int i = 0; i < count; i++, pixels += sampling.pixel_bytes)
        memcpy(pixels, sampling.patch + sampling.offsets[i], size);
}

static void sample_point(void *pixels, const pf_sampling *sampling, int count) {
    if (sampling->pixel_bytes <= 4)
        copy_pixels(pixels, *sampling, count, 4);
    else if (sampling->pixel_bytes <= 8)
        copy_pixels(pixels, *sampling, count, 8);
    else if (sampling->pixel_bytes <= 16)
        copy_pixels(pixels, *sampling, count, 16);
    else if (sampling->pixel_bytes <= 32)
        copy_pixels(pixels, *sampling, count, 32);
    else
        copy_pixels(pixels, *sampling, count, (size_t)sampling->pixel_bytes);
}

/* Adding 2^23 rounds to an integer, ties to even, and leaves that in the low bits. */
PF_INLINE unsigned nearest_level(float value, float white) {
    return pf_bits_of(pf_least(pf_most(value, 0), white) + 0x1p23F);
}

PF_INLINE void store_float(void *pixels, ptrdiff_t index, float value, pf_dtype dtype) {
    if (dtype == PF_UINT8)
        ((uint8_t *)pixels)[index] = (uint8_t)nearest_level(value, UINT8_MAX);
    else if (dtype == PF_UINT16)
        ((uint16_t *)pixels)[index] = (uint16_t)nearest_level(value, UINT16_MAX);
    else
        ((float *)pixels)[index] = value;
}

PF_INLINE void store_double(void *pixels, ptrdiff_t index, double value, pf_dtype dtype) {
    (void)dtype;
    ((double *)pixels)[index] = value;
}

/* Defines bilinear_NAME() and cubic_NAME(). A `group` of channels shares its weights. */
#define SAMPLERS(name, from, real)                                                                 \
    PF_INLINE void add_probe_##name(real sums[], const char *first, const pf_sampling *sampling,   \
                                    real s, real t, real share, int taps, int group) {             \
        for (ptrdiff_t row = 0; row < taps; row++, first += sampling->pitch) {                     \
            for (ptrdiff_t k = 0; k < taps; k++) {                                                 \
                const real weight =                                                                \
                    PF_TAP_WEIGHT(taps, k, s) * (share * PF_TAP_WEIGHT(taps, row, t));             \
                for (size_t c = 0; c < (size_t)group; c++) {                                       \
                    from tap;                                                                      \
                    memcpy(&tap, first + k * sampling->pixel_bytes + c * sizeof tap, sizeof tap);  \
                    sums[c] += weight * tap;                                                       \
                }                                                                                  \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    PF_INLINE void sample_##name(void *pixels, pf_sampling s, int count, int taps, int group) {    \
        const real share = (real)1 / (real)s.probes;                                               \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            for (ptrdiff_t first = 0; first < s.channels; first += group) {                        \
                real sums[PF_FEW_CHANNELS] = {0};                                                  \
                for (ptrdiff_t probe = 0, at = i; probe < s.probes; probe++, at += s.stride)       \
                    add_probe_##name(sums, s.patch + s.offsets[at] + first * sizeof(from), &s,     \
                                     s.x_fractions[at], s.y_fractions[at], share, taps, group);    \
                for (ptrdiff_t c = 0; c < group; c++)                                              \
                    store_##real(pixels, i *s.channels + first + c, sums[c], s.dtype);             \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    PF_INLINE void in_groups_##name(void *pixels, const pf_sampling *s, int count, int taps) {     \
        if (s->channels % 4 == 0)                                                                  \
            sample_##name(pixels, *s, count, taps, 4);                                             \
        else if (s->channels % 3 == 0)                                                             \
            sample_##name(pixels, *s, count, taps, 3);                                             \
        else                                                                                       \
            sample_##name(pixels, *s, count, taps, 1);                                             \
    }                                                                                              \
    static void bilinear_##name(void *pixels, const pf_sampling *sampling, int count) {            \
        in_groups_##name(pixels, sampling, count, 2);                                              \
    }                                                                                              \
    static void cubic_##name(void *pixels, const pf_sampling *sampling, int count) {               \
        in_groups_##name(pixels, sampling, count, 4);                                              \
    }

SAMPLERS(uint8, uint8_t, float)
SAMPLERS(uint16, uint16_t, float)
SAMPLERS(float32, float, float)
SAMPLERS(float64, double, double)

void pf_init_warp(pf_kernels *kernels) {
    pf_sample_kernel *const bilinear[] = {bilinear_uint8, bilinear_uint16, bilinear_float32,
                                          bilinear_float64};
    pf_sample_kernel *const cubic[] = {cubic_uint8, cubic_uint16, cubic_float32, cubic_float64};
    kernels->warp.spans = span_loops();
    kernels->warp.point = sample_point;
    for (int type = 0; type < PF_PATCH_TYPE_COUNT; type++) {
        for (int depth = 0; depth <= PF_FEW_CHANNELS; depth++) {
            kernels->warp.bilinear[type][depth] = bilinear[type];
            kernels->warp.cubic[type][depth] = cubic[type];
        }
    }
}
