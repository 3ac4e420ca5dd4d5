#include "cpu/tiles.h"

#include "core/status.h"
#include "core/threads.h"
#include "cpu/schedule.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* With this many tiles each, threads finish close together although their speeds differ. */
enum { TILES_PER_THREAD = 8 };

static int64_t extent(const pf_job *job, int axis) {
    return job->region.stop[axis] - job->region.start[axis];
}

/* Tiles one above the other both load the source rows that they share. This height keeps those to
 * an eighth of a tile's, and is whole bands. */
static int64_t least_height(const pf_weights *vertical) {
    const double shared = fmax(vertical->taps / pf_axis_ratio(&vertical->axis) - 1, 1);
    return pf_round_up((int64_t)fmin(8 * shared, (double)PF_MAX_SIDE), PF_BAND);
}

pf_tiling pf_tiling_choose(const pf_job *job, int64_t width, double nanoseconds) {
    const int64_t planes = extent(job, PF_AXIS_IMAGE) * extent(job, PF_AXIS_PLANE);
    const int64_t columns = extent(job, PF_AXIS_X);
    const int64_t rows = extent(job, PF_AXIS_Y);
    const int threads =
        pf_threads_for(nanoseconds * (double)planes * (double)(columns * rows), job->threads);

    const int64_t wanted =
        threads > 1 ? pf_divide_up((int64_t)threads * TILES_PER_THREAD, planes) : 1;
    int64_t across = pf_divide_up(columns, pf_max(width, 1));
    pf_tiling tiling = {.job = job};
    tiling.height = pf_round_up(pf_divide_up(rows, pf_divide_up(wanted, across)), PF_BAND);
    tiling.height = pf_min(pf_max(tiling.height, least_height(job->stage->vertical)), rows);
    tiling.down = pf_divide_up(rows, tiling.height);
    across = pf_max(across, pf_divide_up(threads, planes * tiling.down));
    tiling.width = pf_divide_up(columns, across);
    tiling.across = pf_divide_up(columns, tiling.width);
    tiling.count = planes * tiling.down * tiling.across;
    tiling.threads = (int)pf_min(threads, tiling.count);

    for (int64_t i = 0; i < tiling.across; i++) {
        const pf_tile tile = pf_tiling_tile(&tiling, i);
        tiling.source_width = pf_max(tiling.source_width, tile.source_right - tile.source_left);
    }
    return tiling;
}

pf_tile pf_tiling_tile(const pf_tiling *tiling, int64_t index) {
    const pf_job *job = tiling->job;
    const int64_t plane = index / (tiling->across * tiling->down);
    pf_tile tile = {
        .image = plane / extent(job, PF_AXIS_PLANE),
        .plane = plane % extent(job, PF_AXIS_PLANE),
        .left = job->region.start[PF_AXIS_X] + index % tiling->across * tiling->width,
        .top =
            job->region.start[PF_AXIS_Y] + index / tiling->across % tiling->down * tiling->height,
    };
    tile.right = pf_min(tile.left + tiling->width, job->region.stop[PF_AXIS_X]);
    tile.bottom = pf_min(tile.top + tiling->height, job->region.stop[PF_AXIS_Y]);
    if (!job->stage->vertical)
        return tile;
    pf_weights_span(job->stage->horizontal, tile.left, tile.right, &tile.source_left,
                    &tile.source_right);
    pf_weights_span(job->stage->vertical, tile.top, tile.bottom, &tile.source_top,
                    &tile.source_bottom);
    return tile;
}

void pf_tiling_describe(const pf_tiling *tiling, pf_text *text) {
    pf_text_add(text, "%" PRId64 " tile%s of %" PRId64 "x%" PRId64 " on %d thread%s", tiling->count,
                tiling->count == 1 ? "" : "s", tiling->width, tiling->height, tiling->threads,
                tiling->threads == 1 ? "" : "s");
}

static double pixel_nanoseconds(const pf_program *program, int64_t channels) {
    return pf_program_nanoseconds(program) * (double)(program->per_pixel ? 1 : channels);
}

double pf_programs_nanoseconds(const pf_stage *stage, double loads_per_output) {
    return pixel_nanoseconds(&stage->load, stage->channels) * loads_per_output +
           pixel_nanoseconds(&stage->store, stage->channels);
}

static pf_row row_of(const pf_tile *tile, int64_t y, int64_t left, int64_t right,
                     int64_t channels) {
    return (pf_row){
        .ndim = PF_RESAMPLE_AXES,
        .start = {[PF_AXIS_IMAGE] = tile->image,
                  [PF_AXIS_PLANE] = tile->plane,
                  [PF_AXIS_Y] = y,
                  [PF_AXIS_X] = left},
        .pixel_axis = PF_AXIS_X,
        .channel_axis = PF_AXIS_CHANNEL,
        .pixels = right - left,
        .channels = channels,
    };
}

pf_row pf_tile_source_row(const pf_tile *tile, int64_t y, int64_t channels) {
    return row_of(tile, y, tile->source_left, tile->source_right, channels);
}

pf_row pf_tile_output_row(const pf_tile *tile, int64_t y, int64_t channels) {
    return row_of(tile, y, tile->left, tile->right, channels);
}

bool pf_job_loads_plainly(const pf_job *job, pf_dtype dtype) {
    const pf_program *load = &job->stage->load;
    return pf_program_is_plain(load, PF_CODE_LOAD) && load->result_dtype == dtype &&
           job->load.loads[0].dtype == dtype;
}

bool pf_job_stores_plainly(const pf_job *job, pf_dtype dtype) {
    return pf_program_is_plain(&job->stage->store, PF_CODE_FILTERED) && job->output.dtype == dtype;
}

int64_t pf_scratch_pitch(int64_t row_bytes) {
    /* With an odd number of lines, the same place in successive rows falls in other cache sets. */
    return (pf_divide_up(row_bytes, PF_CACHE_LINE) | 1) * PF_CACHE_LINE;
}

bool pf_scratch_rows_alloc(pf_scratch_rows *rows, int64_t count, int64_t row_bytes) {
    rows->pitch = pf_scratch_pitch(row_bytes);
    rows->count = count;
    rows->memory = NULL;
    if (rows->pitch <= PTRDIFF_MAX / count)
        rows->memory = aligned_alloc(PF_CACHE_LINE, (size_t)(count * rows->pitch));
    return rows->memory != NULL;
}
