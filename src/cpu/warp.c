/* Warping stages. A tile's pixels are projected, sorted into batches that take the same probes, and
 * sampled by way of patches. Every position comes from whole-image coordinates in float64, so no
 * result depends on the tiles. */
#include "core/status.h"
#include "core/threads.h"
#include "cpu/patches.h"
#include "cpu/stages.h"
#include "plan/backend.h"
#include "warp/footprint.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_WIDTH = 64,
    TILE_HEIGHT = 32,
    TILE_BYTES = 64 << 10, /* of its pixels, at most, unless it is one */
    TILES_PER_TASK = 16,   /* side by side */
    MOST_PIXEL_BYTES = 1 << 24,
    HIDDEN = -1, /* in place of a footprint's kind: the pixel is background, or has been sampled */
};

/* What is known of some pixels before they are sampled. */
typedef struct pixel_list {
    pf_positions at;
    pf_footprints footprints;
} pixel_list;

typedef struct warp_worker {
    const pf_job *job;
    const pf_projection *warp;
    const pf_warp_kernels *kernels;
    pf_patches patches;
    pf_evaluator *store; /* NULL where the program is plain */
    int64_t pixel_bytes;
    int most_spots;
    char *memory; /* for all that follows */
    pixel_list tile, batch;
    int32_t *kinds, *members; /* of the tile's pixels, and of the batch */
    double *strayed;
    pf_spots spots;
    char *tile_pixels, *batch_pixels, *probe_pixels;
} warp_worker;

/* Gives out the next part of `memory`, or with NULL only counts it. */
static void *take(char *memory, size_t *used, int64_t count, size_t size) {
    const size_t start = *used;
    *used += (size_t)pf_scratch_pitch(count * (int64_t)size + PF_SPAN_SLACK);
    return memory ? memory + start : NULL;
}

static size_t lay_out(warp_worker *self, char *memory, int pixels) {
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
    self->members = take(memory, &used, pixels, sizeof(int32_t));
    self->strayed = take(memory, &used, pixels, sizeof(double));
    self->spots.x = take(memory, &used, self->most_spots, sizeof(int32_t));
    self->spots.y = take(memory, &used, self->most_spots, sizeof(int32_t));
    self->spots.x_fraction = take(memory, &used, self->most_spots, sizeof(float));
    self->spots.y_fraction = take(memory, &used, self->most_spots, sizeof(float));
    self->tile_pixels = take(memory, &used, pixels, (size_t)self->pixel_bytes);
    self->batch_pixels = take(memory, &used, pixels, (size_t)self->pixel_bytes);
    self->probe_pixels = take(memory, &used, self->most_spots, (size_t)self->pixel_bytes);
    return used;
}

static pf_footprint footprint_of_kind(int32_t kind) {
    return (pf_footprint){kind & 255, kind >> 8 & 255, kind >> 16 & 255,
                          .blend = (float)(kind >> 24)};
}

static pf_place_rule rule_for(const pf_projection *warp, int64_t side, int level) {
    const double size = (double)pf_level_side(side, level);
    return (pf_place_rule){size / (double)side, size, warp->sampler == PF_SAMPLER_POINT ? 0 : 0.5,
                           warp->border};
}

/* Samples every probe of `count` pixels of the list, from `first` on, as a row each. */
static void sample_probes(warp_worker *self, const pf_tile *tile, const pixel_list *list, int first,
                          int count, pf_footprint grid, char *pixels) {
    const pf_footprints *f = &list->footprints;
    const struct {
        pf_place_rule rule;
        const double *at;
        const float *along, *across;
        int32_t *indices;
        float *fractions;
    } axes[] = {{rule_for(self->warp, self->warp->source_width, grid.level), list->at.u, f->along_u,
                 f->across_u, self->spots.x, self->spots.x_fraction},
                {rule_for(self->warp, self->warp->source_height, grid.level), list->at.v,
                 f->along_v, f->across_v, self->spots.y, self->spots.y_fraction}};
    const int probes = grid.along * grid.across;
    for (int probe = 0; probe < probes; probe++) {
        const int step = probe / grid.across, sidestep = probe % grid.across, row = probe * count;
        for (size_t i = 0; i < PF_COUNT(axes); i++) {
            if (probes > 1)
                self->kernels->stray(self->strayed, axes[i].at + first, axes[i].along + first,
                                     axes[i].across + first,
                                     (float)step - (float)(grid.along - 1) / 2,
                                     (float)sidestep - (float)(grid.across - 1) / 2, count);
            self->kernels->place(axes[i].indices + row, axes[i].fractions + row,
                                 probes > 1 ? self->strayed : axes[i].at + first, &axes[i].rule,
                                 count);
        }
    }
    pf_patches_sample(&self->patches, tile, grid.level, &self->spots, probes, count, pixels);
}

/* Samples the list's first `count` pixels, which are of one kind. */
static void sample_batch(warp_worker *self, const pf_tile *tile, const pixel_list *list, int count,
                         int32_t kind, char *pixels) {
    const int channels = (int)self->job->stage->channels;
    const bool wide = self->patches.dtype == PF_FLOAT64;
    pf_footprint grid = footprint_of_kind(kind);
    const int probes = grid.along * grid.across;
    if (probes == 1)
        sample_probes(self, tile, list, 0, count, grid, pixels);
    for (int first = 0, some = 0; probes > 1 && first < count; first += some) {
        some = (int)pf_min(self->most_spots / probes, count - first);
        sample_probes(self, tile, list, first, some, grid, self->probe_pixels);
        self->kernels->average[wide](pixels + first * self->pixel_bytes, self->probe_pixels, probes,
                                     some * channels);
    }
    if (grid.blend > 0) {
        grid.level++;
        sample_probes(self, tile, list, 0, count, grid, self->probe_pixels);
        self->kernels->mix[wide](pixels, self->probe_pixels, list->footprints.blend, channels,
                                 count);
    }
}

/* Whether all of the tile is in front of the camera and, if that matters, within the source. */
static bool is_all_seen(const warp_worker *self, int width, int count) {
    const pf_positions *at = &self->tile.at;
    const int corners[] = {0, width - 1, count - width, count - 1};
    bool seen = true;
    for (const int *i = corners; i < corners + PF_COUNT(corners); i++)
        seen &= at->nearness[*i] > 0 &&
                (self->warp->border != PF_BORDER_BACKGROUND ||
                 (at->u[*i] >= 0 && at->u[*i] <= (double)self->warp->source_width &&
                  at->v[*i] >= 0 && at->v[*i] <= (double)self->warp->source_height));
    return seen;
}

/* Leaving out the pixels that see nothing also makes them exactly the background. */
static bool is_seen(const warp_worker *self, int i) {
    const pf_projection *warp = self->warp;
    const pf_positions *at = &self->tile.at;
    const pf_footprints *f = &self->tile.footprints;
    if (at->nearness[i] == 0 || warp->border != PF_BORDER_BACKGROUND)
        return at->nearness[i] > 0;
    double across = warp->sampler == PF_SAMPLER_CUBIC ? 1.5 : 0.5, down = across;
    if (pf_has_footprints(warp)) {
        across = pf_footprint_reach(footprint_of_kind(f->kind[i]), f->along_u[i], f->across_u[i]);
        down = pf_footprint_reach(footprint_of_kind(f->kind[i]), f->along_v[i], f->across_v[i]);
    }
    return at->u[i] > -across && at->u[i] < (double)warp->source_width + across &&
           at->v[i] > -down && at->v[i] < (double)warp->source_height + down;
}

/* Moves the pixels of one kind, of which `first` is the first, to the batch. Returns how many. */
static int gather_batch(warp_worker *self, int first, int count) {
    const pixel_list from = self->tile, to = self->batch;
    const int32_t kind = self->kinds[first];
    int size = 0;
    for (int i = first; i < count; i++) {
        self->members[size] = i;
        size += self->kinds[i] == kind;
    }
    for (int k = 0; k < size; k++) {
        const int i = self->members[k];
        self->kinds[i] = HIDDEN;
        to.at.u[k] = from.at.u[i];
        to.at.v[k] = from.at.v[i];
    }
    for (int k = 0; k < size && pf_has_footprints(self->warp); k++) {
        const int i = self->members[k];
        to.footprints.blend[k] = from.footprints.blend[i];
        to.footprints.along_u[k] = from.footprints.along_u[i];
        to.footprints.along_v[k] = from.footprints.along_v[i];
        to.footprints.across_u[k] = from.footprints.across_u[i];
        to.footprints.across_v[k] = from.footprints.across_v[i];
    }
    return size;
}

static void scatter_batch(const warp_worker *self, int size) {
    for (int start = 0, stop = 0; start < size; start = stop) {
        while (stop < size && self->members[stop] - self->members[start] == stop - start)
            stop++;
        memcpy(self->tile_pixels + self->members[start] * self->pixel_bytes,
               self->batch_pixels + start * self->pixel_bytes,
               (size_t)((stop - start) * self->pixel_bytes));
    }
}

static void sample_tile(warp_worker *self, const pf_tile *tile) {
    const pf_projection *warp = self->warp;
    const pf_positions *at = &self->tile.at;
    const int32_t *kinds = self->tile.footprints.kind;
    const int width = (int)(tile->right - tile->left),
              count = width * (int)(tile->bottom - tile->top);
    for (int i = 0; i < count; i += width)
        self->kernels->project[!pf_is_affine(warp)](
            &(pf_positions){at->u + i, at->v + i, at->nearness + i}, warp->inverse, (int)tile->left,
            (int)tile->top + i / width, width);
    int32_t range[] = {kinds[0], kinds[0]};
    if (pf_has_footprints(warp) && !pf_is_affine(warp)) {
        self->kernels->measure[warp->sampler](&self->tile.footprints, at, warp, count);
        range[0] = range[1] = kinds[0];
        self->kernels->bound(range, kinds, count);
    }
    const bool all_seen = is_all_seen(self, width, count);
    if (all_seen && range[0] == range[1]) {
        sample_batch(self, tile, &self->tile, count, kinds[0], self->tile_pixels);
        return;
    }
    pf_fill_background(self->job->stage, self->patches.dtype, self->tile_pixels, count);
    for (int i = 0; i < count; i++)
        self->kinds[i] = all_seen || is_seen(self, i) ? kinds[i] : HIDDEN;
    for (int i = 0; i < count; i++) {
        if (self->kinds[i] == HIDDEN)
            continue;
        const int size = gather_batch(self, i, count);
        sample_batch(self, tile, &self->batch, size, kinds[i], self->batch_pixels);
        scatter_batch(self, size);
    }
}

static void run_tile(warp_worker *self, const pf_tile *tile) {
    const pf_stage *stage = self->job->stage;
    const pf_box box = {tile->left, tile->right, tile->top, tile->bottom};
    bool seen;
    (void)pf_projection_needs(self->warp, self->warp->last_level, box, &seen);
    if (seen)
        sample_tile(self, tile);
    else
        pf_fill_background(stage, self->patches.dtype, self->tile_pixels, box.right - box.left);
    pf_row_access pixels = pf_row_dense(self->tile_pixels, self->patches.dtype, stage->channels);
    for (int64_t y = tile->top; y < tile->bottom; y++) {
        const pf_row row = pf_tile_output_row(tile, y, stage->channels);
        const pf_row_access output = pf_row_locate_output(&row, self->job);
        if (self->store)
            pf_evaluate_row(self->store, &row, &pixels, &output);
        else
            pf_row_copy(self->patches.kernels, &row, &output, &pixels, NULL);
        pixels.offset += seen ? row.pixels * self->pixel_bytes : 0;
    }
}

/* Fills in what is the same for every tile. */
static void preset_tile(warp_worker *self, int pixels) {
    const pixel_list *tile = &self->tile;
    for (int i = 0; i < pixels; i++) {
        tile->at.u[i] = tile->at.v[i] = 0;
        tile->at.nearness[i] = 1;
        tile->footprints.kind[i] = PF_FOOTPRINT_KIND(0, 1, 1, 0);
    }
    if (pf_has_footprints(self->warp) && pf_is_affine(self->warp))
        self->kernels->measure[self->warp->sampler](&tile->footprints, &tile->at, self->warp,
                                                    pixels);
}

typedef struct warp_tasks {
    pf_tiling tiling;
    int64_t tile_width;
} warp_tasks;

static void work(void *context, pf_tasks *tasks) {
    const warp_tasks *all = context;
    const pf_job *job = all->tiling.job;
    const pf_stage *stage = job->stage;
    const int pixels = (int)(all->tile_width * all->tiling.height);
    const bool has_probes = stage->warp->sampler == PF_SAMPLER_ANISOTROPIC;
    warp_worker self = {.job = job,
                        .warp = stage->warp,
                        .kernels = &pf_kernels_get(job->disable)->warp,
                        .pixel_bytes = stage->channels * pf_dtypes[pf_sampled_dtype(stage)].size,
                        .most_spots =
                            has_probes ? 2 * pixels + PF_MOST_ALONG * PF_MOST_ACROSS : pixels};
    if (!pf_patches_init(&self.patches, job) ||
        !(self.memory = aligned_alloc(PF_CACHE_LINE, lay_out(&self, NULL, pixels))))
        goto done;
    if (!pf_job_stores_plainly(job, self.patches.dtype) &&
        !(self.store = pf_evaluator_create(self.patches.kernels, &stage->store, &job->store)))
        goto done;
    lay_out(&self, self.memory, pixels);
    preset_tile(&self, pixels);
    for (int64_t index; pf_tasks_next(tasks, &index);) {
        const pf_tile task = pf_tiling_tile(&all->tiling, index);
        for (pf_tile tile = task; tile.left < task.right; tile.left = tile.right) {
            tile.right = pf_min(tile.left + all->tile_width, task.right);
            run_tile(&self, &tile);
        }
    }

done:
    pf_patches_clear(&self.patches);
    free(self.store);
    free(self.memory);
}

pf_status pf_cpu_warp(const pf_job *job, pf_text *description, pf_error *error) {
    const pf_stage *stage = job->stage;
    const int64_t pixel_bytes = stage->channels * pf_dtypes[stage->filtered_dtype].size;
    if (pixel_bytes > MOST_PIXEL_BYTES)
        return pf_fail(error, PF_ERROR_LIMIT, "a warp's pixel may have up to %d bytes of channels",
                       MOST_PIXEL_BYTES);
    const pf_box box = pf_region_box(&job->region);
    const int64_t columns = box.right - box.left, rows = box.bottom - box.top;
    const int64_t planes = job->region.stop[PF_AXIS_IMAGE] * job->region.stop[PF_AXIS_PLANE];
    const int64_t pixels = pf_max(TILE_BYTES / pixel_bytes, 1);
    warp_tasks tasks = {.tiling = {.job = job}};
    pf_tiling *tiling = &tasks.tiling;
    tasks.tile_width = pf_min(pf_min(TILE_WIDTH, pixels), columns);
    tiling->height = pf_min(pf_min(TILE_HEIGHT, pixels / tasks.tile_width), rows);
    tiling->width = pf_min(TILES_PER_TASK * tasks.tile_width, columns);
    tiling->across = pf_divide_up(columns, tiling->width);
    tiling->down = pf_divide_up(rows, tiling->height);
    tiling->count = planes * tiling->across * tiling->down;
    const double samples = (double)(planes * stage->channels) * (double)(columns * rows);
    tiling->threads = (int)pf_min(
        pf_threads_for(1e9 * pf_cpu_seconds(stage, samples, samples), job->threads), tiling->count);
    if (description) {
        pf_text_add(description, "warp_%s, ", pf_kernels_get(job->disable)->instruction_set);
        pf_tiling_describe(tiling, description);
        return PF_OK;
    }
    return pf_parallel_for(tiling->count, tiling->threads, work, &tasks) ? PF_OK
                                                                         : pf_out_of_memory(error);
}
