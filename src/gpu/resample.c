/* The family of kernels/resample.cl, which takes every filtering stage with free passes. */
#include <inttypes.h>

#include "core/status.h"
#include "gpu/partition.h"

extern const char pf_gpu_source_resample[], pf_gpu_source_resample_across[],
    pf_gpu_source_resample_banded[], pf_gpu_source_resample_streamed[],
    pf_gpu_source_resample_parts[];

static bool takes(const pf_gpu_target *target, const pf_job *job) {
    (void)target;
    return job->stage->kind == PF_STAGE_FILTER && job->stage->passes == PF_PASSES_FREE;
}

/* The best one for the weights. A later one is tried if it does not fit. */
static pf_gpu_manner first_manner(const pf_stage *stage) {
    const double across = pf_gpu_ratio(stage->horizontal), down = pf_gpu_ratio(stage->vertical);
    if (down < 1 || pf_gpu_has_gaps(stage->vertical))
        return PF_GPU_BANDED;
    /* With parts, every source must lie under some output's filter. */
    const bool covered = stage->horizontal->axis.antialias && stage->vertical->axis.antialias;
    return covered && across >= 1 && across * down > 150 ? PF_GPU_IN_PARTS : PF_GPU_STREAMED;
}

static void add_defines(pf_gpu_kernel *kernel, const pf_gpu_tiling *tiling,
                        const pf_gpu_partition *p) {
    pf_gpu_add_define(kernel, "ROWS", tiling->rows);
    pf_gpu_add_define(kernel, "OPEN", p->rows.open);
    pf_gpu_add_define(kernel, "GROUP", tiling->group);
    pf_gpu_add_define(kernel, "STEP", tiling->step);
    pf_gpu_add_define(kernel, "ALIGNMENT", p->group_shape.alignment);
    pf_gpu_add_define(kernel, "ROW_LANES", tiling->row_lanes);
    pf_gpu_add_define(kernel, "PITCH", pf_gpu_tile_pitch(tiling));
    pf_gpu_add_define(kernel, "TURNED", pf_gpu_is_turned(kernel->job) && !p->scratch_bytes);
    pf_gpu_add_define(kernel, "COMPENSATED", tiling->compensated);
    pf_gpu_add_define(kernel, "IN_PARTS", tiling->manner == PF_GPU_IN_PARTS);
    pf_gpu_add_define(kernel, "CHUNKED", p->chunked);
    pf_gpu_add_define(kernel, "STAGED", p->staged);
}

static pf_status add_axis_table(pf_gpu_kernel *kernel, const char *name, const pf_gpu_table *table,
                                const pf_weights *weights, pf_error *error) {
    return pf_gpu_add_table(kernel, name, table, weights, (int32_t[PF_GPU_TABLE_PARAMETERS]){0},
                            error);
}

static pf_status add_parts(pf_gpu_kernel *kernel, const pf_gpu_ends *ends,
                           const pf_gpu_partition *p, pf_error *error) {
    const pf_job *job = kernel->job;
    const pf_weights *horizontal = job->stage->horizontal;
    const int64_t positions = p->images * p->layer_size / (ends->store_flat ? 1 : ends->channels);
    kernel->later_blocks = pf_divide_up(positions, kernel->threads);
    pf_gpu_add_part(kernel, pf_gpu_source_resample_parts);
    pf_gpu_add_scratch(kernel, p->scratch_bytes);
    pf_gpu_add_i64(kernel, "parts", kernel->blocks);
    pf_gpu_add_i64(kernel, "positions", positions);
    pf_gpu_add_int(kernel, "part_width", p->part_width);
    pf_gpu_add_int(kernel, "part_height", p->part_height);
    pf_gpu_add_int(kernel, "part_pitch",
                   (job->region.stop[PF_AXIS_X] - job->region.start[PF_AXIS_X]) * ends->channels);
    pf_gpu_add_int(kernel, "layers_x", p->layers_x);
    pf_gpu_add_int(kernel, "layers_y", p->layers_y);
    pf_gpu_add_int(kernel, "layer_size", p->layer_size);
    pf_gpu_add_int(kernel, "first_column", horizontal->first[0]);
    PF_TRY(add_axis_table(kernel, "column_spans", &pf_gpu_spans, horizontal, error));
    PF_TRY(add_axis_table(kernel, "column_reach", &pf_gpu_reach, horizontal, error));
    return add_axis_table(kernel, "row_reach", &pf_gpu_reach, job->stage->vertical, error);
}

static pf_status add_vertical_pass(pf_gpu_kernel *kernel, const pf_gpu_tiling *tiling,
                                   const pf_gpu_partition *p, pf_error *error) {
    const pf_weights *weights = kernel->job->stage->vertical;
    if (tiling->manner == PF_GPU_BANDED) {
        pf_gpu_add_part(kernel, pf_gpu_source_resample_banded);
        pf_gpu_add_int(kernel, "chunk_pixels", p->held);
        pf_gpu_add_i64(kernel, "band_bytes", p->bands.bytes);
        return pf_gpu_add_records(kernel, "row_records", weights, &p->band_shape, error);
    }
    const int32_t shape[PF_GPU_TABLE_PARAMETERS] = {p->rows.open, tiling->ends.size};
    pf_gpu_add_part(kernel, pf_gpu_source_resample_streamed);
    pf_gpu_add_int(kernel, "first_record", weights->first[0]);
    PF_TRY(add_axis_table(kernel, "row_spans", &pf_gpu_spans, weights, error));
    return pf_gpu_add_table(kernel, "row_records", &pf_gpu_row_records, weights, shape, error);
}

static pf_status describe(pf_gpu_kernel *kernel, const pf_gpu_tiling *tiling,
                          const pf_gpu_partition *p, pf_error *error) {
    kernel->blocks = p->across * p->down * p->images;
    kernel->shared_bytes = p->shared_bytes;
    add_defines(kernel, tiling, p);
    pf_gpu_add_ends(kernel, &tiling->ends);
    pf_gpu_add_part(kernel, pf_gpu_source_resample_across);
    pf_gpu_add_int(kernel, "across", p->across);
    pf_gpu_add_int(kernel, "down", p->down);
    pf_gpu_add_int(kernel, "block_groups", p->block_groups);
    pf_gpu_add_int(kernel, "block_rows", p->block_rows);
    pf_gpu_add_int(kernel, "steps", p->groups.steps);
    pf_gpu_add_int(kernel, "result_pitch", p->result_pitch);
    pf_gpu_add_int(kernel, "row_record_room", p->row_record_room);
    pf_gpu_add_i64(kernel, "group_bytes", p->groups.bytes);
    PF_TRY(pf_gpu_add_records(kernel, "group_records", kernel->job->stage->horizontal,
                              &p->group_shape, error));
    PF_TRY(add_vertical_pass(kernel, tiling, p, error));
    return p->scratch_bytes ? add_parts(kernel, &tiling->ends, p, error) : PF_OK;
}

static pf_status configure(pf_gpu_kernel *kernel, pf_error *error) {
    const pf_gpu_variation variation = pf_gpu_tuned_variation(kernel);
    const pf_gpu_target *target = kernel->target;
    for (pf_gpu_manner manner = first_manner(kernel->job->stage); manner <= PF_GPU_BANDED;
         manner++) {
        const pf_gpu_tiling tiling = pf_gpu_choose_tiling(target, kernel->job, manner, variation);
        kernel->threads = tiling.threads;
        kernel->min_blocks = tiling.min_blocks;
        pf_gpu_partition partition;
        PF_TRY(pf_gpu_partition_job(kernel, &tiling, &partition, error));
        if (partition.fits)
            return describe(kernel, &tiling, &partition, error);
    }
    return pf_fail(error, PF_ERROR_UNSUPPORTED,
                   "this device's blocks, of %d threads and %" PRId64
                   " shared bytes, are too small to resize %d channels at once",
                   target->max_threads, target->shared_per_block,
                   pf_gpu_channel_group(kernel->job->stage));
}

const pf_gpu_family pf_gpu_resample = {"resample", pf_gpu_source_resample, takes, configure};
