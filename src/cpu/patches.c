#include "cpu/patches.h"

#include "core/status.h"
#include "warp/footprint.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATCH_BYTES = 256 << 10, /* within L2 */
    MOST_TAPS = 16,          /* of one spot */
    /* A sparser patch takes longer to copy than its halves do. */
    MOST_PIXELS_PER_SPOT = 48,
};

static bool is_copied(const pf_stage *stage) {
    return stage->warp->sampler == PF_SAMPLER_POINT;
}

static bool loads_bytes(const pf_stage *stage) {
    return stage->load.result_dtype == PF_UINT8 && stage->filtered_dtype == PF_FLOAT32;
}

pf_dtype pf_sampled_dtype(const pf_stage *stage) {
    const bool rounds = stage->rounded_dtype == PF_UINT8 && !pf_has_footprints(stage->warp);
    return loads_bytes(stage) && rounds ? PF_UINT8 : stage->filtered_dtype;
}

static pf_sample_kernel *choose_kernel(const pf_patches *self, pf_dtype from) {
    const pf_warp_kernels *kernels = &self->kernels->warp;
    const pf_stage *stage = self->job->stage;
    const pf_sampling sampling = self->dtype == PF_UINT8 ? PF_BYTES_TO_BYTES
                                 : from == PF_UINT8      ? PF_BYTES_TO_FLOAT32
                                 : from == PF_FLOAT32    ? PF_FLOAT32_TO_FLOAT32
                                                         : PF_FLOAT64_TO_FLOAT64;
    return is_copied(stage)                           ? kernels->point
           : stage->warp->sampler == PF_SAMPLER_CUBIC ? kernels->cubic[sampling]
                                                      : kernels->bilinear[sampling];
}

bool pf_patches_init(pf_patches *self, const pf_job *job) {
    const pf_stage *stage = job->stage;
    const int64_t pixel_bytes = stage->channels * pf_dtypes[stage->filtered_dtype].size;
    *self = (pf_patches){.job = job,
                         .kernels = pf_kernels_get(job->disable),
                         .first_dtype = loads_bytes(stage) ? PF_UINT8 : stage->filtered_dtype,
                         .dtype = pf_sampled_dtype(stage),
                         .capacity = pf_max(PATCH_BYTES, MOST_TAPS * pixel_bytes)};
    self->sample[0] = choose_kernel(self, self->first_dtype);
    self->sample[1] = choose_kernel(self, stage->filtered_dtype);
    for (int level = stage->warp->first_level; level <= stage->warp->last_level; level++)
        self->needs[level] = pf_job_level_needs(job, level);
    if (!pf_job_loads_plainly(job, self->first_dtype) &&
        !(self->load = pf_evaluator_create(self->kernels, &stage->load, &job->load)))
        return false;
    self->memory = malloc((size_t)self->capacity + PF_PATCH_SLACK);
    return self->memory != NULL;
}

void pf_patches_clear(pf_patches *self) {
    free(self->load);
    free(self->memory);
}

void pf_fill_background(const pf_stage *stage, pf_dtype dtype, char *pixels, int64_t count) {
    const int64_t size = pf_dtypes[dtype].size, bytes = count * stage->channels * size;
    int64_t filled = 0;
    for (int i = 0; i < stage->warp->background_count; i++, filled += size) {
        const uint64_t bits = pf_value_bits(stage->warp->background[i], dtype);
        const uint32_t word = (uint32_t)bits;
        const uint16_t half = (uint16_t)bits;
        const uint8_t byte = (uint8_t)bits;
        const void *const forms[] = {[1] = &byte, [2] = &half, [4] = &word, [8] = &bits};
        memcpy(pixels + filled, forms[size], (size_t)size);
    }
    for (; filled < bytes; filled *= 2)
        memcpy(pixels + filled, pixels, (size_t)pf_min(filled, bytes - filled));
}

/* A call of pf_patches_sample(). */
typedef struct request {
    pf_patches *patches;
    const pf_tile *tile;
    const pf_spots *spots;
    char *pixels;
    int count;               /* of a row */
    const pf_access *access; /* NULL if the level needs the load program */
    pf_sample_kernel *sample;
    pf_dtype dtype;
    int64_t pixel_bytes;
    int width, height;
    pf_box needs;
} request;

static pf_row level_row(const request *r, int64_t y, int64_t left, int64_t right) {
    pf_tile tile = *r->tile;
    tile.source_left = left;
    tile.source_right = right;
    return pf_tile_source_row(&tile, y, r->patches->job->stage->channels);
}

/* Makes the level's own memory the patch, if it has the box as kernels want it. */
static bool borrow(const request *r, pf_box box, pf_patch *patch) {
    const pf_access *access = r->access;
    if (!access || access->strides[PF_AXIS_X] != r->pixel_bytes ||
        access->strides[PF_AXIS_CHANNEL] != pf_dtypes[r->dtype].size || box.left < r->needs.left ||
        (r->needs.right - box.right) * r->pixel_bytes < PF_PATCH_SLACK || box.top < r->needs.top ||
        box.bottom > r->needs.bottom)
        return false;
    const int64_t pitch = access->strides[PF_AXIS_Y];
    if ((box.bottom - box.top) * pf_abs(pitch) + (box.right - box.left) * r->pixel_bytes >
        INT32_MAX - PF_PATCH_SLACK)
        return false;
    const pf_row row = level_row(r, box.top, box.left, box.right);
    const pf_row_access first = pf_row_locate(&row, access);
    patch->data = first.memory + first.offset;
    patch->pitch = (int32_t)pitch;
    return true;
}

static void read_run(const request *r, int64_t y, int64_t left, int64_t right, char *to) {
    const pf_row row = level_row(r, y, left, right);
    const pf_row_access copy = pf_row_dense(to, r->dtype, row.channels);
    if (!r->access) {
        pf_evaluate_row(r->patches->load, &row, NULL, &copy);
        return;
    }
    const pf_row_access from = pf_row_locate(&row, r->access);
    pf_row_copy(r->patches->kernels, &row, &copy, &from, NULL);
}

/* Like pf_fold(). A box has samples that no spot needs, which the job may not read. */
static int64_t fold_within(int64_t index, int size, pf_border border, int64_t start, int64_t stop) {
    const int folded = pf_fold((int)index, size, (int)border);
    return folded < 0 ? -1 : pf_min(pf_max(folded, start), stop - 1);
}

static void copy_row(const request *r, pf_box box, int64_t y, char *to) {
    const pf_stage *stage = r->patches->job->stage;
    const int64_t left = pf_max(box.left, r->needs.left), right = pf_min(box.right, r->needs.right);
    if (left < right)
        read_run(r, y, left, right, to + (left - box.left) * r->pixel_bytes);
    for (int64_t x = box.left; x < box.right; x++) {
        if (x == left && left < right) {
            x = right - 1;
            continue;
        }
        char *pixel = to + (x - box.left) * r->pixel_bytes;
        const int64_t from =
            fold_within(x, r->width, stage->warp->border, r->needs.left, r->needs.right);
        if (from < 0)
            pf_fill_background(stage, r->dtype, pixel, 1);
        else if (from >= left && from < right)
            memcpy(pixel, to + (from - box.left) * r->pixel_bytes, (size_t)r->pixel_bytes);
        else
            read_run(r, y, from, from + 1, pixel);
    }
}

/* Makes the patch a copy, if that fits and is worth it for so many spots. */
static bool copy(const request *r, pf_box box, int spots, pf_patch *patch) {
    const pf_stage *stage = r->patches->job->stage;
    const int64_t width = box.right - box.left, area = width * (box.bottom - box.top);
    if (area > (int64_t)spots * MOST_PIXELS_PER_SPOT ||
        area * r->pixel_bytes > r->patches->capacity)
        return false;
    char *to = r->patches->memory;
    patch->data = to;
    patch->pitch = (int32_t)(width * r->pixel_bytes);
    for (int64_t y = box.top; y < box.bottom; y++, to += patch->pitch) {
        const int64_t from =
            fold_within(y, r->height, stage->warp->border, r->needs.top, r->needs.bottom);
        if (from < 0)
            pf_fill_background(stage, r->dtype, to, width);
        else
            copy_row(r, box, from, to);
    }
    return true;
}

/* The taps of those columns and rows of the spots. */
static pf_box find_box(const request *r, pf_box part) {
    const pf_warp_kernels *kernels = &r->patches->kernels->warp;
    int32_t x[] = {INT32_MAX, INT32_MIN}, y[] = {INT32_MAX, INT32_MIN};
    for (int64_t row = part.top; row < part.bottom; row++) {
        kernels->bound(x, r->spots->x + row * r->count + part.left, (int)(part.right - part.left));
        kernels->bound(y, r->spots->y + row * r->count + part.left, (int)(part.right - part.left));
    }
    const int taps = pf_sampler_taps(r->patches->job->stage->warp->sampler);
    const int before = (taps - 1) / 2, after = taps - before;
    return (pf_box){x[0] - before, x[1] + after, y[0] - before, y[1] + after};
}

/* Halves the spots until they have a patch, as a single one always has. */
static void sample_part(const request *r, pf_box part) { // NOLINT(misc-no-recursion)
    const pf_patches *patches = r->patches;
    const int64_t channels = patches->job->stage->channels;
    const int columns = (int)(part.right - part.left), rows = (int)(part.bottom - part.top);
    const pf_box box = find_box(r, part);
    pf_patch patch = {.left = (int32_t)box.left,
                      .top = (int32_t)box.top,
                      .pixel_bytes = (int32_t)r->pixel_bytes,
                      .channels = (int32_t)channels};
    if (!borrow(r, box, &patch) && !copy(r, box, columns * rows, &patch)) {
        pf_box first = part, second = part;
        if (columns > 1)
            first.right = second.left = part.left + columns / 2;
        else
            first.bottom = second.top = part.top + rows / 2;
        sample_part(r, first);
        sample_part(r, second);
        return;
    }
    for (int64_t row = part.top; row < part.bottom; row++) {
        const int64_t at = row * r->count + part.left;
        const pf_spots span = {r->spots->x + at, r->spots->y + at, r->spots->x_fraction + at,
                               r->spots->y_fraction + at};
        r->sample(r->pixels + at * channels * pf_dtypes[patches->dtype].size, &patch, &span,
                  columns);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the request writes it
void pf_patches_sample(pf_patches *self, const pf_tile *tile, int level, const pf_spots *spots,
                       int probes, int count, char *pixels) {
    const pf_job *job = self->job;
    const pf_projection *warp = job->stage->warp;
    const int later = level - warp->first_level;
    const pf_dtype dtype = later ? job->stage->filtered_dtype : self->first_dtype;
    const request r = {.patches = self,
                       .tile = tile,
                       .spots = spots,
                       .pixels = pixels,
                       .count = count,
                       .access = later        ? &job->pyramid.loads[later - 1]
                                 : self->load ? NULL
                                              : &job->load.loads[0],
                       .sample = self->sample[later > 0],
                       .dtype = dtype,
                       .pixel_bytes = job->stage->channels * pf_dtypes[dtype].size,
                       .width = (int)pf_level_side(warp->source_width, level),
                       .height = (int)pf_level_side(warp->source_height, level),
                       .needs = self->needs[level]};
    sample_part(&r, (pf_box){0, count, 0, probes});
}
