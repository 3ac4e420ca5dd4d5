/* Filtering stages: two passes over each tile, with the rows between them kept in cache. */
#include "core/status.h"
#include "core/threads.h"
#include "cpu/fetch.h"
#include "cpu/memo.h"
#include "cpu/recipe.h"
#include "cpu/row_taps.h"
#include "cpu/stages.h"
#include "cpu/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Of the rows that a thread works on at once, which should stay in L2. */
    WORKING_BYTES = 384 << 10,
    /* Of the rows and columns that the horizontal pass has in hand, which should stay in L1. */
    CHUNK_BYTES = 24 << 10,
    /* Source taps to a strip or chunk, at least, so that their overlap is a small part. */
    LEAST_SPAN_IN_TAPS = 4,
    /* But a longer filter than this gets a strip or chunk of its own length. */
    LONGEST_WIDENED_SPAN = 4096,
    /* More rows than this, fetched early, would push those in use out of L2. */
    LONGEST_LEAD = 24,
    /* A processor foresees only long rows, and that gains more than their staying in L2 would. */
    SHORTEST_FORESEEN_ROW = 12 << 10,
    FORESEEN_ROW_BYTES = 64 << 10, /* of a strip's source and output together */
};

/* Of the rows that the vertical pass needs from memory, those fetched during the other pass. */
static const double HORIZONTAL_SHARE = 0.25;

typedef struct filter {
    const pf_job *job;
    const pf_kernels *kernels;
    const pf_pass_kernels *passes;
    pf_rows_kernel *blend_rows;
    pf_recipe recipe;
    pf_tiling tiling;
    /* Whether the passes read the source, and write the output, where they lie. */
    bool reads_directly, writes_directly;
    int64_t rows_at_once; /* of the source, under the rows that a first vertical pass computes */
    int64_t lead;     /* rows that are fetched during the horizontal pass, for the vertical one */
    bool is_foreseen; /* the source is left to the processor to fetch */
    int64_t chunk_width, chunk_source_width;
    pf_memo *memo; /* if not NULL, holds all tiles' intermediate rows */
} filter;

typedef struct filter_worker {
    const filter *filter;
    pf_tile tile;
    pf_evaluator *load, *store;
    pf_scratch_rows loaded, intermediate, unstored;
    pf_scratch_rows source_columns, columns;
    const void **tap_rows;
    pf_row_taps *row_taps;
    /* The tile's rows of the first load and of the output, where they are worth fetching. */
    pf_row_stream source_rows, output_rows;
    /* Of the tile's top left corner, where it is read or written directly. */
    const char *source;
    char *output;
} filter_worker;

static const void *source_row(const filter_worker *self, int64_t y) {
    if (self->load)
        return pf_scratch_row(&self->loaded, y);
    const int64_t pitch = self->filter->job->load.loads[0].strides[PF_AXIS_Y];
    return self->source + (y - self->tile.source_top) * pitch;
}

static void *output_row(const filter_worker *self, int64_t y) {
    if (self->store)
        return pf_scratch_row(&self->unstored, y);
    return self->output + (y - self->tile.top) * self->filter->job->output.strides[PF_AXIS_Y];
}

/* Makes source_row() valid for rows [start, stop). */
static void load_rows(const filter_worker *self, int64_t start, int64_t stop) {
    const int64_t channels = self->filter->job->stage->channels;
    for (int64_t y = start; self->load && y < stop; y++) {
        const pf_row row = pf_tile_source_row(&self->tile, y, channels);
        const pf_row_access loaded = pf_row_dense(pf_scratch_row(&self->loaded, y),
                                                  self->filter->recipe.sample_dtype, channels);
        pf_evaluate_row(self->load, &row, NULL, &loaded);
    }
}

/* Finishes what was written to output_row() for rows [start, stop). */
static void store_rows(const filter_worker *self, int64_t start, int64_t stop) {
    const pf_job *job = self->filter->job;
    for (int64_t y = start; self->store && y < stop; y++) {
        const pf_row row = pf_tile_output_row(&self->tile, y, job->stage->channels);
        const pf_row_access filtered =
            pf_row_dense(output_row(self, y), self->filter->recipe.sample_dtype, row.channels);
        const pf_row_access output = pf_row_locate_output(&row, job);
        pf_evaluate_row(self->store, &row, &filtered, &output);
    }
}

/* The rows of an access from this one to `stop`; none unless a row is one run of memory. */
static pf_row_stream rows_of(const pf_access *access, const pf_row *row, int64_t stop) {
    const int64_t stride = access->strides[PF_AXIS_X];
    if (!access->memory || stride <= 0 || stride > PF_CACHE_LINE)
        return (pf_row_stream){0};
    return pf_row_stream_open((char *)access->memory + pf_row_locate(row, access).offset,
                              row->pixels * stride, access->strides[PF_AXIS_Y],
                              row->start[PF_AXIS_Y], stop);
}

/* The source up to the end of the blend at output row y, and `lead` rows further. */
static pf_fetcher upcoming_source(filter_worker *self, int64_t y, int64_t lead, int64_t results) {
    if (y >= self->tile.bottom)
        return (pf_fetcher){0};
    int64_t start, stop;
    pf_weights_span(self->filter->job->stage->vertical, y, pf_min(y + 2, self->tile.bottom), &start,
                    &stop);
    return pf_row_stream_take(&self->source_rows, start, stop + lead, results);
}

static int64_t source_stop(const filter_worker *self, int64_t y) {
    const pf_weights *vertical = self->filter->job->stage->vertical;
    return (int64_t)vertical->first[y] + vertical->count[y];
}

/* Computes the rows that pf_row_taps_take() gave, from the source if this is the first pass. */
PF_INLINE void blend_vertically(const filter_worker *self, pf_row_blend *blend,
                                const int32_t *sources, bool first) {
    const pf_tile *tile = &self->tile;
    for (int k = 0; k < blend->taps; k++)
        self->tap_rows[k] =
            first ? source_row(self, sources[k]) : pf_scratch_row(&self->intermediate, sources[k]);
    blend->rows = self->tap_rows;
    blend->shift = self->filter->recipe.vertical_shift;
    const int64_t pixels =
        first ? tile->source_right - tile->source_left : tile->right - tile->left;
    self->filter->blend_rows(blend, pixels * self->filter->job->stage->channels);
}

/* Filters `count` rows, and fetches the upcoming ones meanwhile. The rest of the band repeats the
 * last. */
static void blend_horizontally(const filter_worker *self, void **out, const void **in,
                               int64_t count, pf_fetcher source, pf_fetcher output) {
    const filter *shared = self->filter;
    const pf_recipe *recipe = &shared->recipe;
    const pf_stage *stage = shared->job->stage;
    const pf_tile *tile = &self->tile;
    if (recipe->blend_row) {
        for (int64_t i = 0; i < count; i++)
            recipe->blend_row(out[i], in[i], tile->source_left, recipe->horizontal, tile->left,
                              tile->right, stage->channels);
        return;
    }

    for (int64_t i = count; i < PF_BAND; i++) {
        in[i] = in[count - 1];
        out[i] = out[count - 1];
    }

    pf_fetcher upcoming[] = {source, output};
    pf_column_blend blend = {.out = self->columns.memory,
                             .columns = self->source_columns.memory,
                             .taps = recipe->horizontal,
                             .channels = stage->channels,
                             .shift = recipe->horizontal_shift,
                             .upcoming = upcoming};
    for (blend.start = tile->left; blend.start < tile->right; blend.start = blend.stop) {
        int64_t end;
        blend.stop = pf_min(blend.start + shared->chunk_width, tile->right) + 1;
        do
            pf_weights_span(stage->horizontal, blend.start, --blend.stop, &blend.origin, &end);
        while (end - blend.origin > shared->chunk_source_width);
        if (recipe->paired) {
            blend.origin = recipe->horizontal->sources[blend.start];
            end += (end - blend.origin) % 2;
        }

        shared->passes->to_columns(self->source_columns.memory, in,
                                   blend.origin - tile->source_left, end - tile->source_left,
                                   tile->source_right - tile->source_left, stage->channels);
        shared->passes->blend_columns(&blend);
        shared->passes->to_rows(out, blend.out, (blend.start - tile->left) * stage->channels,
                                (blend.stop - blend.start) * stage->channels);
    }
}

static void run_vertical_first(filter_worker *self) {
    const pf_weights *vertical = self->filter->job->stage->vertical;
    const pf_tile *tile = &self->tile;
    const int64_t lead = self->filter->lead;
    const int64_t width = tile->right - tile->left;
    const int64_t samples =
        (tile->source_right - tile->source_left) * self->filter->job->stage->channels;
    int64_t loaded = tile->source_top;
    for (int64_t top = tile->top; top < tile->bottom; top += PF_BAND) {
        const int64_t count = pf_min(PF_BAND, tile->bottom - top);
        const void *in[PF_BAND];
        void *out[PF_BAND];
        for (int64_t i = 0, rows; i < count; i += rows) {
            const int64_t y = top + i;
            const bool may_pair = i + 1 < count && source_stop(self, y + 1) - vertical->first[y] <=
                                                       self->filter->rows_at_once;
            pf_row_blend blend;
            const int32_t *sources;
            rows = pf_row_taps_take(self->row_taps, y, may_pair, &blend, &sources);
            load_rows(self, pf_max(loaded, vertical->first[y]), source_stop(self, y + rows - 1));
            loaded = source_stop(self, y + rows - 1);
            for (int64_t j = 0; j < rows; j++) {
                in[i + j] = blend.out[j] = pf_scratch_row(&self->intermediate, i + j);
                out[i + j] = output_row(self, y + j);
            }
            blend.upcoming =
                upcoming_source(self, y + rows, lead * (PF_BAND - i - rows) / PF_BAND, samples);
            blend_vertically(self, &blend, sources, true);
        }
        const int64_t next = self->store ? top : top + count;
        blend_horizontally(self, out, in, count, upcoming_source(self, top + count, lead, width),
                           pf_row_stream_take(&self->output_rows, next, next + PF_BAND, width));
        store_rows(self, top, top + count);
    }
}

static void run_horizontal_first(filter_worker *self) {
    const pf_weights *vertical = self->filter->job->stage->vertical;
    const pf_tile *tile = &self->tile;
    int64_t ready = self->filter->memo ? self->filter->memo->ready : tile->source_top;
    const int64_t lead = self->filter->lead;
    const int64_t width = tile->right - tile->left;
    for (int64_t y = tile->top, band_top = y, rows; y < tile->bottom; y += rows) {
        ready = pf_max(ready, vertical->first[y]);
        while (ready < source_stop(self, y)) {
            const int64_t count = pf_min(PF_BAND, tile->source_bottom - ready);
            const void *in[PF_BAND];
            void *out[PF_BAND];
            load_rows(self, ready, ready + count);
            for (int64_t i = 0; i < count; i++) {
                in[i] = source_row(self, ready + i);
                out[i] = pf_scratch_row(&self->intermediate, ready + i);
            }
            ready += count;
            band_top = y;
            blend_horizontally(
                self, out, in, count,
                pf_row_stream_take(&self->source_rows, ready, ready + PF_BAND, width),
                pf_row_stream_take(&self->output_rows, y, y + 2 + lead, width));
        }
        const bool may_pair = y + 1 < tile->bottom && source_stop(self, y + 1) <= ready;
        pf_row_blend blend;
        const int32_t *sources;
        rows = pf_row_taps_take(self->row_taps, y, may_pair, &blend, &sources);
        for (int64_t j = 0; j < rows; j++)
            blend.out[j] = output_row(self, y + j);
        const int64_t next = y + rows;
        const int64_t used = (int64_t)(HORIZONTAL_SHARE * (double)(next - band_top));
        blend.upcoming =
            pf_row_stream_take(&self->output_rows, next, next + 2 + pf_max(lead - used, 0),
                               width * self->filter->job->stage->channels);
        blend_vertically(self, &blend, sources, false);
        store_rows(self, y, y + rows);
    }
}

static void run_tile(filter_worker *self, int64_t index) {
    const pf_job *job = self->filter->job;
    self->tile = pf_tiling_tile(&self->filter->tiling, index);
    const pf_row first_source = pf_tile_source_row(&self->tile, self->tile.source_top, 1);
    const pf_row first_output = pf_tile_output_row(&self->tile, self->tile.top, 1);
    if (job->stage->load.load_count > 0 && !self->filter->is_foreseen)
        self->source_rows = rows_of(&job->load.loads[0], &first_source, self->tile.source_bottom);
    self->output_rows = rows_of(&job->output, &first_output, self->tile.bottom);
    if (!self->load) {
        const pf_row_access source = pf_row_locate(&first_source, &job->load.loads[0]);
        self->source = source.memory + source.offset;
    }
    if (!self->store) {
        const pf_row_access output = pf_row_locate_output(&first_output, job);
        self->output = output.memory + output.offset;
    }
    if (self->filter->memo)
        self->intermediate = pf_memo_rows(self->filter->memo, self->tile.left);
    if (self->filter->recipe.order == PF_VERTICAL_FIRST)
        run_vertical_first(self);
    else
        run_horizontal_first(self);
}

static bool start_worker(filter_worker *self) {
    const filter *shared = self->filter;
    const pf_job *job = shared->job;
    const pf_stage *stage = job->stage;
    const bool vertical_first = shared->recipe.order == PF_VERTICAL_FIRST;
    const int64_t taps = stage->vertical->taps;
    const int64_t band =
        pf_min(PF_BAND, vertical_first ? shared->tiling.height : stage->vertical->axis.source_size);
    const int64_t width = shared->tiling.width;
    const int64_t source_width = shared->tiling.source_width;
    const int64_t pixel = stage->channels * pf_dtypes[shared->recipe.sample_dtype].size;
    const int64_t between = stage->channels * shared->recipe.intermediate_size;
    const int64_t column = stage->channels * shared->recipe.column_size * PF_BAND;
    const int64_t result = stage->channels * shared->recipe.result_size * PF_BAND;
    /* Windows of weights are padded with zeros, which reach past a chunk's sources. */
    const int64_t padding = shared->recipe.blend_row ? 0 : shared->recipe.horizontal->stride + 2;

    if (!shared->reads_directly) {
        self->load = pf_evaluator_create(shared->kernels, &stage->load, &job->load);
        if (!self->load ||
            !pf_scratch_rows_alloc(&self->loaded, vertical_first ? shared->rows_at_once : band,
                                   source_width * pixel))
            return false;
    }
    if (!shared->writes_directly) {
        self->store = pf_evaluator_create(shared->kernels, &stage->store, &job->store);
        if (!self->store ||
            !pf_scratch_rows_alloc(&self->unstored, vertical_first ? band : 2, width * pixel))
            return false;
    }
    self->tap_rows = malloc(2 * (size_t)shared->recipe.vertical->stride * sizeof(*self->tap_rows));
    self->row_taps = pf_row_taps_create(&shared->recipe);
    if (!self->tap_rows || !self->row_taps ||
        !pf_scratch_rows_alloc(&self->source_columns, 1,
                               (shared->chunk_source_width + padding) * column))
        return false;
    if (padding)
        memset(self->source_columns.memory, 0, (size_t)self->source_columns.pitch);
    return (shared->memo ||
            pf_scratch_rows_alloc(&self->intermediate, vertical_first ? band : taps + band,
                                  (vertical_first ? source_width : width) * between)) &&
           pf_scratch_rows_alloc(&self->columns, 1, shared->chunk_width * result);
}

static void work(void *context, pf_tasks *tasks) {
    filter_worker self = {.filter = context};
    if (start_worker(&self))
        for (int64_t index; pf_tasks_next(tasks, &index);)
            run_tile(&self, index);
    free(self.load);
    free(self.store);
    free(self.loaded.memory);
    if (!self.filter->memo)
        free(self.intermediate.memory);
    free(self.unstored.memory);
    free(self.source_columns.memory);
    free(self.columns.memory);
    free((void *)self.tap_rows);
    free(self.row_taps);
}

/* The outputs that fit `budget`, if each source and each output pixel takes so many bytes. */
static int64_t width_within(const pf_weights *horizontal, double budget, double source_bytes,
                            double output_bytes) {
    const double ratio = pf_axis_ratio(&horizontal->axis);
    const double fitting = budget / (ratio * source_bytes + output_bytes);
    const double least_span = fmin(LEAST_SPAN_IN_TAPS * horizontal->taps, LONGEST_WIDENED_SPAN);
    return (int64_t)fmax(fmax(fitting, least_span / fmax(ratio, 1)), 1);
}

static void choose_tiles(filter *self) {
    const pf_stage *stage = self->job->stage;
    const pf_weights *horizontal = stage->horizontal;
    const bool vertical_first = self->recipe.order == PF_VERTICAL_FIRST;
    const double taps = stage->vertical->taps;
    const double pixel = (double)(stage->channels * pf_dtypes[self->recipe.sample_dtype].size);
    const double between = (double)(stage->channels * self->recipe.intermediate_size);
    const double ratio = pf_axis_ratio(&horizontal->axis);

    self->rows_at_once =
        (int64_t)(taps + fmin(taps - 1, ceil(pf_axis_ratio(&stage->vertical->axis)) + 1));
    const double down = pf_axis_ratio(&stage->vertical->axis);
    const double band_rows = PF_BAND * (vertical_first ? down : 1 / down);
    self->lead = (int64_t)fmin(HORIZONTAL_SHARE * band_rows, LONGEST_LEAD);
    self->is_foreseen =
        vertical_first && self->reads_directly &&
        self->rows_at_once <= self->kernels->rows_foreseen &&
        (horizontal->axis.stop - horizontal->axis.start) * pixel >= SHORTEST_FORESEEN_ROW;
    int64_t width = vertical_first ? width_within(horizontal, WORKING_BYTES,
                                                  taps * pixel + PF_BAND * between, PF_BAND * pixel)
                                   : width_within(horizontal, WORKING_BYTES, PF_BAND * pixel,
                                                  (taps + PF_BAND) * between);
    if (self->is_foreseen)
        width = width_within(horizontal, FORESEEN_ROW_BYTES, pixel, pixel);
    const double nanoseconds =
        self->recipe.nanoseconds * (double)stage->channels +
        pf_programs_nanoseconds(stage, ratio * pf_axis_ratio(&stage->vertical->axis));
    self->tiling = pf_tiling_choose(self->job, width, nanoseconds);

    if (self->recipe.blend_row)
        return;
    const double column = (double)(stage->channels * self->recipe.column_size * PF_BAND);
    const double result = (double)(stage->channels * self->recipe.result_size * PF_BAND);
    const double read = PF_BAND * (vertical_first ? between : pixel);
    const double written = PF_BAND * (vertical_first ? pixel : between);
    self->chunk_width = pf_min(
        width_within(horizontal, CHUNK_BYTES, read + column, result + written), self->tiling.width);
    self->chunk_source_width =
        pf_min((int64_t)ceil((double)(self->chunk_width - 1) * ratio) + horizontal->taps,
               self->tiling.source_width);
}

static bool is_dense(const pf_access *access, int64_t channels) {
    const int64_t size = pf_dtypes[access->dtype].size;
    return access->strides[PF_AXIS_X] == channels * size &&
           (channels == 1 || access->strides[PF_AXIS_CHANNEL] == size);
}

static void describe(const filter *self, pf_text *text) {
    static const char *const precisions[PF_PRECISION_COUNT] = {"fixed", "float32", "float64",
                                                               "exact"};
    pf_text_add(text, "filter_%s_%s, %s first, %s load, %s store, ",
                precisions[self->recipe.precision], self->kernels->instruction_set,
                self->recipe.order == PF_VERTICAL_FIRST ? "vertical" : "horizontal",
                self->reads_directly ? "direct" : "fused",
                self->writes_directly ? "direct" : "fused");
    pf_tiling_describe(&self->tiling, text);
}

pf_status pf_cpu_filter(const pf_job *job, pf_text *description, pf_error *error) {
    const pf_stage *stage = job->stage;
    filter self = {.job = job, .kernels = pf_kernels_get(job->disable)};
    PF_TRY(pf_recipe_choose(&self.recipe, stage, error));
    self.passes = &self.kernels->passes[self.recipe.precision][self.recipe.order];
    self.blend_rows =
        self.recipe.short_sums ? self.kernels->blend_short_rows : self.passes->blend_rows;
    self.reads_directly = pf_job_loads_plainly(job, self.recipe.sample_dtype) &&
                          is_dense(&job->load.loads[0], stage->channels);
    self.writes_directly = pf_job_stores_plainly(job, self.recipe.sample_dtype) &&
                           is_dense(&job->output, stage->channels);
    choose_tiles(&self);

    if (description) {
        describe(&self, description);
        return PF_OK;
    }
    self.memo = pf_memo_open(&self.tiling, &self.recipe);
    if (!pf_parallel_for(self.tiling.count, self.tiling.threads, work, &self))
        return pf_out_of_memory(error);
    if (self.memo)
        pf_memo_advance(self.memo, job);
    return PF_OK;
}
