/* Warping stages: tiles are shared among threads, sampled and stored. */
#include "core/status.h"
#include "core/threads.h"
#include "cpu/patches.h"
#include "cpu/sampler.h"
#include "cpu/stages.h"
#include "plan/backend.h"

#include <stdlib.h>
#include <string.h>

enum {
    TILE_BYTES = 256 << 10, /* of its pixels, at most, unless it is one */
    TILES_PER_TASK = 8,     /* side by side */
    MOST_PIXEL_BYTES = 1 << 23,
};

typedef struct warp_worker {
    const pf_job *job;
    const pf_kernels *kernels;
    pf_dtype dtype; /* of what is sampled */
    pf_tile_sampler *sampler;
    pf_evaluator *store; /* NULL where the program is plain */
} warp_worker;

static void run_tile(const warp_worker *self, const pf_tile *tile) {
    const int64_t channels = self->job->stage->channels;
    int64_t pitch;
    pf_row_access pixels =
        pf_row_dense(pf_sample_tile(self->sampler, tile, &pitch), self->dtype, channels);
    pf_row row = pf_tile_output_row(tile, tile->top, channels);
    pf_row_access output = pf_row_locate_output(&row, self->job);
    const int64_t size = pixels.pixel_stride, output_pitch = self->job->output.strides[PF_AXIS_Y];
    const bool copies_pixels =
        !self->store && (channels == 1 || output.channel_stride == pixels.channel_stride);
    if (copies_pixels && output.pixel_stride != size && output_pitch == size) {
        self->kernels->transpose(output.memory + output.offset, output.pixel_stride, pixels.memory,
                                 size, pitch, row.pixels, tile->bottom - tile->top, (int)size);
        return;
    }
    for (; row.start[PF_AXIS_Y] < tile->bottom; row.start[PF_AXIS_Y]++) {
        if (self->store)
            pf_evaluate_row(self->store, &row, &pixels, &output);
        else if (copies_pixels && output.pixel_stride == size)
            memcpy(output.memory + output.offset, pixels.memory + pixels.offset,
                   (size_t)(row.pixels * size));
        else
            pf_row_copy(self->kernels, &row, &output, &pixels, NULL);
        pixels.offset += pitch;
        output.offset += output_pitch;
    }
}

/* Tasks and tiles begin at multiples of their sides, and the region clips them. */
typedef struct warp_tasks {
    pf_tiling tiling;
    int64_t tile_width;
} warp_tasks;

static void run_task(const warp_worker *self, const warp_tasks *all, int64_t index) {
    const pf_box region = pf_region_box(&self->job->region);
    pf_tile tile = pf_tiling_tile(&all->tiling, index);
    const int64_t left = tile.left - region.left % all->tile_width;
    const int64_t top = tile.top - region.top % all->tiling.height;
    const int64_t right = pf_min(left + all->tiling.width, region.right);
    tile.top = pf_max(top, region.top);
    tile.bottom = pf_min(top + all->tiling.height, region.bottom);
    for (int64_t x = left; x < right; x += all->tile_width) {
        tile.left = pf_max(x, region.left);
        tile.right = pf_min(x + all->tile_width, right);
        run_tile(self, &tile);
    }
}

static void work(void *context, pf_tasks *tasks) {
    const warp_tasks *all = context;
    const pf_job *job = all->tiling.job;
    const pf_stage *stage = job->stage;
    const pf_box region = pf_region_box(&job->region);
    const int pixels = (int)(pf_min(all->tile_width, region.right - region.left) *
                             pf_min(all->tiling.height, region.bottom - region.top));
    warp_worker self = {.job = job,
                        .kernels = pf_kernels_get(job->disable),
                        .dtype = pf_sampled_dtype(stage),
                        .sampler = pf_tile_sampler_create(job, pixels)};
    if (self.sampler &&
        (pf_job_stores_plainly(job, self.dtype) ||
         (self.store = pf_evaluator_create(self.kernels, &stage->store, &job->store))))
        for (int64_t index; pf_tasks_next(tasks, &index);)
            run_task(&self, all, index);
    pf_tile_sampler_destroy(self.sampler);
    free(self.store);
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
    warp_tasks tasks = {{.job = job, .height = PF_WARP_CELL_HEIGHT}, PF_WARP_CELL_WIDTH};
    pf_tiling *tiling = &tasks.tiling;
    while (tasks.tile_width > 1 && tasks.tile_width * tiling->height * pixel_bytes > TILE_BYTES)
        *(tiling->height > 1 ? &tiling->height : &tasks.tile_width) /= 2;
    tiling->width = TILES_PER_TASK * tasks.tile_width;
    tiling->across = pf_divide_up(box.left % tasks.tile_width + columns, tiling->width);
    tiling->down = pf_divide_up(box.top % tiling->height + rows, tiling->height);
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
