#include "warp/options.h"

#include "core/status.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const char *const sampler_names[] = {[PF_SAMPLER_ANISOTROPIC] = "anisotropic",
                                            [PF_SAMPLER_TRILINEAR] = "trilinear",
                                            [PF_SAMPLER_POINT] = "point",
                                            [PF_SAMPLER_BILINEAR] = "bilinear",
                                            [PF_SAMPLER_CUBIC] = "cubic"};

static const char *const border_names[] = {[PF_BORDER_BACKGROUND] = "background",
                                           [PF_BORDER_CLAMP] = "clamp",
                                           [PF_BORDER_REPEAT] = "repeat",
                                           [PF_BORDER_MIRROR] = "mirror"};

const char *pf_sampler_name(pf_sampler sampler) {
    return (unsigned)sampler < PF_COUNT(sampler_names) ? sampler_names[sampler] : NULL;
}

const char *pf_border_name(pf_border border) {
    return (unsigned)border < PF_COUNT(border_names) ? border_names[border] : NULL;
}

static int find_name(const char *name, const char *const *names, int count) {
    while (count-- > 0 && strcmp(name, names[count]) != 0) {
    }
    return count;
}

pf_status pf_sampler_parse(const char *name, pf_sampler *sampler, pf_error *error) {
    if (!name || !sampler)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the sampler or its name is NULL");
    const int found = find_name(name, sampler_names, PF_COUNT(sampler_names));
    if (found < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "unknown sampler '%s'; choose point, bilinear, cubic, trilinear or "
                       "anisotropic",
                       name);
    *sampler = (pf_sampler)found;
    return PF_OK;
}

pf_status pf_border_parse(const char *name, pf_border *border, pf_error *error) {
    if (!name || !border)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the border or its name is NULL");
    const int found = find_name(name, border_names, PF_COUNT(border_names));
    if (found < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "unknown border '%s'; choose background, clamp, repeat or mirror", name);
    *border = (pf_border)found;
    return PF_OK;
}

pf_status pf_read_warp_options(pf_warp_options *options, const pf_warp_options *given,
                               pf_error *error) {
    const size_t first_size = offsetof(pf_warp_options, out_nodata) + sizeof(double *);
    PF_TRY(pf_read_options(options, sizeof *options, first_size, given, error));
    if (!pf_sampler_name(options->sampler))
        return pf_fail(error, PF_ERROR_ARGUMENT, "unknown sampler %d", (int)options->sampler);
    if (!pf_border_name(options->border))
        return pf_fail(error, PF_ERROR_ARGUMENT, "unknown border %d", (int)options->border);
    if ((options->matrix != NULL) + (options->corners != NULL) + (options->rotate != 0) > 1)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "give just one of a matrix, a rotation and corners");
    if (options->matrix && options->matrix_count != 6 && options->matrix_count != 9)
        return pf_fail(error, PF_ERROR_ARGUMENT, "a matrix has 6 or 9 numbers, not %d",
                       options->matrix_count);
    if ((!options->matrix && options->matrix_count) ||
        (!options->background && options->background_count))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the matrix or background has a count, but is NULL");
    if (!isfinite(options->rotate))
        return pf_fail(error, PF_ERROR_ARGUMENT, "the rotation is %g; it must be finite",
                       options->rotate);
    return PF_OK;
}

/* Exact at the quarter turns. */
static void turn(double degrees, double *cosine, double *sine) {
    const double within = fmod(degrees, 360), quarters = rint(within / 90);
    const double angle = (within - 90 * quarters) * (M_PI / 180);
    const double cycle[] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
    const unsigned quarter = (unsigned)(quarters + 4);
    *cosine = cycle[quarter % 4] + 0.0;
    *sine = cycle[(quarter + 3) % 4] + 0.0;
}

static void rotation(double degrees, const double source[2], double size[2], double *m) {
    double c, s;
    turn(degrees, &c, &s);
    for (int i = 0; i < 2; i++)
        if (size[i] == 0) /* a sliver of rounding error takes no pixel */
            size[i] = ceil(fabs(c) * source[i] + fabs(s) * source[!i] - 1e-6);
    const double rows[] = {c, 0 - s, (size[0] - c * source[0] + s * source[1]) / 2,
                           s, c,     (size[1] - s * source[0] - c * source[1]) / 2};
    memcpy(m, rows, sizeof rows);
    if (c == 0 || s == 0) { /* else a crop or pad by an odd count blends every pixel */
        m[2] = floor(m[2]);
        m[5] = floor(m[5]);
    }
}

/* Twice the signed area of the triangle at a corner. */
static double bend(const double (*p)[2], int corner) {
    const double *at = p[corner], *next = p[(corner + 1) % 4], *last = p[(corner + 3) % 4];
    return (next[0] - at[0]) * (last[1] - at[1]) - (next[1] - at[1]) * (last[0] - at[0]);
}

static double edge(const double (*p)[2], int from, int to) {
    return hypot(p[to][0] - p[from][0], p[to][1] - p[from][1]);
}

/* The line through two corners, as a row that is 0 on it. */
static void line(const double (*p)[2], int from, int to, double factor, double row[3]) {
    row[0] = factor * (p[from][1] - p[to][1]);
    row[1] = factor * (p[to][0] - p[from][0]);
    row[2] = -(row[0] * p[from][0] + row[1] * p[from][1]);
}

/* Output x is 0 on the left edge and the width on the right one, so x / width is left / (left +
 * right) for the lines through those, weighted so that the same sum serves y. */
static pf_status rectification(const double (*p)[2], double size[2], double *m, pf_error *error) {
    double bends[4];
    for (int i = 0; i < 4; i++) {
        bends[i] = bend(p, i);
        if (!isfinite(bends[i]))
            return pf_fail(error, PF_ERROR_ARGUMENT, "the corners must be finite");
        if (bends[i] == 0 || (bends[i] > 0) != (bends[0] > 0))
            return pf_fail(error, PF_ERROR_ARGUMENT,
                           "the corners must make a convex quadrilateral, in the order top left, "
                           "top right, bottom right, bottom left");
    }
    const double edges[] = {fmax(edge(p, 0, 1), edge(p, 3, 2)), fmax(edge(p, 0, 3), edge(p, 1, 2))};
    const double scale = size[0] > 0 ? size[0] / edges[0] : size[1] > 0 ? size[1] / edges[1] : 1;
    for (int i = 0; i < 2; i++)
        size[i] = size[i] > 0 ? size[i] : fmax(floor(edges[i] * scale + 0.5), 1);
    double right[3];
    line(p, 3, 0, bends[1] / bends[0] * (bends[2] / bends[0]), m);
    line(p, 0, 1, bends[2] / bends[0] * (bends[3] / bends[0]), m + 3);
    line(p, 1, 2, bends[3] / bends[0], right);
    for (int i = 0; i < 3; i++) {
        m[6 + i] = m[i] + right[i];
        m[i] *= size[0];
        m[3 + i] *= size[1];
    }
    return PF_OK;
}

pf_status pf_warp_geometry(const pf_warp_options *options, const int64_t source[2], int64_t size[2],
                           double matrix[9], pf_error *error) {
    const double from[] = {(double)source[0], (double)source[1]};
    double to[] = {(double)options->width, (double)options->height};
    memcpy(matrix, (const double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, 9 * sizeof *matrix);
    if (options->matrix)
        memcpy(matrix, options->matrix, (size_t)options->matrix_count * sizeof *matrix);
    else if (options->corners)
        PF_TRY(rectification((const double(*)[2])options->corners, to, matrix, error));
    else
        rotation(options->rotate, from, to, matrix);
    for (int i = 0; i < 2; i++) {
        to[i] = to[i] > 0 ? to[i] : from[i];
        if (fmax(from[i], to[i]) > (double)PF_MAX_SIDE)
            return pf_fail(error, PF_ERROR_LIMIT,
                           "the warp has a side of %.17g pixels; the limit is %" PRId64,
                           fmax(from[i], to[i]), PF_MAX_SIDE);
        size[i] = (int64_t)to[i];
    }
    return PF_OK;
}
