/* A tile's pixels are projected, sorted into batches that take the same probes, and sampled by way
 * of patches. Those of an affine map all take the same, and need no projecting. */
#include "cpu/sampler.h"

#include "core/status.h"
#include "cpu/patches.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LATTICE = (INT32_MAX >> PF_LATTICE_FRACTION_BITS) - 2, /* in texels */
    PROBED_SPOTS = 4096,                                           /* sampled at once, at most */
    PROBED_STEP = 64, /* those are the probes of a multiple of so many pixels */
};

_Static_assert(PROBED_SPOTS >= PROBED_STEP * PF_MOST_ALONG * PF_MOST_ACROSS, "a step must fit");

/* What is known of some pixels before they are sampled. */
typedef struct pixel_list {
    pf_positions at;
    pf_footprints footprints;
} pixel_list;

/* A cell's lattice, on one axis of one level. */
typedef struct lattice_tables {
    int32_t columns[PF_WARP_CELL_WIDTH], rows[PF_WARP_CELL_HEIGHT];
} lattice_tables;

struct pf_tile_sampler {
    _Alignas(PF_CACHE_LINE) lattice_tables tables[2][2]; /* by the level's parity, and by axis */
    const pf_job *job;
    const pf_projection *warp;
    const pf_span_kernels *kernels;
    pf_patches patches;
    int64_t pixel_bytes;
    int most_spots;
    bool spreads; /* whether spots lie on lattices */
    char *memory; /* for all that follows */
    pixel_list tile, batch;
    /* The kinds of the tile's pixels, with PF_HIDDEN for those that need no more sampling; and
     * where the runs of them that make the batch start and stop. */
    int32_t *kinds, *runs;
    pf_spots centres[2], spots[2];
    char *tile_pixels, *batch_pixels, *coarser_pixels;
};

/* Gives out the next part of `memory`, or with NULL only counts it. */
static void *take(char *memory, size_t *used, int64_t count, size_t size) {
    const size_t start = *used;
    *used += (size_t)pf_scratch_pitch((count + PF_SPAN_SLACK) * (int64_t)size);
    return memory ? memory + start : NULL;
}

static size_t lay_out(pf_tile_sampler *self, char *memory, int pixels) {
    size_t used = 0;
    pixel_list *lists[] = {&self->tile, &self->batch};
    for (size_t i = 0; i < PF_COUNT(lists); i++) {
        pf_footprints *f = &lists[i]->footprints;
        lists[i]->at.u = take(memory, &used, pixels, sizeof(double));
        lists[i]->at.v = take(memory, &used, pixels, sizeof(double));
        f->kind = take(memory, &used, pixels, sizeof(int32_t));
        float **floats[] = {&lists[i]->at.nearness, &f->blend,   &f->along_u, &f->along_v,
                            &f->across_u,           &f->across_v};
        for (size_t k = 0; k < PF_COUNT(floats); k++)
            *floats[k] = take(memory, &used, pixels, sizeof(float));
    }
    self->kinds = take(memory, &used, pixels, sizeof(int32_t));
    self->runs = take(memory, &used, pixels + 1, sizeof(int32_t));
    for (int axis = 0; axis < 2; axis++) {
        self->centres[axis].indices = take(memory, &used, pixels, sizeof(int32_t));
        self->centres[axis].fractions = take(memory, &used, pixels, sizeof(float));
        self->spots[axis].indices = take(memory, &used, self->most_spots, sizeof(int32_t));
        self->spots[axis].fractions = take(memory, &used, self->most_spots, sizeof(float));
    }
    self->tile_pixels = take(memory, &used, pixels, (size_t)self->pixel_bytes);
    self->batch_pixels = take(memory, &used, pixels, (size_t)self->pixel_bytes);
    self->coarser_pixels = take(memory, &used, pixels, (size_t)self->pixel_bytes);
    return used;
}

/* Pixels of one kind. */
typedef struct batch {
    const pf_tile *tile;
    const pixel_list *list;
    int count;
    bool is_lattice; /* it is the whole tile, and the list has no positions */
} batch;

static int32_t to_fixed(double texels) {
    return (int32_t)rint(texels * (1 << PF_LATTICE_FRACTION_BITS));
}

static void fill_tables(pf_tile_sampler *self, int level) {
    for (int axis = 0; axis < 2; axis++) {
        const double *m = &self->warp->inverse[axis ? 3 : 0];
        const double scale = pf_place_rule_for(self->warp, axis, level).scale;
        lattice_tables *tables = &self->tables[level % 2][axis];
        for (int i = 0; i < PF_WARP_CELL_WIDTH; i++)
            tables->columns[i] = to_fixed(i * m[0] * scale);
        for (int i = 0; i < PF_WARP_CELL_HEIGHT; i++)
            tables->rows[i] = to_fixed(i * m[1] * scale);
    }
}

static pf_lattice find_lattice(const pf_tile_sampler *self, const pf_tile *tile, int axis,
                               int level, const pf_place_rule *rule) {
    const double *m = &self->warp->inverse[axis ? 3 : 0];
    const int64_t column = tile->left % PF_WARP_CELL_WIDTH, row = tile->top % PF_WARP_CELL_HEIGHT;
    const double anchor = m[0] * ((double)(tile->left - column) + 0.5) +
                          (m[1] * ((double)(tile->top - row) + 0.5) + m[2]);
    int32_t index;
    float fraction;
    self->kernels->place((pf_spots){&index, &fraction}, &anchor, rule, 1);
    const lattice_tables *tables = &self->tables[level % 2][axis];
    return (pf_lattice){index, to_fixed(fraction), tables->columns + column, tables->rows + row};
}

/* Lays out a row of spots for each probe of `count` pixels, from `first` on. */
static void find_probes(pf_tile_sampler *self, const pf_footprints *f, pf_footprint grid, int axis,
                        double scale, int first, int count) {
    const float *along = axis ? f->along_v : f->along_u, *across = axis ? f->across_v : f->across_u;
    for (int step = 0, row = 0; step < grid.along; step++)
        for (int sidestep = 0; sidestep < grid.across; sidestep++, row += count)
            self->kernels->stray(pf_spots_from(self->spots[axis], row),
                                 pf_spots_from(self->centres[axis], first), along + first,
                                 across + first, (float)((step - (grid.along - 1) / 2.0) * scale),
                                 (float)((sidestep - (grid.across - 1) / 2.0) * scale), count);
}

static void sample_level(pf_tile_sampler *self, const batch *b, pf_footprint grid, char *pixels) {
    const pf_place_rule rules[] = {pf_place_rule_for(self->warp, 0, grid.level),
                                   pf_place_rule_for(self->warp, 1, grid.level)};
    const int probes = grid.along * grid.across;
    if (b->is_lattice) {
        const pf_tile *tile = b->tile;
        const pf_lattice lattices[] = {find_lattice(self, tile, 0, grid.level, &rules[0]),
                                       find_lattice(self, tile, 1, grid.level, &rules[1])};
        if (probes == 1 && pf_patches_sample_lattice(&self->patches, tile, grid.level, lattices,
                                                     self->centres, pixels))
            return;
        for (int axis = 0; axis < 2; axis++)
            self->kernels->spread(self->centres[axis], &lattices[axis],
                                  (int)(tile->right - tile->left), (int)(tile->bottom - tile->top));
    } else {
        self->kernels->place(self->centres[0], b->list->at.u, &rules[0], b->count);
        self->kernels->place(self->centres[1], b->list->at.v, &rules[1], b->count);
    }
    if (probes == 1) {
        pf_patches_sample(&self->patches, b->tile, grid.level, self->centres, 1, b->count, pixels);
        return;
    }
    const int most = self->most_spots / probes / PROBED_STEP * PROBED_STEP;
    for (int first = 0; first < b->count; first += most) {
        const int count = (int)pf_min(most, b->count - first);
        for (int axis = 0; axis < 2; axis++)
            find_probes(self, &b->list->footprints, grid, axis, rules[axis].scale, first, count);
        pf_patches_sample(&self->patches, b->tile, grid.level, self->spots, probes, count,
                          pixels + first * self->pixel_bytes);
    }
}

static void sample_batch(pf_tile_sampler *self, const batch *b, int32_t kind, char *pixels) {
    pf_footprint grid = pf_footprint_of_kind(kind);
    sample_level(self, b, grid, pixels);
    if (grid.blend > 0) {
        grid.level++;
        sample_level(self, b, grid, self->coarser_pixels);
        self->kernels->mix[self->patches.dtype == PF_FLOAT64](
            pixels, self->coarser_pixels, b->list->footprints.blend,
            (int)self->job->stage->channels, b->count);
    }
}

/* An affine map's spots lie on a lattice, which is far cheaper than projecting each pixel. Float64
 * keeps the finer positions, except for points: those must match the ones of a mask. */
static bool can_spread(const pf_stage *stage) {
    const pf_projection *warp = stage->warp;
    bool is_short = pf_is_affine(warp) &&
                    (stage->filtered_dtype != PF_FLOAT64 || warp->sampler == PF_SAMPLER_POINT);
    for (int axis = 0; axis < 2; axis++) {
        const double *m = &warp->inverse[axis ? 3 : 0];
        is_short &= (PF_WARP_CELL_WIDTH * fabs(m[0]) + PF_WARP_CELL_HEIGHT * fabs(m[1])) *
                        pf_place_rule_for(warp, axis, warp->first_level).scale <
                    LONGEST_LATTICE;
    }
    return is_short;
}

/* Whether all of the tile is in front of the camera and, if that matters, within the source. */
static bool is_all_seen(const pf_projection *warp, const pf_tile *tile) {
    const double *m = warp->inverse;
    bool seen = true;
    for (int corner = 0; corner < 4; corner++) {
        const double x = (double)(corner % 2 ? tile->right - 1 : tile->left) + 0.5;
        const double y = (double)(corner / 2 ? tile->bottom - 1 : tile->top) + 0.5;
        const double u = m[0] * x + (m[1] * y + m[2]), v = m[3] * x + (m[4] * y + m[5]);
        const double w = m[6] * x + (m[7] * y + m[8]);
        seen &= w > PF_LEAST_DEPTH && (warp->border != PF_BORDER_BACKGROUND ||
                                       (u >= 0 && u <= w * (double)warp->source_width && v >= 0 &&
                                        v <= w * (double)warp->source_height));
    }
    return seen;
}

/* Where the run of equal kinds that begins at `start` stops. */
static int run_stop(const int32_t *kinds, int start, int count) {
    enum { STEP = 4 };
    const int32_t kind = kinds[start], same[STEP] = {kind, kind, kind, kind};
    int stop = start + 1;
    while (stop + STEP <= count && memcmp(kinds + stop, same, sizeof same) == 0)
        stop += STEP;
    while (stop < count && kinds[stop] == kind)
        stop++;
    return stop;
}

/* Moves the pixels of one kind, of which `first` is the first, to the batch. Returns how many. */
static int gather_batch(pf_tile_sampler *self, int first, int count) {
    const pixel_list *from = &self->tile, *to = &self->batch;
    const pf_footprints *f = &from->footprints, *g = &to->footprints;
    const int32_t kind = self->kinds[first];
    const pf_footprint grid = pf_footprint_of_kind(kind);
    int size = 0;
    for (int32_t start = first, stop, *run = self->runs; start < count; start = stop) {
        stop = run_stop(self->kinds, start, count);
        if (self->kinds[start] != kind)
            continue;
        const size_t length = (size_t)(stop - start), floats = length * sizeof(float);
        memcpy(to->at.u + size, from->at.u + start, length * sizeof(double));
        memcpy(to->at.v + size, from->at.v + start, length * sizeof(double));
        if (grid.blend > 0)
            memcpy(g->blend + size, f->blend + start, floats);
        if (grid.along * grid.across > 1) {
            memcpy(g->along_u + size, f->along_u + start, floats);
            memcpy(g->along_v + size, f->along_v + start, floats);
            memcpy(g->across_u + size, f->across_u + start, floats);
            memcpy(g->across_v + size, f->across_v + start, floats);
        }
        *run++ = start;
        *run++ = stop;
        size += stop - start;
    }
    return size;
}

static void scatter_batch(const pf_tile_sampler *self, int size) {
    const int32_t *run = self->runs;
    for (int done = 0; done < size; done += run[1] - run[0], run += 2) {
        memcpy(self->tile_pixels + run[0] * self->pixel_bytes,
               self->batch_pixels + done * self->pixel_bytes,
               (size_t)((run[1] - run[0]) * self->pixel_bytes));
        for (int i = run[0], stop = run[1]; i < stop; i++)
            self->kinds[i] = PF_HIDDEN;
    }
}

static void project_tile(const pf_tile_sampler *self, const pf_tile *tile) {
    const pf_positions *at = &self->tile.at;
    const int width = (int)(tile->right - tile->left);
    for (int i = 0, y = (int)tile->top; y < tile->bottom; i += width, y++)
        self->kernels->project[!pf_is_affine(self->warp)](
            &(pf_positions){at->u + i, at->v + i, at->nearness + i}, self->warp->inverse,
            (int)tile->left, y, width);
}

static pf_box box_of(const pf_tile *tile) {
    return (pf_box){tile->left, tile->right, tile->top, tile->bottom};
}

static void sample_lattice(pf_tile_sampler *self, const pf_tile *tile, int count, bool all_seen) {
    const pixel_list *list = &self->tile;
    sample_batch(self, &(batch){tile, list, count, true}, list->footprints.kind[0],
                 self->tile_pixels);
    /* A mean of equal integers is rounded back to them; one of floats may be a little off. */
    if (all_seen ||
        !(pf_dtypes[self->patches.first_dtype].is_float || pf_dtypes[self->patches.dtype].is_float))
        return;
    project_tile(self, tile);
    self->kernels->hide(self->kinds, &list->footprints, &list->at, self->warp, count);
    for (int start = 0, stop; start < count; start = stop) {
        stop = run_stop(self->kinds, start, count);
        if (self->kinds[start] == PF_HIDDEN)
            pf_fill_background(self->job->stage, self->patches.dtype,
                               self->tile_pixels + start * self->pixel_bytes, stop - start);
    }
}

static void sample_projected(pf_tile_sampler *self, const pf_tile *tile, int count, bool all_seen) {
    const pf_projection *warp = self->warp;
    const pf_positions *at = &self->tile.at;
    const pf_footprints *footprints = &self->tile.footprints;
    project_tile(self, tile);
    int32_t range[] = {footprints->kind[0], footprints->kind[0]};
    if (all_seen && pf_has_footprints(warp) && pf_projection_enlarges(warp, box_of(tile))) {
        range[0] = range[1] = PF_FOOTPRINT_KIND(0, 1, 1, 0);
    } else if (pf_has_footprints(warp) && !pf_is_affine(warp)) {
        self->kernels->measure[warp->sampler](footprints, at, warp, count);
        range[0] = range[1] = footprints->kind[0];
        self->kernels->bound(range, footprints->kind, count);
    }
    if (all_seen && range[0] == range[1]) {
        sample_batch(self, &(batch){tile, &self->tile, count, false}, range[0], self->tile_pixels);
        return;
    }
    if (all_seen) {
        memcpy(self->kinds, footprints->kind, (size_t)count * sizeof *self->kinds);
    } else {
        pf_fill_background(self->job->stage, self->patches.dtype, self->tile_pixels, count);
        self->kernels->hide(self->kinds, footprints, at, warp, count);
    }
    for (int i = 0; i < count; i = run_stop(self->kinds, i, count)) {
        if (self->kinds[i] == PF_HIDDEN)
            continue;
        const batch b = {tile, &self->batch, gather_batch(self, i, count), false};
        sample_batch(self, &b, self->kinds[i], self->batch_pixels);
        scatter_batch(self, b.count);
    }
}

char *pf_sample_tile(pf_tile_sampler *self, const pf_tile *tile, int64_t *pitch) {
    const int width = (int)(tile->right - tile->left),
              count = width * (int)(tile->bottom - tile->top);
    const bool all_seen = is_all_seen(self->warp, tile);
    bool seen = all_seen;
    if (!seen)
        (void)pf_projection_needs(self->warp, self->warp->last_level, box_of(tile), &seen);
    pf_patches_begin_tile(&self->patches, tile);
    if (!seen)
        pf_fill_background(self->job->stage, self->patches.dtype, self->tile_pixels, width);
    else if (self->spreads)
        sample_lattice(self, tile, count, all_seen);
    else
        sample_projected(self, tile, count, all_seen);
    *pitch = seen ? width * self->pixel_bytes : 0;
    return self->tile_pixels;
}

/* Fills in what is the same for every tile. */
static void preset_tile(pf_tile_sampler *self, int pixels) {
    const pixel_list *tile = &self->tile;
    for (int i = 0; i < pixels; i++) {
        tile->at.u[i] = tile->at.v[i] = 0;
        tile->at.nearness[i] = 1;
        tile->footprints.kind[i] = PF_FOOTPRINT_KIND(0, 1, 1, 0);
    }
    if (pf_has_footprints(self->warp) && pf_is_affine(self->warp))
        self->kernels->measure[self->warp->sampler](&tile->footprints, &tile->at, self->warp,
                                                    pixels);
    const int level = pf_footprint_of_kind(tile->footprints.kind[0]).level;
    for (int i = 0; self->spreads && i < 2; i++)
        fill_tables(self, level + i);
}

pf_tile_sampler *pf_tile_sampler_create(const pf_job *job, int pixels) {
    const pf_stage *stage = job->stage;
    pf_tile_sampler *self = aligned_alloc(_Alignof(pf_tile_sampler), sizeof *self);
    if (!self)
        return NULL;
    *self =
        (pf_tile_sampler){.job = job,
                          .warp = stage->warp,
                          .kernels = &pf_kernels_get(job->disable)->warp.spans,
                          .pixel_bytes = stage->channels * pf_dtypes[pf_sampled_dtype(stage)].size,
                          .most_spots = pf_most_probes(stage->warp) > 1 ? PROBED_SPOTS : pixels,
                          .spreads = can_spread(stage)};
    if (!pf_patches_init(&self->patches, job, self->most_spots) ||
        !(self->memory = aligned_alloc(PF_CACHE_LINE, lay_out(self, NULL, pixels)))) {
        pf_tile_sampler_destroy(self);
        return NULL;
    }
    lay_out(self, self->memory, pixels);
    preset_tile(self, pixels);
    return self;
}

void pf_tile_sampler_destroy(pf_tile_sampler *self) {
    if (!self)
        return;
    pf_patches_clear(&self->patches);
    free(self->memory);
    free(self);
}
