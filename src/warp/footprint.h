/* How an output pixel samples the source. This keeps to what C, CUDA and OpenCL share, and all
 * three compile it. tests/reference/warp_reference.py is its definition in float64. */
#ifndef PF_WARP_FOOTPRINT_H
#define PF_WARP_FOOTPRINT_H

#ifdef INLINE
#define PF_FOOTPRINT_FUNCTION INLINE
#define pf_least fmin
#define pf_most fmax
#define pf_magnitude fabs
#define pf_multiply_add fma
#define pf_root quick_sqrt
#define pf_reciprocal quick_reciprocal
#define pf_log2 quick_log2
#define pf_bits_of float_bits
#define pf_float_of float_from_bits
#else
#include <math.h>

#define PF_FOOTPRINT_FUNCTION static inline __attribute__((always_inline))
#define pf_magnitude fabsf
#define pf_multiply_add(a, b, c) ((a) * (b) + (c))
#define pf_root sqrtf
#define pf_reciprocal(value) (1 / (value))

typedef union pf_float_or_bits {
    float value;
    unsigned bits;
} pf_float_or_bits;

#define pf_bits_of(number) ((pf_float_or_bits){.value = (number)}.bits)
#define pf_float_of(word) ((pf_float_or_bits){.bits = (word)}.value)

/* Both give `b` if `a` is NaN. */
PF_FOOTPRINT_FUNCTION float pf_least(float a, float b) {
    return a < b ? a : b;
}

PF_FOOTPRINT_FUNCTION float pf_most(float a, float b) {
    return a > b ? a : b;
}

/* Within 2e-7, and exact at powers of two. A call of log2f() would keep its loop scalar. This is
 * the series of 2 atanh(s) / ln 2, for a mantissa between the roots of a half and of two. */
PF_FOOTPRINT_FUNCTION float pf_log2(float value) {
    const int exponent = (int)(pf_bits_of(value) - pf_bits_of(0.70710678f)) >> 23;
    const float mantissa = pf_float_of(pf_bits_of(value) - ((unsigned)exponent << 23));
    const float s = (mantissa - 1) / (mantissa + 1), q = s * s;
    return (float)exponent +
           s * (2.88539008f + q * (0.96179669f + q * (0.57707802f + q * 0.41219858f)));
}
#endif

/* The most anisotropic probes. A footprint may be PF_PROBE_SLACK texels too long before it takes
 * another, so that a rotation whose matrix was rounded takes one. */
enum { PF_MOST_ALONG = 16, PF_MOST_ACROSS = 3 };
#define PF_PROBE_SLACK 0x1p-8f

/* How the source position (u, v) changes with the output's x and y. */
typedef struct pf_slopes {
    float ux, uy, vx, vy;
} pf_slopes;

/* A grid of `along` x `across` bilinear probes of one level, centred on the pixel's position, whose
 * mean is mixed with a `blend` of the next level. Steps are in pixels of level 0. */
typedef struct pf_footprint {
    int level, along, across;
    float blend;
    float along_u, along_v, across_u, across_v;
} pf_footprint;

/* Within this range fourth powers are finite, and the last level has been reached. */
PF_FOOTPRINT_FUNCTION float pf_tame(float slope) {
    return pf_least(pf_most(slope, -0x1p30f), 0x1p30f);
}

/* `inverse` is the map from the output to the source, and `nearness` one over its third coordinate
 * at the pixel. */
PF_FOOTPRINT_FUNCTION pf_slopes pf_slopes_at(const float *inverse, float u, float v,
                                             float nearness) {
    pf_slopes slopes;
    slopes.ux = pf_tame(pf_multiply_add(-u, inverse[6], inverse[0]) * nearness);
    slopes.uy = pf_tame(pf_multiply_add(-u, inverse[7], inverse[1]) * nearness);
    slopes.vx = pf_tame(pf_multiply_add(-v, inverse[6], inverse[3]) * nearness);
    slopes.vy = pf_tame(pf_multiply_add(-v, inverse[7], inverse[4]) * nearness);
    return slopes;
}

PF_FOOTPRINT_FUNCTION float pf_squares(float a, float b) {
    return pf_multiply_add(a, a, b * b);
}

PF_FOOTPRINT_FUNCTION float pf_texel(int level) {
    return pf_float_of((unsigned)(127 + level) << 23);
}

/* The pyramid has the levels from `first` to `last`. */
PF_FOOTPRINT_FUNCTION pf_footprint pf_trilinear_footprint(pf_slopes s, int first, int last) {
    const float longer = pf_most(pf_squares(s.ux, s.vx), pf_squares(s.uy, s.vy));
    const float detail = pf_least(pf_most(0.5f * pf_log2(longer), (float)first), (float)last);
    const pf_footprint footprint = {(int)detail, 1, 1, detail - (float)(int)detail, 0, 0, 0, 0};
    return footprint;
}

/* For a side of 1 to `most` texels, so that probes are at most a texel apart. */
PF_FOOTPRINT_FUNCTION int pf_probe_count(float texels) {
    return (int)(texels + (1 - PF_PROBE_SLACK));
}

/* The footprint is the rectangle that has the second moments of the pixel's parallelogram. Its
 * level is the finest at which the probes suffice, so it is 1.5 to 3 texels across: one texel
 * across would blur as much again as the pixel itself. */
PF_FOOTPRINT_FUNCTION pf_footprint pf_anisotropic_footprint(pf_slopes s, int first, int last) {
    const float a = pf_squares(s.ux, s.uy), c = pf_squares(s.vx, s.vy);
    const float mean = pf_most(0.5f * (a + c), 0x1p-60f), per_mean = pf_reciprocal(mean);
    const float b = (s.ux * s.vx + s.uy * s.vy) * per_mean, half_gap = 0.5f * (a - c) * per_mean;
    const float major = pf_root(mean * (1 + pf_root(pf_squares(half_gap, b))));
    const float minor = pf_magnitude(s.ux * s.vy - s.uy * s.vx) * pf_reciprocal(major);

    /* The lean lays a square along the source's rows, where rounding would else turn it. */
    const float lean = half_gap + 0x1p-9f;
    const float larger = pf_magnitude(lean) + pf_root(pf_squares(lean, b)) + 0x1p-40f;
    const float to_unit = pf_reciprocal(pf_root(pf_squares(larger, b)));
    const float u = (lean >= 0 ? larger : b) * to_unit, v = (lean >= 0 ? b : larger) * to_unit;

    const float need = pf_most(major * (1 / (PF_MOST_ALONG + PF_PROBE_SLACK)),
                               minor * (1 / (PF_MOST_ACROSS + PF_PROBE_SLACK)));
    const int enough = (int)((pf_bits_of(need) + 0x7fffff) >> 23) - 127;
    const int level = enough < first ? first : enough > last ? last : enough;
    const float texel = pf_texel(level), per_texel = pf_texel(-level);
    const float length = pf_least(pf_most(major * per_texel, 1.0f), (float)PF_MOST_ALONG);
    const float breadth = pf_least(pf_most(minor * per_texel, 1.0f), (float)PF_MOST_ACROSS);
    const int along = pf_probe_count(length), across = pf_probe_count(breadth);
    const float step = texel * (length - 1) * pf_reciprocal(pf_most((float)(along - 1), 1.0f));
    const float side = texel * (breadth - 1) * (across == 3 ? 0.5f : 1.0f);
    const pf_footprint footprint = {level,    along,    across,    0,
                                    step * u, step * v, -side * v, side * u};
    return footprint;
}

/* How far outside the source a pixel may lie and still see it, on the axis of those steps. */
PF_FOOTPRINT_FUNCTION float pf_footprint_reach(pf_footprint f, float along, float across) {
    return 0.5f * (pf_texel(f.level + (f.blend > 0)) + (float)(f.along - 1) * pf_magnitude(along) +
                   (float)(f.across - 1) * pf_magnitude(across));
}

/* The weight of Catmull-Rom's tap 0 to 3, for a position `t` past tap 1. */
#define PF_CUBIC_WEIGHT(tap, t)                                                                    \
    ((tap) == 0   ? (t) * (1 - (t)) * (0.5f * (t)-0.5f)                                            \
     : (tap) == 1 ? (1.5f * (t)-2.5f) * (t) * (t) + 1                                              \
     : (tap) == 2 ? ((2 - 1.5f * (t)) * (t) + 0.5f) * (t)                                          \
                  : (t) * (t) * (0.5f * (t)-0.5f))

/* The values of pf_border. */
enum { PF_FOLD_BACKGROUND, PF_FOLD_CLAMP, PF_FOLD_REPEAT, PF_FOLD_MIRROR };

/* The sample that stands for `index` on a side of `size`, or -1 for the background. */
PF_FOOTPRINT_FUNCTION int pf_fold(int index, int size, int border) {
    if ((unsigned)index < (unsigned)size)
        return index;
    if (border == PF_FOLD_BACKGROUND)
        return -1;
    if (border == PF_FOLD_CLAMP)
        return index < 0 ? 0 : size - 1;
    const unsigned distance = (unsigned)(index < 0 ? -1 - index : index);
    const int rest = (int)(distance % (unsigned)size);
    const int reversed =
        border == PF_FOLD_REPEAT ? index < 0 : (int)(distance / (unsigned)size % 2);
    return reversed ? size - 1 - rest : rest;
}

#endif
