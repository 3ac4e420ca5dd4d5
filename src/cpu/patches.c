#include "cpu/patches.h"

#include "core/status.h"

#include <stdlib.h>
#include <string.h>

enum {
    PATCH_BYTES = 256 << 10, /* within L2 */
    /* A sparser patch takes longer to copy than its halves do. */
    MOST_PIXELS_PER_SPOT = 48,
    PIXELS_BETWEEN_FETCHES = 128,
    MOST_FETCHED_LOADS = 4,
};

static bool is_copied(const pf_stage *stage) {
    return stage->warp->sampler == PF_SAMPLER_POINT;
}

static bool is_read_and_written(const pf_stage *stage, pf_dtype dtype) {
    return stage->filtered_dtype == PF_FLOAT32 && (dtype == PF_UINT8 || dtype == PF_UINT16);
}

pf_dtype pf_sampled_dtype(const pf_stage *stage) {
    const bool mixes = stage->warp->sampler == PF_SAMPLER_TRILINEAR;
    return !mixes && is_read_and_written(stage, stage->rounded_dtype) ? stage->rounded_dtype
                                                                      : stage->filtered_dtype;
}

static pf_sample_kernel *choose_kernel(const pf_patches *self, pf_dtype from) {
    const pf_warp_kernels *kernels = &self->kernels->warp;
    const pf_stage *stage = self->job->stage;
    const pf_patch_type type = from == PF_UINT8     ? PF_PATCH_UINT8
                               : from == PF_UINT16  ? PF_PATCH_UINT16
                               : from == PF_FLOAT32 ? PF_PATCH_FLOAT32
                                                    : PF_PATCH_FLOAT64;
    const int64_t depth = pf_min(stage->channels - 1, PF_FEW_CHANNELS);
    return is_copied(stage)                           ? kernels->point
           : stage->warp->sampler == PF_SAMPLER_CUBIC ? kernels->cubic[type][depth]
                                                      : kernels->bilinear[type][depth];
}

bool pf_patches_init(pf_patches *self, const pf_job *job, int most_spots) {
    const pf_stage *stage = job->stage;
    const pf_dtype loaded = stage->load.result_dtype;
    const int64_t pixel_bytes = stage->channels * pf_dtypes[stage->filtered_dtype].size;
    const int64_t taps = pf_sampler_taps(stage->warp->sampler);
    *self = (pf_patches){
        .job = job,
        .kernels = pf_kernels_get(job->disable),
        .first_dtype = is_read_and_written(stage, loaded) ? loaded : stage->filtered_dtype,
        .dtype = pf_sampled_dtype(stage),
        .capacity = pf_max(PATCH_BYTES, pf_most_probes(stage->warp) * taps * taps * pixel_bytes)};
    self->sample[0] = choose_kernel(self, self->first_dtype);
    self->sample[1] = choose_kernel(self, stage->filtered_dtype);
    for (int level = stage->warp->first_level; level <= stage->warp->last_level; level++)
        self->needs[level] = pf_job_level_needs(job, level);
    if (!pf_job_loads_plainly(job, self->first_dtype) &&
        !(self->load = pf_evaluator_create(self->kernels, &stage->load, &job->load)))
        return false;
    self->memory = malloc((size_t)self->capacity + PF_PATCH_SLACK);
    self->offsets =
        aligned_alloc(PF_CACHE_LINE, (size_t)pf_scratch_pitch((most_spots + PF_SPAN_SLACK) *
                                                              (int64_t)sizeof(int32_t)));
    return self->memory && self->offsets;
}

void pf_patches_clear(pf_patches *self) {
    free(self->load);
    free(self->memory);
    free(self->offsets);
}

pf_place_rule pf_place_rule_for(const pf_projection *warp, int axis, int level) {
    const int64_t side = axis ? warp->source_height : warp->source_width;
    const double size = (double)pf_level_side(side, level);
    return (pf_place_rule){size / (double)side, size, warp->sampler == PF_SAMPLER_POINT ? 0 : 0.5,
                           warp->border};
}

/* Fetches `count` rows from `first` down while so many pixels are sampled, unless their own pixels
 * lie far apart. */
static pf_fetcher start_fetching(const pf_row *first, const pf_access *access, int64_t count,
                                 int64_t pixels) {
    const pf_row_access row = pf_row_locate(first, access);
    if (!row.memory || pf_abs(row.pixel_stride) > PF_CACHE_LINE)
        return (pf_fetcher){0};
    const int64_t last = (first->pixels - 1) * row.pixel_stride;
    pf_row_stream rows = pf_row_stream_open(row.memory + row.offset + pf_min(last, 0),
                                            pf_abs(last) + 1, access->strides[PF_AXIS_Y], 0, count);
    return pf_row_stream_take(&rows, 0, count, pf_divide_up(pixels, PIXELS_BETWEEN_FETCHES));
}

void pf_patches_begin_tile(pf_patches *self, const pf_tile *tile) {
    const pf_stage *stage = self->job->stage;
    const double *m = stage->warp->inverse, y = (double)(tile->top + tile->bottom) / 2;
    const double here = (double)(tile->left + tile->right) / 2;
    const double there = here + (double)(tile->right - tile->left), w = m[7] * y + m[8];
    for (size_t axis = 0; axis < 2; axis++) {
        const double slope = m[3 * axis], start = m[3 * axis + 1] * y + m[3 * axis + 2];
        const double step = (slope * there + start) / (m[6] * there + w) -
                            (slope * here + start) / (m[6] * here + w);
        self->next_tile[axis] = fabs(step) < (double)PF_MAX_SIDE ? step : 0;
    }
    const pf_row first = pf_tile_output_row(tile, tile->top, stage->channels);
    const int64_t rows = tile->bottom - tile->top;
    self->output = start_fetching(&first, &self->job->output, rows, rows * first.pixels);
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
    int probes, count, taps;
    const pf_access *access; /* NULL if the level needs the load program */
    pf_sample_kernel *sample;
    pf_dtype dtype;
    int64_t pixel_bytes;
    pf_place_rule rules[2];
    pf_box needs;
    pf_fetcher next_tile[MOST_FETCHED_LOADS];
    int fetched_loads;
} request;

static pf_row level_row(const request *r, int64_t y, int64_t left, int64_t right) {
    pf_tile tile = *r->tile;
    tile.source_left = left;
    tile.source_right = right;
    return pf_tile_source_row(&tile, y, r->patches->job->stage->channels);
}

/* Makes the level's own memory the patch, if it has the box as kernels want it. */
static bool borrow(const request *r, pf_box box, pf_sampling *sampling) {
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
    sampling->patch = first.memory + first.offset;
    sampling->pitch = (int32_t)pitch;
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
static int64_t fold_within(int64_t index, const pf_place_rule *rule, int64_t start, int64_t stop) {
    const int folded = pf_fold((int)index, (int)rule->size, (int)rule->border);
    return folded < 0 ? -1 : pf_min(pf_max(folded, start), stop - 1);
}

/* Leaves out the background. */
static void copy_row(const request *r, pf_box box, int64_t y, char *to) {
    const int64_t left = pf_max(box.left, r->needs.left), right = pf_min(box.right, r->needs.right);
    if (left < right)
        read_run(r, y, left, right, to + (left - box.left) * r->pixel_bytes);
    for (int64_t x = box.left; x < box.right; x++) {
        if (x == left && left < right) {
            x = right - 1;
            continue;
        }
        char *pixel = to + (x - box.left) * r->pixel_bytes;
        const int64_t from = fold_within(x, &r->rules[0], r->needs.left, r->needs.right);
        if (from >= left && from < right)
            memcpy(pixel, to + (from - box.left) * r->pixel_bytes, (size_t)r->pixel_bytes);
        else if (from >= 0)
            read_run(r, y, from, from + 1, pixel);
    }
}

static int64_t area_of(pf_box box) {
    return (box.right - box.left) * (box.bottom - box.top);
}

static void copy_box(const request *r, pf_box box, char *to) {
    const bool is_within = box.left >= 0 && box.right <= (int64_t)r->rules[0].size &&
                           box.top >= 0 && box.bottom <= (int64_t)r->rules[1].size;
    if (!is_within && r->rules[0].border == PF_BORDER_BACKGROUND)
        pf_fill_background(r->patches->job->stage, r->dtype, to, area_of(box));
    for (int64_t y = box.top; y < box.bottom; y++, to += (box.right - box.left) * r->pixel_bytes) {
        const int64_t from = fold_within(y, &r->rules[1], r->needs.top, r->needs.bottom);
        if (from >= 0)
            copy_row(r, box, from, to);
    }
}

static bool is_sparse(const request *r, pf_box box, int pixels) {
    return area_of(box) > (int64_t)pixels * r->probes * MOST_PIXELS_PER_SPOT;
}

/* Makes the patch a copy, if that fits and is worth it for so many pixels. */
static bool copy(const request *r, pf_box box, int pixels, pf_sampling *sampling) {
    if (is_sparse(r, box, pixels) || area_of(box) * r->pixel_bytes > r->patches->capacity)
        return false;
    copy_box(r, box, r->patches->memory);
    sampling->patch = r->patches->memory;
    sampling->pitch = (int32_t)((box.right - box.left) * r->pixel_bytes);
    return true;
}

static int taps_before(const request *r) {
    return (r->taps - 1) / 2;
}

/* The taps of all spots within those ranges of indices. */
static pf_box taps_of(const request *r, const int32_t x[2], const int32_t y[2]) {
    const int before = taps_before(r), after = r->taps - before;
    return (pf_box){x[0] - before, x[1] + after, y[0] - before, y[1] + after};
}

static void find_range(const request *r, int axis, int start, int stop, int32_t range[2]) {
    const bool is_whole = stop - start == r->count;
    range[0] = INT32_MAX;
    range[1] = INT32_MIN;
    for (int first = start, rows = is_whole ? 1 : r->probes; rows > 0; rows--, first += r->count)
        r->patches->kernels->warp.spans.bound(range, r->spots[axis].indices + first,
                                              is_whole ? r->probes * r->count : stop - start);
}

static pf_box find_box(const request *r, int start, int stop) {
    int32_t x[2], y[2];
    find_range(r, 0, start, stop, x);
    find_range(r, 1, start, stop, y);
    return taps_of(r, x, y);
}

static pf_sampling start_sampling(const request *r) {
    return (pf_sampling){.pixel_bytes = (int32_t)r->pixel_bytes,
                         .channels = (int32_t)r->patches->job->stage->channels,
                         .offsets = r->patches->offsets,
                         .x_fractions = r->spots[0].fractions,
                         .y_fractions = r->spots[1].fractions,
                         .probes = r->probes,
                         .stride = r->count,
                         .dtype = r->patches->dtype};
}

static char *pixel_at(const request *r, int64_t index) {
    return r->pixels + index * r->patches->job->stage->channels * pf_dtypes[r->patches->dtype].size;
}

/* Given the patch and the offsets. */
static void sample_span(const request *r, pf_sampling *sampling, int first, int count) {
    sampling->x_fractions = r->spots[0].fractions + first;
    sampling->y_fractions = r->spots[1].fractions + first;
    r->sample(pixel_at(r, first), sampling, count);
}

/* For a pixel whose probes lie far apart: its patch is the taps of each, one below the other. */
static void sample_alone(const request *r, pf_sampling *sampling, int pixel) {
    sampling->patch = r->patches->memory;
    sampling->pitch = (int32_t)(r->taps * r->pixel_bytes);
    for (int probe = 0, first = 0; probe < r->probes; probe++, first += r->count) {
        const int32_t x = r->spots[0].indices[first + pixel],
                      y = r->spots[1].indices[first + pixel];
        const int32_t offset = probe * r->taps * sampling->pitch;
        copy_box(r, taps_of(r, (int32_t[]){x, x}, (int32_t[]){y, y}), r->patches->memory + offset);
        for (int i = 0; i <= PF_SPAN_SLACK; i++)
            r->patches->offsets[first + i] = offset;
    }
    sample_span(r, sampling, pixel, 1);
}

/* Fetches go between short spans, because a burst of them would stall. */
static void fetch_some(request *r) {
    for (int i = 0; i < r->fetched_loads; i++)
        pf_fetcher_step(&r->next_tile[i]);
    pf_fetcher_step(&r->patches->output);
}

static void sample_patch(request *r, pf_sampling *sampling, pf_box box, int start, int stop) {
    const pf_span_kernels *kernels = &r->patches->kernels->warp.spans;
    const int32_t left = (int32_t)box.left + taps_before(r),
                  top = (int32_t)box.top + taps_before(r);
    for (int first = start; first < stop; first += PIXELS_BETWEEN_FETCHES) {
        const int count = (int)pf_min(PIXELS_BETWEEN_FETCHES, stop - first);
        for (int row = 0; row < r->probes * r->count; row += r->count)
            kernels->locate(r->patches->offsets + row, r->spots[0].indices + row + first,
                            r->spots[1].indices + row + first, left, top, sampling, count);
        fetch_some(r);
        sample_span(r, sampling, first, count);
    }
}

/* Halves the pixels, whose taps are `box`, until they have a patch. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sample_part(request *r, pf_box box, int start, int stop) {
    pf_sampling sampling = start_sampling(r);
    const int middle = start + (stop - start) / 2;
    if (borrow(r, box, &sampling) || copy(r, box, stop - start, &sampling)) {
        sample_patch(r, &sampling, box, start, stop);
    } else if (middle == start) {
        sample_alone(r, &sampling, start);
    } else {
        sample_part(r, find_box(r, start, middle), start, middle);
        sample_part(r, find_box(r, middle, stop), middle, stop);
    }
}

static bool is_on_level(const request *r, int axis, const int32_t range[2]) {
    return range[0] >= 0 && range[1] < r->rules[axis].size;
}

/* Brings the spots to the level, and returns their taps. */
static pf_box confine_spots(const request *r) {
    int32_t ranges[2][2];
    for (int axis = 0; axis < 2; axis++) {
        find_range(r, axis, 0, r->count, ranges[axis]);
        if (is_on_level(r, axis, ranges[axis]))
            continue;
        r->patches->kernels->warp.spans.confine(r->spots[axis], &r->rules[axis],
                                                r->probes * r->count);
        find_range(r, axis, 0, r->count, ranges[axis]);
    }
    return taps_of(r, ranges[0], ranges[1]);
}

static void fetch_next_tile(request *r, pf_box box) {
    const pf_job *job = r->patches->job;
    const int64_t dx = (int64_t)(r->patches->next_tile[0] * r->rules[0].scale);
    const int64_t dy = (int64_t)(r->patches->next_tile[1] * r->rules[1].scale);
    box = (pf_box){pf_max(box.left + dx, r->needs.left), pf_min(box.right + dx, r->needs.right),
                   pf_max(box.top + dy, r->needs.top), pf_min(box.bottom + dy, r->needs.bottom)};
    if (box.left >= box.right || box.top >= box.bottom || is_sparse(r, box, r->count))
        return;
    const pf_row first = level_row(r, box.top, box.left, box.right);
    r->fetched_loads = r->access ? 1 : (int)pf_min(job->stage->load.load_count, MOST_FETCHED_LOADS);
    for (int i = 0; i < r->fetched_loads; i++)
        r->next_tile[i] = start_fetching(&first, r->access ? r->access : &job->load.loads[i],
                                         box.bottom - box.top, r->count);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the request writes it
static request make_request(pf_patches *self, const pf_tile *tile, int level,
                            const pf_spots spots[2], int probes, int count, char *pixels) {
    const pf_job *job = self->job;
    const pf_projection *warp = job->stage->warp;
    const int later = level - warp->first_level;
    const pf_dtype dtype = later ? job->stage->filtered_dtype : self->first_dtype;
    return (request){
        .patches = self,
        .tile = tile,
        .spots = spots,
        .pixels = pixels,
        .probes = probes,
        .count = count,
        .taps = pf_sampler_taps(warp->sampler),
        .access = later        ? &job->pyramid.loads[later - 1]
                  : self->load ? NULL
                               : &job->load.loads[0],
        .sample = self->sample[later > 0],
        .dtype = dtype,
        .pixel_bytes = job->stage->channels * pf_dtypes[dtype].size,
        .rules = {pf_place_rule_for(warp, 0, level), pf_place_rule_for(warp, 1, level)},
        .needs = self->needs[level]};
}

void pf_patches_sample(pf_patches *self, const pf_tile *tile, int level, const pf_spots spots[2],
                       int probes, int count, char *pixels) {
    request r = make_request(self, tile, level, spots, probes, count, pixels);
    const pf_box box = confine_spots(&r);
    fetch_next_tile(&r, box);
    sample_part(&r, box, 0, count);
}

bool pf_patches_sample_lattice(pf_patches *self, const pf_tile *tile, int level,
                               const pf_lattice lattices[2], const pf_spots scratch[2],
                               char *pixels) {
    const int width = (int)(tile->right - tile->left), height = (int)(tile->bottom - tile->top);
    request r = make_request(self, tile, level, scratch, 1, width * height, pixels);
    int32_t ranges[2][2] = {{INT32_MAX, INT32_MIN}, {INT32_MAX, INT32_MIN}};
    pf_lattice in_patch[] = {lattices[0], lattices[1]};
    for (int axis = 0; axis < 2; axis++) {
        int32_t corners[4];
        for (int i = 0; i < 4; i++)
            corners[i] =
                pf_lattice_index(&lattices[axis], i % 2 * (width - 1), i / 2 * (height - 1));
        self->kernels->warp.spans.bound(ranges[axis], corners, 4);
        if (!is_on_level(&r, axis, ranges[axis]))
            return false;
        in_patch[axis].index -= ranges[axis][0];
    }
    const pf_box box = taps_of(&r, ranges[0], ranges[1]);
    pf_sampling sampling = start_sampling(&r);
    if (!borrow(&r, box, &sampling) && !copy(&r, box, r.count, &sampling))
        return false;
    fetch_next_tile(&r, box);
    for (int row = 0; row < height; row++) {
        self->kernels->warp.spans.locate_row(self->offsets, scratch[0].fractions,
                                             scratch[1].fractions, in_patch, row, &sampling, width);
        fetch_some(&r);
        r.sample(pixel_at(&r, (int64_t)row * width), &sampling, width);
    }
    return true;
}
