#include "io/georeference.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/status.h"
#include "io/file.h"

/* Grids that differ by less than this part of a pixel differ only in how they were rounded. */
#define GRID_TOLERANCE 1e-3

void pf_geo_free(pf_geo *geo) {
    if (!geo)
        return;
    free((void *)geo->place.points);
    free(geo->keys);
    free(geo->key_doubles);
    free(geo->key_text);
    free(geo);
}

static const uint16_t *find_key(const pf_geo *geo, int id) {
    for (size_t i = PF_KEY_SHORTS; i + PF_KEY_SHORTS <= geo->key_shorts; i += PF_KEY_SHORTS)
        if (geo->keys[i] == id)
            return &geo->keys[i];
    return NULL;
}

int pf_geo_key(const pf_geo *geo, int id) {
    const uint16_t *key = find_key(geo, id);
    return key && key[1] == 0 ? key[3] : 0;
}

bool pf_geo_moves_rpc(const double map[6]) {
    return (map[2] == 0 && map[4] == 0) || (map[1] == 0 && map[5] == 0);
}

/* The polynomials give a row and a column, each as offset + scale * ratio, counted from the centre
 * of the first pixel. So a move changes only those four numbers, and which ratio is which. */
static void move_rpc(double *rpc, const double map[6]) {
    enum { OFFSETS = 2, SCALES = 7, RATIOS = 12, RATIO_NUMBERS = 40 };
    const bool turned = map[1] == 0;
    double old[PF_RPC_NUMBERS];
    memcpy(old, rpc, sizeof old);
    for (int from = 0; from < 2; from++) {
        const double *terms = from == 0 ? map + 3 : map, step = terms[1] + terms[2];
        const int to = from != turned;
        rpc[OFFSETS + to] = (old[OFFSETS + from] + 0.5 - terms[0]) / step - 0.5;
        rpc[SCALES + to] = old[SCALES + from] / step;
        memcpy(&rpc[RATIOS + to * RATIO_NUMBERS], &old[RATIOS + from * RATIO_NUMBERS],
               RATIO_NUMBERS * sizeof *rpc);
    }
}

void pf_geo_move(pf_geo *geo, const double map[6], pf_control_point *points) {
    pf_georeference *place = &geo->place;
    for (double *t = place->transform; t < place->transform + 6; t += 3) {
        const double per_column = t[1], per_row = t[2];
        t[0] += per_column * map[0] + per_row * map[3];
        t[1] = per_column * map[1] + per_row * map[4];
        t[2] = per_column * map[2] + per_row * map[5];
    }
    const double determinant = map[1] * map[5] - map[2] * map[4];
    for (size_t i = 0; i < place->point_count; i++) {
        const double column = place->points[i].column - map[0], row = place->points[i].row - map[3];
        points[i] = place->points[i];
        points[i].column = (map[5] * column - map[2] * row) / determinant;
        points[i].row = (map[1] * row - map[4] * column) / determinant;
    }
    place->points = points;
    place->has_rpc &= pf_geo_moves_rpc(map);
    if (place->has_rpc)
        move_rpc(geo->rpc, map);
}

void pf_geo_orient(pf_geo *geo, int orientation, double width, double height) {
    const double maps[8][6] = {
        {0, 1, 0, 0, 0, 1},
        {width, -1, 0, 0, 0, 1},
        {width, -1, 0, height, 0, -1},
        {0, 1, 0, height, 0, -1},
        {0, 0, 1, 0, 1, 0},
        {0, 0, 1, height, -1, 0},
        {width, 0, -1, height, -1, 0},
        {width, 0, -1, 0, 1, 0},
    };
    if (orientation != 1)
        pf_geo_move(geo, maps[orientation - 1], (pf_control_point *)geo->place.points);
}

static bool are_close(double a, double b) {
    return fabs(a - b) <= 1e-9 * fmax(fabs(a), 1);
}

static const double *key_number(const pf_geo *geo, const uint16_t *key) {
    return key[1] == PF_TAG_KEY_DOUBLES && key[3] < geo->key_double_count
               ? &geo->key_doubles[key[3]]
               : NULL;
}

/* Writers differ in which keys they spell out, and in their wording, so only the numbers that both
 * files give are compared. */
static bool have_one_system(const pf_geo *a, const pf_geo *b) {
    for (size_t i = PF_KEY_SHORTS; i + PF_KEY_SHORTS <= a->key_shorts; i += PF_KEY_SHORTS) {
        const uint16_t *own = &a->keys[i], *other = find_key(b, own[0]);
        if (!other || own[0] == PF_KEY_RASTER_TYPE)
            continue;
        const double *first = key_number(a, own), *second = key_number(b, other);
        if (first && second ? !are_close(*first, *second)
                            : own[1] == 0 && other[1] == 0 && own[3] != other[3])
            return false;
    }
    return true;
}

/* Two affine maps are furthest apart at a corner. */
static bool have_one_transform(const double *a, const double *b, const int64_t *shape) {
    const double pixel = fmin(hypot(a[1], a[4]), hypot(a[2], a[5]));
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner & 1 ? (double)shape[1] : 0, y = corner & 2 ? (double)shape[0] : 0;
        const double gap = hypot(a[0] - b[0] + (a[1] - b[1]) * x + (a[2] - b[2]) * y,
                                 a[3] - b[3] + (a[4] - b[4]) * x + (a[5] - b[5]) * y);
        if (!(gap <= GRID_TOLERANCE * pixel))
            return false;
    }
    return true;
}

static bool have_one_place(const pf_geo *a, const pf_geo *b, const int64_t *shape) {
    const pf_georeference *p = &a->place, *q = &b->place;
    if (p->has_transform || q->has_transform)
        return p->has_transform == q->has_transform &&
               have_one_transform(p->transform, q->transform, shape);
    bool same = p->point_count == q->point_count;
    for (size_t i = 0; same && i < p->point_count; i++)
        same = are_close(p->points[i].column, q->points[i].column) &&
               are_close(p->points[i].row, q->points[i].row) &&
               are_close(p->points[i].x, q->points[i].x) &&
               are_close(p->points[i].y, q->points[i].y);
    for (int i = 0; same && i < PF_RPC_NUMBERS; i++)
        same = are_close(a->rpc[i], b->rpc[i]);
    return same;
}

pf_status pf_file_check_grid(const pf_file *a, const pf_file *b, pf_error *error) {
    if (!a || !b)
        return pf_fail(error, PF_ERROR_ARGUMENT, "a file is NULL");
    const pf_geo *first = a->reader.metadata.geo, *second = b->reader.metadata.geo;
    const int64_t *shape = a->info.shape, *other = b->info.shape;
    if (!first || !second)
        return PF_OK;
    if (!have_one_system(first, second))
        return pf_fail(error, PF_ERROR_ARGUMENT, "their coordinate systems differ");
    if (shape[0] != other[0] || shape[1] != other[1])
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "one has %" PRId64 "x%" PRId64 " pixels, the other %" PRId64 "x%" PRId64,
                       shape[1], shape[0], other[1], other[0]);
    if (!have_one_place(first, second, shape))
        return pf_fail(error, PF_ERROR_ARGUMENT, "their pixels lie in different places");
    return PF_OK;
}
