/* A warp's plain kernels. A file that is compiled for an instruction set may include this too. */
#ifndef PF_CPU_WARP_LOOPS_H
#define PF_CPU_WARP_LOOPS_H

#include "cpu/kernels.h"
#include "warp/footprint.h"

#include <string.h>

PF_INLINE void project(const pf_positions *positions, const double *m, int x, int y, int count,
                       bool is_perspective) {
    double *restrict u = positions->u, *restrict v = positions->v;
    float *restrict nearness = positions->nearness;
    const double row = y + 0.5, du = m[0], dv = m[3], dw = m[6];
    const double u0 = m[1] * row + m[2], v0 = m[4] * row + m[5], w0 = m[7] * row + m[8];
    for (int i = 0; i < count; i++) {
        const double column = (x + i) + 0.5, w = dw * column + w0;
        const double factor = !is_perspective ? 1 : w > 0x1p-60 ? 1 / w : 0;
        u[i] = (du * column + u0) * factor;
        v[i] = (dv * column + v0) * factor;
        if (is_perspective)
            nearness[i] = (float)factor;
    }
}

PF_INLINE void measure(const pf_footprints *footprints, const pf_positions *positions,
                       const pf_projection *warp, int count, bool is_trilinear) {
    const pf_footprints out = *footprints;
    const pf_positions at = *positions;
    const int first = warp->first_level, last = warp->last_level;
    float inverse[9];
    for (int i = 0; i < 9; i++)
        inverse[i] = (float)warp->inverse[i];
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (int i = 0; i < count; i++) {
        const pf_slopes slopes =
            pf_slopes_at(inverse, (float)at.u[i], (float)at.v[i], at.nearness[i]);
        const pf_footprint f = is_trilinear ? pf_trilinear_footprint(slopes, first, last)
                                            : pf_anisotropic_footprint(slopes, first, last);
        out.kind[i] = PF_FOOTPRINT_KIND(f.level, f.along, f.across, f.blend > 0);
        out.blend[i] = f.blend;
        out.along_u[i] = f.along_u;
        out.along_v[i] = f.along_v;
        out.across_u[i] = f.across_u;
        out.across_v[i] = f.across_v;
    }
}

static inline void stray(double *restrict out, const double *at, const float *along,
                         const float *across, float steps, float sidesteps, int count) {
    for (int i = 0; i < count; i++)
        out[i] = at[i] + (steps * along[i] + sidesteps * across[i]);
}

/* Every sampler is symmetric, so a mirror may reflect the position in place of the taps. */
PF_INLINE void place_under(int32_t *restrict indices, float *restrict fractions, const double *at,
                           pf_place_rule rule, int count, pf_border border) {
    const double period = border == PF_BORDER_MIRROR ? 2 * rule.size : rule.size;
    const double lowest = -PF_PLACE_MARGIN, highest = rule.size + PF_PLACE_MARGIN;
    const double per_period = 1 / period;
    for (int i = 0; i < count; i++) {
        double p = at[i] * rule.scale;
        if (border == PF_BORDER_REPEAT || border == PF_BORDER_MIRROR)
            p -= floor(p * per_period) * period;
        if (border == PF_BORDER_MIRROR)
            p = rule.size - fabs(p - rule.size);
        p -= rule.shift;
        p = p > lowest ? p : lowest;
        p = p < highest ? p : highest;
        /* Truncation rounds a positive number down. */
        const int32_t index = (int32_t)(p - lowest) - PF_PLACE_MARGIN;
        const float fraction = (float)(p - index);
        indices[i] = index;
        fractions[i] = fraction > 0 ? fraction : 0;
    }
}

static inline void place(int32_t *indices, float *fractions, const double *at,
                         const pf_place_rule *rule, int count) {
    if (rule->border == PF_BORDER_REPEAT)
        place_under(indices, fractions, at, *rule, count, PF_BORDER_REPEAT);
    else if (rule->border == PF_BORDER_MIRROR)
        place_under(indices, fractions, at, *rule, count, PF_BORDER_MIRROR);
    else
        place_under(indices, fractions, at, *rule, count, PF_BORDER_CLAMP);
}

static inline void bound(int32_t range[2], const int32_t *indices, int count) {
    int32_t least = range[0], greatest = range[1];
    for (int i = 0; i < count; i++) {
        least = indices[i] < least ? indices[i] : least;
        greatest = indices[i] > greatest ? indices[i] : greatest;
    }
    range[0] = least;
    range[1] = greatest;
}

PF_INLINE const char *tap_address(const pf_patch *patch, int32_t x, int32_t y) {
    return patch->data + ((y - patch->top) * patch->pitch + (x - patch->left) * patch->pixel_bytes);
}

PF_INLINE void copy_pixels(char *pixels, pf_patch patch, pf_spots spots, int count, size_t size) {
    for (int i = 0; i < count; i++, pixels += size)
        memcpy(pixels, tap_address(&patch, spots.x[i], spots.y[i]), size);
}

static inline void sample_point(void *pixels, const pf_patch *patch, const pf_spots *spots,
                                int count) {
    switch (patch->pixel_bytes) {
    case 1: copy_pixels(pixels, *patch, *spots, count, 1); break;
    case 2: copy_pixels(pixels, *patch, *spots, count, 2); break;
    case 3: copy_pixels(pixels, *patch, *spots, count, 3); break;
    case 4: copy_pixels(pixels, *patch, *spots, count, 4); break;
    case 8: copy_pixels(pixels, *patch, *spots, count, 8); break;
    default: copy_pixels(pixels, *patch, *spots, count, (size_t)patch->pixel_bytes);
    }
}

/* Adding 2^23 rounds to an integer, ties to even, and leaves that in the low bits. */
PF_INLINE uint8_t nearest_byte(float value) {
    return (uint8_t)pf_bits_of(pf_least(pf_most(value, 0), 255) + 0x1p23F);
}

#define TAP_WEIGHT(taps, tap, t) ((taps) == 4 ? PF_CUBIC_WEIGHT(tap, t) : (tap) ? (t) : 1 - (t))

/* Defines bilinear_NAME() and cubic_NAME(). Their loops unroll for up to four channels. */
#define SAMPLERS(name, from, real, to, finish)                                                     \
    PF_INLINE void sample_##name(void *out, pf_patch patch, pf_spots spots, int count, int taps,   \
                                 int channels) {                                                   \
        const int before = taps / 2 - 1;                                                           \
        for (ptrdiff_t i = 0; i < count; i++) {                                                    \
            const char *first = tap_address(&patch, spots.x[i] - before, spots.y[i] - before);     \
            const real s = spots.x_fraction[i], t = spots.y_fraction[i];                           \
            real across[4], down[4];                                                               \
            for (int k = 0; k < taps; k++) {                                                       \
                across[k] = TAP_WEIGHT(taps, k, s);                                                \
                down[k] = TAP_WEIGHT(taps, k, t);                                                  \
            }                                                                                      \
            for (ptrdiff_t c = 0; c < channels; c++) {                                             \
                real sum = 0;                                                                      \
                for (ptrdiff_t row = 0; row < taps; row++) {                                       \
                    real line = 0;                                                                 \
                    for (ptrdiff_t k = 0; k < taps; k++) {                                         \
                        from tap;                                                                  \
                        memcpy(&tap, first + row * patch.pitch + (k * channels + c) * sizeof tap,  \
                               sizeof tap);                                                        \
                        line = k ? line + across[k] * tap : across[k] * tap;                       \
                    }                                                                              \
                    sum = row ? sum + down[row] * line : down[row] * line;                         \
                }                                                                                  \
                ((to *)out)[i * channels + c] = finish(sum);                                       \
            }                                                                                      \
        }                                                                                          \
    }                                                                                              \
    PF_INLINE void by_channels_##name(void *out, const pf_patch *patch, const pf_spots *spots,     \
                                      int count, int taps) {                                       \
        switch (patch->channels) {                                                                 \
        case 1: sample_##name(out, *patch, *spots, count, taps, 1); break;                         \
        case 3: sample_##name(out, *patch, *spots, count, taps, 3); break;                         \
        case 4: sample_##name(out, *patch, *spots, count, taps, 4); break;                         \
        default: sample_##name(out, *patch, *spots, count, taps, patch->channels);                 \
        }                                                                                          \
    }                                                                                              \
    static inline void bilinear_##name(void *out, const pf_patch *patch, const pf_spots *spots,    \
                                       int count) {                                                \
        by_channels_##name(out, patch, spots, count, 2);                                           \
    }                                                                                              \
    static inline void cubic_##name(void *out, const pf_patch *patch, const pf_spots *spots,       \
                                    int count) {                                                   \
        by_channels_##name(out, patch, spots, count, 4);                                           \
    }

SAMPLERS(bytes, uint8_t, float, uint8_t, nearest_byte)
SAMPLERS(unrounded, uint8_t, float, float, )
SAMPLERS(float32, float, float, float, )
SAMPLERS(float64, double, double, double, )

/* Defines average_REAL() and mix_REAL(). */
#define COMBINERS(real)                                                                            \
    static inline void average_##real(void *restrict values, const void *rows, int probes,         \
                                      int count) {                                                 \
        const real share = (real)1 / (real)probes;                                                 \
        for (ptrdiff_t i = 0; i < count; i++)                                                      \
            ((real *)values)[i] = share * ((const real *)rows)[i];                                 \
        for (ptrdiff_t probe = 1; probe < probes; probe++)                                         \
            for (ptrdiff_t i = 0; i < count; i++)                                                  \
                ((real *)values)[i] += share * ((const real *)rows)[probe * count + i];            \
    }                                                                                              \
    static inline void mix_##real(void *restrict pixels, const void *others, const float *blend,   \
                                  int channels, int count) {                                       \
        for (ptrdiff_t i = 0, at = 0; i < count; i++)                                              \
            for (int c = 0; c < channels; c++, at++)                                               \
                ((real *)pixels)[at] = (1 - (real)blend[i]) * ((real *)pixels)[at] +               \
                                       blend[i] * ((const real *)others)[at];                      \
    }

COMBINERS(float)
COMBINERS(double)

static inline void project_affine(const pf_positions *positions, const double *inverse, int x,
                                  int y, int count) {
    project(positions, inverse, x, y, count, false);
}

static inline void project_perspective(const pf_positions *positions, const double *inverse, int x,
                                       int y, int count) {
    project(positions, inverse, x, y, count, true);
}

static inline void measure_anisotropic(const pf_footprints *footprints,
                                       const pf_positions *positions, const pf_projection *warp,
                                       int count) {
    measure(footprints, positions, warp, count, false);
}

static inline void measure_trilinear(const pf_footprints *footprints, const pf_positions *positions,
                                     const pf_projection *warp, int count) {
    measure(footprints, positions, warp, count, true);
}

static inline pf_warp_kernels warp_loops(void) {
    return (pf_warp_kernels){
        .project = {project_affine, project_perspective},
        .measure = {[PF_SAMPLER_ANISOTROPIC] = measure_anisotropic,
                    [PF_SAMPLER_TRILINEAR] = measure_trilinear},
        .stray = stray,
        .place = place,
        .bound = bound,
        .point = sample_point,
        .bilinear = {bilinear_bytes, bilinear_unrounded, bilinear_float32, bilinear_float64},
        .cubic = {cubic_bytes, cubic_unrounded, cubic_float32, cubic_float64},
        .average = {average_float, average_double},
        .mix = {mix_float, mix_double},
    };
}

#endif
