#include "gpu/partition.h"

#include "core/status.h"

enum {
    /* Of what a block keeps beside its tile. More would leave room for too few blocks. */
    MAX_ROW_RECORD_BYTES = 12 << 10,
    MAX_STAGED_GROUP_BYTES = 32 << 10,
    MAX_RESULT_BYTES = 48 << 10,
    MAX_SCRATCH_BYTES = 64 << 20,
    LEAST_PART_HEIGHT = 16,
};

/* The groups of `size` outputs that the rectangle touches along an axis. */
static int64_t groups_touched(const pf_job *job, int axis, int size) {
    return pf_divide_up(job->region.stop[axis], size) - job->region.start[axis] / size;
}

/* A tile begins at a whole run, so it may hold up to a run's positions before its first pixel. */
static int32_t pixels_held(const pf_gpu_tiling *tiling) {
    const pf_gpu_ends *ends = &tiling->ends;
    const int positions = (tiling->threads - 1) * ends->run + 1;
    return positions / (ends->flat ? ends->channels : 1) / tiling->step * tiling->step;
}

static pf_status measure_groups(pf_gpu_partition *p, const pf_gpu_tiling *tiling,
                                const pf_weights *weights, pf_error *error) {
    p->group_shape =
        (pf_gpu_grouping){tiling->group, tiling->step, tiling->alignment, tiling->ends.size};
    PF_TRY(pf_gpu_measure_records(weights, &p->group_shape, p->held, &p->groups, error));
    /* Beyond half, most of a tile's sources would also be its neighbour's. */
    p->chunked = tiling->manner != PF_GPU_IN_PARTS && p->groups.steps * tiling->step > p->held / 2;
    if (!p->chunked)
        return PF_OK;
    p->group_shape.alignment = tiling->step;
    return pf_gpu_measure_records(weights, &p->group_shape, p->held, &p->groups, error);
}

/* The results begin at a multiple of four positions, and end with a whole run. */
static int64_t result_pitch(const pf_gpu_tiling *tiling, int64_t groups) {
    const pf_gpu_ends *ends = &tiling->ends;
    return pf_gpu_row_pitch(groups * tiling->group * ends->channels +
                            (ends->store_flat ? 1 : ends->channels) * (2 + ends->store_run));
}

static int64_t result_bytes(const pf_gpu_tiling *tiling, int64_t groups) {
    return tiling->rows * result_pitch(tiling, groups) * tiling->ends.size;
}

static int64_t shared_bytes(const pf_gpu_partition *p, const pf_gpu_tiling *tiling) {
    return pf_gpu_tile_bytes(tiling) + result_bytes(tiling, p->block_groups) + p->row_record_room +
           (p->staged ? p->block_groups * p->groups.bytes : 0);
}

/* What is left for the records of rows. */
static int64_t spare_bytes(const pf_gpu_partition *p, const pf_gpu_kernel *kernel,
                           const pf_gpu_tiling *tiling) {
    return pf_min(kernel->target->shared_per_block - shared_bytes(p, tiling) + p->row_record_room,
                  MAX_ROW_RECORD_BYTES);
}

/* Tiles are as wide as fits, unless that leaves a small job too few to fill the device. The records
 * of rows get at least their present room. */
static bool cut_across(pf_gpu_partition *p, const pf_gpu_kernel *kernel,
                       const pf_gpu_tiling *tiling) {
    const int64_t groups = groups_touched(kernel->job, PF_AXIS_X, tiling->group);
    const int64_t bands = groups_touched(kernel->job, PF_AXIS_Y, tiling->rows);
    const int64_t at_once = tiling->threads / tiling->row_lanes;
    const int64_t spread =
        groups / pf_divide_up(kernel->target->multiprocessors, bands * p->images);
    p->block_groups = p->chunked ? pf_min(at_once, pf_max(spread, 1))
                                 : pf_min(p->groups.count_that_fits, pf_max(spread, at_once));
    p->staged = p->staged && !p->chunked && p->groups.bytes <= MAX_STAGED_GROUP_BYTES;
    while (p->block_groups > 0 &&
           (shared_bytes(p, tiling) > kernel->target->shared_per_block ||
            result_bytes(tiling, p->block_groups) > MAX_RESULT_BYTES ||
            (p->staged && p->block_groups * p->groups.bytes > MAX_STAGED_GROUP_BYTES)))
        p->block_groups = p->block_groups * 7 / 8;
    if (p->block_groups == 0)
        return false;
    /* Strips that share a run of the output would each store it by the element. */
    const int unit = p->block_groups < 16 ? 1 : pf_gpu_positions_to_fill(tiling->group, 4);
    p->across = pf_gpu_cut_evenly(groups, &p->block_groups, unit);
    return true;
}

static pf_status cut_banded(pf_gpu_partition *p, const pf_gpu_kernel *kernel,
                            const pf_gpu_tiling *tiling, pf_error *error) {
    p->band_shape = (pf_gpu_grouping){tiling->rows, tiling->ends.batch, 1, tiling->ends.size};
    PF_TRY(
        pf_gpu_measure_records(kernel->job->stage->vertical, &p->band_shape, 0, &p->bands, error));
    p->row_record_room = p->bands.bytes;
    p->staged = p->bands.bytes <= MAX_ROW_RECORD_BYTES;
    p->fits = p->staged && cut_across(p, kernel, tiling) && p->staged;
    if (!p->fits) {
        p->staged = false;
        p->row_record_room = 0;
        if (!(p->fits = cut_across(p, kernel, tiling)))
            return PF_OK;
    }
    const int64_t bands = groups_touched(kernel->job, PF_AXIS_Y, tiling->rows);
    const int64_t tallest = p->staged ? spare_bytes(p, kernel, tiling) / p->bands.bytes : 1;
    const int64_t block_bands = pf_gpu_rows_to_fill(kernel, shared_bytes(p, tiling), tiling->waves,
                                                    p->across * p->images, bands, tallest);
    p->block_rows = block_bands * tiling->rows;
    p->row_record_room *= block_bands;
    p->down = pf_divide_up(bands, block_bands);
    return PF_OK;
}

static int64_t record_bytes(const pf_gpu_partition *p, const pf_gpu_tiling *tiling) {
    return pf_gpu_row_record_bytes(p->rows.open, tiling->ends.size);
}

/* The kernel reads each row's record a row early, and so one past the last. */
static int64_t room_for(const pf_gpu_partition *p, const pf_gpu_tiling *tiling, int64_t rows) {
    return (rows + 1) * record_bytes(p, tiling);
}

static int64_t most_source_rows(const pf_gpu_partition *p, const pf_gpu_kernel *kernel,
                                const pf_gpu_tiling *tiling) {
    return spare_bytes(p, kernel, tiling) / record_bytes(p, tiling) - 1;
}

static int64_t rows_of(const pf_job *job) {
    return job->region.stop[PF_AXIS_Y] - job->region.start[PF_AXIS_Y];
}

static void cut_streamed(pf_gpu_partition *p, const pf_gpu_kernel *kernel,
                         const pf_gpu_tiling *tiling) {
    const pf_weights *vertical = kernel->job->stage->vertical;
    p->row_record_room = room_for(p, tiling, pf_gpu_sources_of(vertical, &p->rows, tiling->rows));
    p->staged = true;
    p->fits = !p->chunked && vertical->taps <= pf_gpu_most_plain_taps(kernel->job->stage) &&
              p->row_record_room <= MAX_ROW_RECORD_BYTES && cut_across(p, kernel, tiling);
    if (!p->fits)
        return;
    const int64_t tallest =
        pf_gpu_outputs_within(vertical, &p->rows, most_source_rows(p, kernel, tiling));
    /* Taller blocks need more room, so fewer may fit at once, which makes them taller again. */
    for (int round = 0; round < 3; round++) {
        p->block_rows =
            pf_gpu_rows_to_fill(kernel, shared_bytes(p, tiling), tiling->waves,
                                p->across * p->images, rows_of(kernel->job), pf_max(tallest, 1));
        p->row_record_room =
            room_for(p, tiling, pf_gpu_sources_of(vertical, &p->rows, p->block_rows));
    }
    p->down = pf_divide_up(rows_of(kernel->job), p->block_rows);
}

/* The parts of `size` sources that the rectangle needs along an axis. */
static int64_t parts_touched(const pf_job *job, int axis, const pf_weights *weights, int64_t size) {
    int64_t start, stop;
    pf_weights_span(weights, job->region.start[axis], job->region.stop[axis], &start, &stop);
    return pf_divide_up(stop, size) - start / size;
}

static pf_status cut_parts(pf_gpu_partition *p, const pf_gpu_kernel *kernel,
                           const pf_gpu_tiling *tiling, pf_error *error) {
    const pf_job *job = kernel->job;
    const pf_weights *horizontal = job->stage->horizontal, *vertical = job->stage->vertical;
    const pf_gpu_ends *ends = &tiling->ends;
    pf_gpu_schedule columns;
    PF_TRY(pf_gpu_measure_schedule(horizontal, &columns, error));

    /* A part begins at a whole run and a whole step, and so can fill the tile. */
    const int64_t unit = pf_max(ends->run, tiling->step);
    p->part_width = tiling->threads * ends->run / (ends->flat ? ends->channels : 1) / unit * unit;
    if (p->part_width == 0)
        return PF_OK;
    pf_gpu_cut_evenly(parts_touched(job, PF_AXIS_X, horizontal, 1), &p->part_width, unit);
    p->across = parts_touched(job, PF_AXIS_X, horizontal, p->part_width);
    const double touched =
        ((double)p->part_width + columns.latest - columns.earliest) / pf_gpu_ratio(horizontal) + 1;
    p->block_groups = pf_divide_up((int64_t)touched - 1, tiling->group) + 1;
    p->staged = p->block_groups * p->groups.bytes <= MAX_STAGED_GROUP_BYTES;

    p->row_record_room = room_for(p, tiling, LEAST_PART_HEIGHT);
    p->staged = p->staged && shared_bytes(p, tiling) <= kernel->target->shared_per_block;
    int64_t tallest = most_source_rows(p, kernel, tiling);
    if (vertical->taps > pf_gpu_most_plain_taps(job->stage))
        tallest = pf_min(tallest, pf_gpu_most_plain_taps(job->stage));
    if (tallest < LEAST_PART_HEIGHT)
        return PF_OK;
    for (int round = 0; round < 3; round++) {
        p->part_height = pf_gpu_rows_to_fill(kernel, shared_bytes(p, tiling), tiling->waves,
                                             p->across * p->images,
                                             parts_touched(job, PF_AXIS_Y, vertical, 1), tallest);
        p->part_height = pf_max(p->part_height, LEAST_PART_HEIGHT);
        p->row_record_room = room_for(p, tiling, p->part_height);
    }
    p->down = parts_touched(job, PF_AXIS_Y, vertical, p->part_height);

    p->layers_x = pf_min(pf_divide_up(columns.reach - 1, p->part_width) + 1, p->across);
    p->layers_y = pf_min(pf_divide_up(p->rows.reach - 1, p->part_height) + 1, p->down);
    p->layer_size = rows_of(job) * (job->region.stop[PF_AXIS_X] - job->region.start[PF_AXIS_X]) *
                    ends->channels;
    const double bytes = (double)(p->layers_x * p->layers_y) * (double)p->layer_size *
                         (double)p->images * ends->size;
    p->fits = bytes <= MAX_SCRATCH_BYTES;
    p->scratch_bytes = p->fits ? (int64_t)bytes : 0;
    return PF_OK;
}

pf_status pf_gpu_partition_job(const pf_gpu_kernel *kernel, const pf_gpu_tiling *tiling,
                               pf_gpu_partition *p, pf_error *error) {
    const pf_stage *stage = kernel->job->stage;
    *p = (pf_gpu_partition){.held = pixels_held(tiling),
                            .images = pf_gpu_image_count(kernel->job, &tiling->ends)};
    if (tiling->manner != PF_GPU_BANDED)
        PF_TRY(pf_gpu_measure_schedule(stage->vertical, &p->rows, error));
    if (p->held == 0 || p->rows.open > tiling->rows)
        return PF_OK;
    PF_TRY(measure_groups(p, tiling, stage->horizontal, error));
    switch (tiling->manner) {
    case PF_GPU_IN_PARTS: PF_TRY(cut_parts(p, kernel, tiling, error)); break;
    case PF_GPU_STREAMED: cut_streamed(p, kernel, tiling); break;
    default: PF_TRY(cut_banded(p, kernel, tiling, error));
    }
    p->result_pitch = result_pitch(tiling, p->block_groups);
    p->shared_bytes = shared_bytes(p, tiling);
    return PF_OK;
}
