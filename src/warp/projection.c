#include "warp/projection.h"

#include "core/status.h"
#include "warp/footprint.h"

#include <string.h>

_Static_assert((int)PF_FOLD_CLAMP == PF_BORDER_CLAMP && (int)PF_FOLD_REPEAT == PF_BORDER_REPEAT &&
                   (int)PF_FOLD_MIRROR == PF_BORDER_MIRROR,
               "pf_fold() takes a pf_border");

/* A determinant this far below its terms is their rounding error. */
#define LEAST_DETERMINANT 1e-14
/* Of the inverse. Kernels' floats have room for its products with coordinates. */
#define LARGEST_ENTRY 0x1p50
/* A map that stays within so many pixels of an exact one is taken for that. */
#define NEGLIGIBLE 1e-9

/* A position in the source, times its third coordinate. */
typedef struct point {
    double u, v, w;
} point;

static point project(const double *m, double x, double y) {
    return (point){m[0] * x + m[1] * y + m[2], m[3] * x + m[4] * y + m[5],
                   m[6] * x + m[7] * y + m[8]};
}

/* In order around the rectangle. `inset` is a half for the centres of its pixels. */
static void project_corners(const double *m, pf_box box, double inset, point corners[4]) {
    for (int i = 0; i < 4; i++)
        corners[i] = project(m, i % 3 ? (double)box.right - inset : (double)box.left + inset,
                             i / 2 ? (double)box.bottom - inset : (double)box.top + inset);
}

static pf_box whole_output(const pf_projection *warp) {
    return (pf_box){0, warp->width, 0, warp->height};
}

static point between(point a, point b, double share) {
    return (point){a.u + (b.u - a.u) * share, a.v + (b.v - a.v) * share, a.w + (b.w - a.w) * share};
}

/* Whether any of the output comes from within the source, with that sign of third coordinate. */
static bool lands(const pf_projection *warp, double sign) {
    const point edges[] = {{1, 0, 0},
                           {0, 1, 0},
                           {-1, 0, (double)warp->source_width},
                           {0, -1, (double)warp->source_height}};
    point polygon[4 << PF_COUNT(edges)], kept[PF_COUNT(polygon)];
    size_t count = 4;
    project_corners(warp->inverse, whole_output(warp), 0, polygon);
    for (const point *edge = edges; edge < edges + PF_COUNT(edges); edge++) {
        size_t next = 0;
        for (size_t i = 0; i < count; i++) {
            const point a = polygon[i], b = polygon[(i + 1) % count];
            const double p = sign * (a.u * edge->u + a.v * edge->v + a.w * edge->w);
            const double q = sign * (b.u * edge->u + b.v * edge->v + b.w * edge->w);
            if (p > 0)
                kept[next++] = a;
            if ((p > 0) != (q > 0))
                kept[next++] = between(a, b, p / (p - q));
        }
        count = next;
        memcpy(polygon, kept, count * sizeof *kept);
    }
    return count > 0;
}

/* The inverse times the determinant, which it returns; 0 if that is lost in rounding. */
static double adjugate(const double *m, double *result) {
    double determinant = 0, terms = 0;
    for (int i = 0; i < 9; i++) {
        const int row = i % 3, column = i / 3;
        const int r1 = (row + 1) % 3 * 3, r2 = (row + 2) % 3 * 3;
        const int c1 = (column + 1) % 3, c2 = (column + 2) % 3;
        const double plus = m[r1 + c1] * m[r2 + c2], minus = m[r1 + c2] * m[r2 + c1];
        result[i] = plus - minus;
        determinant += row == 0 ? m[column] * result[i] : 0;
        terms += row == 0 ? fabs(m[column]) * (fabs(plus) + fabs(minus)) : 0;
    }
    return fabs(determinant) > LEAST_DETERMINANT * terms ? determinant : 0;
}

static void divide(double *m, double divisor) {
    for (int i = 0; i < 9; i++)
        m[i] /= divisor;
}

static double largest_entry(const double *m) {
    double largest = 0;
    for (int i = 0; i < 9; i++)
        largest = fmax(largest, fabs(m[i]));
    return largest;
}

/* A power of two above the magnitude; dividing by it rounds nothing. */
static double power_above(double magnitude) {
    int exponent;
    (void)frexp(magnitude, &exponent);
    return ldexp(1, exponent < 1023 ? exponent : 1023);
}

/* Gives a perspective inverse its sign and its scale. */
static void face_forwards(pf_projection *warp, const double *matrix, double determinant) {
    const double centre =
        project(matrix, (double)warp->source_width / 2, (double)warp->source_height / 2).w;
    const double side = centre != 0 ? centre : matrix[7] != 0 ? matrix[7] : matrix[6];
    double sign = (side > 0) == (determinant > 0) ? 1 : -1;
    if (!lands(warp, sign) && lands(warp, -sign))
        sign = -sign;
    point corners[4];
    project_corners(warp->inverse, whole_output(warp), 0, corners);
    double largest = 0;
    for (int i = 0; i < 4; i++)
        largest = fmax(largest, fabs(corners[i].w));
    divide(warp->inverse, sign * power_above(largest));
}

pf_status pf_projection_invert(pf_projection *warp, const double matrix[9], pf_error *error) {
    double scaled[9];
    for (int i = 0; i < 9; i++)
        if (!isfinite(scaled[i] = matrix[i]))
            return pf_fail(error, PF_ERROR_ARGUMENT,
                           "the matrix is not finite: its number %d is %g", i + 1, matrix[i]);
    divide(scaled, power_above(largest_entry(scaled)));
    const double determinant = adjugate(scaled, warp->inverse);
    if (determinant == 0)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the matrix is singular: it takes the image to a line or a point");
    if (pf_is_affine(warp))
        divide(warp->inverse, warp->inverse[8]);
    else
        face_forwards(warp, scaled, determinant);
    if (!(largest_entry(warp->inverse) <= LARGEST_ENTRY))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the matrix is all but singular: it shrinks or moves the image by more than "
                       "%g",
                       LARGEST_ENTRY);
    return PF_OK;
}

static bool snap_to_whole_pixels(pf_projection *warp) {
    const double extents[] = {(double)warp->width, (double)warp->height, 1};
    double whole[6], drift = 0;
    for (int i = 0; i < 6; i++) {
        whole[i] = rint(warp->inverse[i]);
        drift += fabs(warp->inverse[i] - whole[i]) * extents[i % 3];
    }
    if (!pf_is_affine(warp) || drift > NEGLIGIBLE * (1 + 1e-5 * (extents[0] + extents[1])) ||
        fabs(whole[0]) + fabs(whole[1]) != 1 || fabs(whole[3]) + fabs(whole[4]) != 1 ||
        fabs(whole[0]) + fabs(whole[3]) != 1)
        return false;
    memcpy(warp->inverse, whole, sizeof whole);
    return true;
}

/* The texel, in pixels of level 0, that a pixel with those slopes asks for. `longest` is the most
 * that it is stretched in any direction. */
static double wanted_texel(pf_sampler sampler, const double s[4], double *longest) {
    const double a = s[0] * s[0] + s[1] * s[1], c = s[2] * s[2] + s[3] * s[3];
    *longest = sqrt((a + c) / 2 + hypot((a - c) / 2, s[0] * s[2] + s[1] * s[3]));
    if (sampler == PF_SAMPLER_TRILINEAR)
        return fmax(hypot(s[0], s[2]), hypot(s[1], s[3]));
    const double shortest = fabs(s[0] * s[3] - s[1] * s[2]) / *longest;
    return fmax(*longest / (PF_MOST_ALONG + PF_PROBE_SLACK),
                shortest / (PF_MOST_ACROSS + PF_PROBE_SLACK));
}

/* Bounds wanted_texel() and its `longest` over a box. Slopes times the third coordinate are
 * linear in the source position, and the area that a pixel covers falls with its cube. */
static void bound_texels(const pf_projection *warp, pf_box box, double texels[2], double *longest) {
    const double *m = warp->inverse;
    if (pf_is_affine(warp)) {
        texels[0] = texels[1] =
            wanted_texel(warp->sampler, (const double[]){m[0], m[1], m[3], m[4]}, longest);
        return;
    }
    point corners[4];
    project_corners(m, box, 0.5, corners);
    double least_w = INFINITY, most_w = 0, stretch = 0, texel = 0, unused[9];
    for (const point *at = corners; at < corners + 4; at++) {
        const double u = at->u / at->w, v = at->v / at->w;
        const double slopes[] = {m[0] - u * m[6], m[1] - u * m[7], m[3] - v * m[6],
                                 m[4] - v * m[7]};
        texel = fmax(texel, wanted_texel(warp->sampler, slopes, longest));
        stretch = fmax(stretch, *longest);
        least_w = fmin(least_w, at->w);
        most_w = fmax(most_w, at->w);
    }
    const double area = fabs(adjugate(m, unused));
    texels[0] = most_w > 0 ? sqrt(area / pow(most_w, 3)) : 0;
    texels[1] = least_w > 0 ? texel / least_w : INFINITY;
    *longest = least_w > 0 ? stretch / least_w : INFINITY;
    if (warp->sampler == PF_SAMPLER_TRILINEAR)
        return;
    texels[0] /= sqrt((double)(PF_MOST_ALONG + PF_PROBE_SLACK) * (PF_MOST_ACROSS + PF_PROBE_SLACK));
    if (least_w > 0)
        texels[1] = fmax(*longest / (PF_MOST_ALONG + PF_PROBE_SLACK),
                         sqrt(area / pow(least_w, 3)) / (PF_MOST_ACROSS + PF_PROBE_SLACK));
}

bool pf_projection_enlarges(const pf_projection *warp, pf_box part) {
    double texels[2], longest;
    bound_texels(warp, part, texels, &longest);
    return longest <= 1 - PF_PROBE_SLACK;
}

bool pf_projection_simplify(pf_projection *warp) {
    const bool is_exact = snap_to_whole_pixels(warp);
    if (is_exact)
        warp->sampler = PF_SAMPLER_POINT;
    if (!pf_has_footprints(warp))
        return is_exact;
    double texels[2], longest;
    bound_texels(warp, whole_output(warp), texels, &longest);
    const bool blends = warp->sampler == PF_SAMPLER_TRILINEAR;
    if (blends ? texels[1] <= 1 + NEGLIGIBLE : longest <= 1 + PF_PROBE_SLACK) {
        warp->sampler = PF_SAMPLER_BILINEAR;
        return false;
    }
    const double top = ceil(log2((double)pf_max(warp->source_width, warp->source_height)));
    const double first = blends ? floor(log2(texels[0]) + NEGLIGIBLE) : ceil(log2(texels[0]));
    warp->first_level = (int32_t)fmin(fmax(first, 0), top);
    warp->last_level =
        (int32_t)fmin(fmax(ceil(log2(texels[1]) - NEGLIGIBLE), warp->first_level), top);
    return false;
}

/* Widens the ranges of u and v to a point in front, or to one at infinity on the horizon. */
static void include(double ranges[2][2], point at) {
    const double position[] = {at.u / at.w, at.v / at.w};
    for (int i = 0; i < 2; i++) {
        ranges[i][0] = fmin(ranges[i][0], isnan(position[i]) ? -INFINITY : position[i]);
        ranges[i][1] = fmax(ranges[i][1], isnan(position[i]) ? INFINITY : position[i]);
    }
}

/* The samples that stand for the positions from `low` to `high` on a side. */
static void fold_range(double low, double high, int64_t side, pf_border border, int64_t *start,
                       int64_t *stop) {
    const double size = (double)side;
    if (border == PF_BORDER_REPEAT || border == PF_BORDER_MIRROR) {
        const double copy = floor(low / size), from = low - copy * size, to = high - copy * size;
        const bool crosses = !(to < size), folds = border == PF_BORDER_MIRROR && to < 2 * size;
        low = !crosses ? from : folds ? fmin(from, 2 * size - to) : 0;
        high = crosses ? size : to;
        if (border == PF_BORDER_MIRROR && (folds || !crosses) && fmod(copy, 2) != 0) {
            const double reflected = size - high;
            high = size - low;
            low = reflected;
        }
    }
    *start = (int64_t)fmin(fmax(low, 0), size - 1);
    *stop = (int64_t)fmin(fmax(high, 0), size - 1) + 1;
}

pf_box pf_projection_needs(const pf_projection *warp, int level, pf_box part, bool *is_seen) {
    point corners[4];
    project_corners(warp->inverse, part, pf_is_affine(warp) ? 0.5 : 0.499, corners);
    double ranges[2][2] = {{INFINITY, -INFINITY}, {INFINITY, -INFINITY}};
    for (int i = 0; i < 4; i++) {
        const point a = corners[i], b = corners[(i + 1) % 4];
        if (a.w > 0)
            include(ranges, a);
        if ((a.w > 0) != (b.w > 0)) {
            const point crossing = between(a, b, a.w / (a.w - b.w));
            include(ranges, (point){crossing.u, crossing.v, 0});
        }
    }
    bool seen = ranges[0][0] <= ranges[0][1];
    int64_t spans[2][2] = {{0, 1}, {0, 1}};
    const int64_t sides[] = {warp->source_width, warp->source_height};
    for (int i = 0; i < 2 && ranges[i][0] <= ranges[i][1]; i++) {
        const int64_t side = pf_level_side(sides[i], level);
        const double scale = (double)side / (double)sides[i];
        const double probes =
            warp->sampler == PF_SAMPLER_ANISOTROPIC ? ldexp(scale, level) * PF_MOST_ALONG / 2 : 0;
        /* The taps, and more than any error of position. */
        const double margin = probes + pf_sampler_taps(warp->sampler) / 2.0 - 0.25;
        const double low = ranges[i][0] * scale - margin, high = ranges[i][1] * scale + margin;
        fold_range(low, high, side, warp->border, &spans[i][0], &spans[i][1]);
        seen &= warp->border != PF_BORDER_BACKGROUND || (high > 0 && low < (double)side);
    }
    if (is_seen)
        *is_seen = seen;
    return (pf_box){spans[0][0], spans[0][1], spans[1][0], spans[1][1]};
}

double pf_projection_probes(const pf_projection *warp) {
    if (warp->sampler != PF_SAMPLER_ANISOTROPIC)
        return warp->last_level > warp->first_level ? 2 : 1;
    float inverse[9];
    for (int i = 0; i < 9; i++)
        inverse[i] = (float)warp->inverse[i];
    point quarters[4];
    const pf_box middle = {warp->width / 4, warp->width - warp->width / 4, warp->height / 4,
                           warp->height - warp->height / 4};
    project_corners(warp->inverse, middle, 0, quarters);
    double probes = 0;
    for (const point *at = quarters; at < quarters + 4; at++) {
        const double nearness = 1 / fmax(at->w, 0x1p-30);
        const pf_slopes slopes = pf_slopes_at(inverse, (float)(at->u * nearness),
                                              (float)(at->v * nearness), (float)nearness);
        const pf_footprint f =
            pf_anisotropic_footprint(slopes, warp->first_level, warp->last_level);
        probes += at->w > 0 ? f.along * f.across : 1;
    }
    return probes / 4;
}
