/* A warp's kernels but for its samplers. As with loops.h, every instruction set compiles them. */
#ifndef PF_CPU_WARP_LOOPS_H
#define PF_CPU_WARP_LOOPS_H

#include "cpu/kernels.h"
#include "warp/footprint.h"

#include <string.h>

/* For a loop over more arrays than the compiler would check for overlaps. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

PF_INLINE void project(const pf_positions *positions, const double *m, int x, int y, int count,
                       bool is_perspective) {
    double *restrict u = positions->u, *restrict v = positions->v;
    float *restrict nearness = positions->nearness;
    const double row = y + 0.5, du = m[0], dv = m[3], dw = m[6];
    const double u0 = m[1] * row + m[2], v0 = m[4] * row + m[5], w0 = m[7] * row + m[8];
    for (int i = 0; i < count; i++) {
        const double column = (x + i) + 0.5, w = dw * column + w0;
        const double factor = !is_perspective ? 1 : w > PF_LEAST_DEPTH ? 1 / w : 0;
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
    INDEPENDENT for (int i = 0; i < count; i++) {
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

/* Leaving out the pixels that see nothing also makes them exactly the background. */
PF_INLINE void hide_under(int32_t *restrict kinds, pf_footprints f, pf_positions at,
                          const pf_projection *warp, int count, bool has_footprints) {
    const bool has_edges = warp->border == PF_BORDER_BACKGROUND;
    const double width = (double)warp->source_width, height = (double)warp->source_height;
    const float half_taps = warp->sampler == PF_SAMPLER_CUBIC ? 1.5F : 0.5F;
    for (int i = 0; i < count; i++) {
        const pf_footprint grid = pf_footprint_of_kind(f.kind[i]);
        const double across =
            has_footprints ? pf_footprint_reach(grid, f.along_u[i], f.across_u[i]) : half_taps;
        const double down =
            has_footprints ? pf_footprint_reach(grid, f.along_v[i], f.across_v[i]) : half_taps;
        const int within = (at.u[i] > -across) & (at.u[i] < width + across) & (at.v[i] > -down) &
                           (at.v[i] < height + down);
        const int32_t kind = f.kind[i];
        kinds[i] = (at.nearness[i] > 0) & (within | !has_edges) ? kind : PF_HIDDEN;
    }
}

static inline void hide(int32_t *kinds, const pf_footprints *footprints,
                        const pf_positions *positions, const pf_projection *warp, int count) {
    if (pf_has_footprints(warp))
        hide_under(kinds, *footprints, *positions, warp, count, true);
    else
        hide_under(kinds, *footprints, *positions, warp, count, false);
}

/* Twice this beyond the longest side is still an index. */
#define FARTHEST 0x1p28F

/* What repeats is the level, or under a mirror the level with its reflection before it. */
PF_INLINE double periods_before(double position, pf_place_rule rule) {
    const bool mirrors = rule.border == PF_BORDER_MIRROR;
    const double period = mirrors ? 2 * rule.size : rule.size;
    return floor(position * (1 / period) + (mirrors ? 0.5 : 0)) * period;
}

PF_INLINE void place_under(int32_t *restrict indices, float *restrict fractions, const double *at,
                           pf_place_rule rule, int count, bool repeats) {
    /* Against a constant, gcc would compare and blend in place of taking a maximum. */
    const double highest = rule.size + FARTHEST, lowest = rule.size - highest;
    for (int i = 0; i < count; i++) {
        double p = at[i] * rule.scale;
        p = (repeats ? p - periods_before(p, rule) : p) - rule.shift;
        p = p > lowest ? p : lowest;
        p = p < highest ? p : highest;
        const double whole = floor(p);
        indices[i] = (int32_t)whole;
        fractions[i] = (float)(p - whole);
    }
}

static inline void place(pf_spots spots, const double *at, const pf_place_rule *rule, int count) {
    if (rule->border == PF_BORDER_REPEAT || rule->border == PF_BORDER_MIRROR)
        place_under(spots.indices, spots.fractions, at, *rule, count, true);
    else
        place_under(spots.indices, spots.fractions, at, *rule, count, false);
}

PF_INLINE float lattice_fraction(const pf_lattice *lattice, int column, int row) {
    enum { ONE = 1 << PF_LATTICE_FRACTION_BITS };
    return (float)((lattice->fraction + lattice->rows[row] + lattice->columns[column]) &
                   (ONE - 1)) /
           ONE;
}

PF_INLINE void spread_rows(int32_t *restrict indices, float *restrict fractions, pf_lattice lattice,
                           int width, int height) {
    for (int row = 0; row < height; row++, indices += width, fractions += width) {
        for (int i = 0; i < width; i++) {
            indices[i] = pf_lattice_index(&lattice, i, row);
            fractions[i] = lattice_fraction(&lattice, i, row);
        }
    }
}

static inline void spread(pf_spots spots, const pf_lattice *lattice, int width, int height) {
    spread_rows(spots.indices, spots.fractions, *lattice, width, height);
}

static inline void stray(pf_spots spots, pf_spots centres, const float *along, const float *across,
                         float steps, float sidesteps, int count) {
    INDEPENDENT for (int i = 0; i < count; i++) {
        const float wanted = centres.fractions[i] + (steps * along[i] + sidesteps * across[i]);
        const float distance = pf_least(pf_most(wanted, -FARTHEST), FARTHEST),
                    whole = floorf(distance);
        spots.indices[i] = centres.indices[i] + (int32_t)whole;
        spots.fractions[i] = distance - whole;
    }
}

/* Every sampler is symmetric, so a mirror may reflect the spot in place of its taps. */
static inline void confine(pf_spots spots, const pf_place_rule *given, int count) {
    const pf_place_rule rule = *given;
    if (rule.border == PF_BORDER_REPEAT || rule.border == PF_BORDER_MIRROR) {
        const int32_t mirror = rule.shift > 0 ? -2 : -1;
        INDEPENDENT for (int i = 0; i < count; i++) {
            const double whole = spots.indices[i];
            const int32_t index = (int32_t)(whole - periods_before(whole + 0.5, rule));
            const float fraction = spots.fractions[i];
            spots.indices[i] = index < 0 ? mirror - index : index;
            spots.fractions[i] = index < 0 ? 1 - fraction : fraction;
        }
        return;
    }
    const int32_t lowest = -PF_CONFINED_MARGIN, highest = (int32_t)rule.size + PF_CONFINED_MARGIN;
    for (int i = 0; i < count; i++) {
        const int32_t index = spots.indices[i] > lowest ? spots.indices[i] : lowest;
        spots.indices[i] = index < highest ? index : highest;
    }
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

static inline void locate(int32_t *restrict offsets, const int32_t *x, const int32_t *y,
                          int32_t left, int32_t top, const pf_sampling *sampling, int count) {
    const int32_t pitch = sampling->pitch, pixel_bytes = sampling->pixel_bytes;
    for (int i = 0; i < count; i++)
        offsets[i] = (y[i] - top) * pitch + (x[i] - left) * pixel_bytes;
    memset(offsets + count, 0, PF_SPAN_SLACK * sizeof *offsets);
}

static inline void locate_row(int32_t *restrict offsets, float *restrict x_fractions,
                              float *restrict y_fractions, const pf_lattice lattices[2], int row,
                              const pf_sampling *sampling, int count) {
    const pf_lattice x = lattices[0], y = lattices[1];
    const int32_t pitch = sampling->pitch, pixel_bytes = sampling->pixel_bytes;
    for (int i = 0; i < count; i++) {
        offsets[i] =
            pf_lattice_index(&y, i, row) * pitch + pf_lattice_index(&x, i, row) * pixel_bytes;
        x_fractions[i] = lattice_fraction(&x, i, row);
        y_fractions[i] = lattice_fraction(&y, i, row);
    }
    memset(offsets + count, 0, PF_SPAN_SLACK * sizeof *offsets);
}

/* Defines mix_REAL(). */
#define MIXER(real)                                                                                \
    PF_INLINE void mix_channels_##real(real pixels[restrict], const real *others,                  \
                                       const float *blend, int channels, int count) {              \
        for (ptrdiff_t i = 0, at = 0; i < count; i++)                                              \
            for (int c = 0; c < channels; c++, at++)                                               \
                pixels[at] = (1 - (real)blend[i]) * pixels[at] + blend[i] * others[at];            \
    }                                                                                              \
    static inline void mix_##real(void *pixels, const void *others, const float *blend,            \
                                  int channels, int count) {                                       \
        switch (channels) {                                                                        \
        case 1: mix_channels_##real(pixels, others, blend, 1, count); break;                       \
        case 2: mix_channels_##real(pixels, others, blend, 2, count); break;                       \
        case 3: mix_channels_##real(pixels, others, blend, 3, count); break;                       \
        case 4: mix_channels_##real(pixels, others, blend, 4, count); break;                       \
        default: mix_channels_##real(pixels, others, blend, channels, count);                      \
        }                                                                                          \
    }

MIXER(float)
MIXER(double)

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

static inline pf_span_kernels span_loops(void) {
    return (pf_span_kernels){
        .project = {project_affine, project_perspective},
        .measure = {[PF_SAMPLER_ANISOTROPIC] = measure_anisotropic,
                    [PF_SAMPLER_TRILINEAR] = measure_trilinear},
        .hide = hide,
        .place = place,
        .spread = spread,
        .stray = stray,
        .confine = confine,
        .bound = bound,
        .locate = locate,
        .locate_row = locate_row,
        .mix = {mix_float, mix_double},
    };
}

#endif
