/* The family of kernels/resample_window.cl, for short filters that hardly shrink. */
#include <math.h>
#include <stdlib.h>

#include "core/status.h"
#include "gpu/analysis.h"
#include "gpu/expression.h"
#include "gpu/filtering.h"
#include "gpu/tuning.h"

extern const char pf_gpu_source_resample_window[];

enum {
    MAX_TAPS = 9,
    MAX_CHANNELS = 4,
    MAX_UNROLLED_PROGRAM = 128, /* enough for alpha and linear light */
    MAX_RECORD_BYTES = 8 << 10, /* of a block's rows */
    LEAST_SHARED_BYTES = 15 << 10,
    LEAST_THREADS = 64,
    SECTOR_BYTES = 32,
    USUAL_SLACK = 2,
};

static int taps_of(const pf_stage *stage) {
    return (int)pf_max(pf_max(stage->horizontal->taps, stage->vertical->taps), 4);
}

static int64_t record_bytes(int taps) {
    return pf_round_up((taps + 2) * (int64_t)sizeof(float), 16);
}

static pf_status build_records(const pf_weights *weights, const int32_t *parameters,
                               pf_gpu_bytes *bytes, pf_error *error) {
    const int taps = parameters[0];
    PF_TRY(pf_gpu_allocate_table(bytes, weights->axis.size, (size_t)record_bytes(taps), error));
    for (int64_t i = 0; i < weights->axis.size; i++) {
        float *record = (float *)((char *)bytes->data + i * record_bytes(taps));
        const int32_t count = weights->count[i], last = weights->first[i] + count - 1;
        for (int tap = 0; tap < count; tap++)
            record[taps - count + tap] = (float)weights->values[i * weights->taps + tap];
        memcpy(record + taps, &last, sizeof last);
        if (i > 0)
            memcpy((char *)(record + taps + 1) - record_bytes(taps), &last, sizeof last);
    }
    return PF_OK;
}

static bool takes(const pf_gpu_target *target, const pf_job *job) {
    const pf_stage *stage = job->stage;
    if (stage->kind != PF_STAGE_FILTER || stage->passes != PF_PASSES_FREE)
        return false;
    /* In a slight shrink it is the faster family only if it need not test for zero weights, and
     * has several channels to share them. */
    const bool is_light = pf_gpu_has_finite_results(&stage->load) && stage->channels > 1;
    const double most_ratio = is_light ? 1.15 : 1;
    return stage->filtered_dtype == PF_FLOAT32 && pf_gpu_channel_group(stage) <= MAX_CHANNELS &&
           taps_of(stage) <= MAX_TAPS && pf_gpu_ratio(stage->horizontal) <= most_ratio &&
           pf_gpu_ratio(stage->vertical) <= 2 && !pf_gpu_is_turned(job) &&
           target->max_threads >= LEAST_THREADS && target->shared_per_block >= LEAST_SHARED_BYTES;
}

/* Neighbouring threads meet in no bank if they read whole pixels as vectors, or samples that are
 * no more than one apart. */
static void choose_store(pf_gpu_ends *ends, const pf_job *job) {
    const int pixel_bytes = ends->channels * pf_dtypes[job->output.dtype].size;
    const int run_bytes = ends->store_run * pf_dtypes[job->output.dtype].size;
    if (ends->store_flat && ends->channels % 2 == 0 && pixel_bytes >= 4 &&
        run_bytes >= pixel_bytes) {
        ends->store_flat = false;
        ends->store_run = 1;
    }
    while (ends->store_flat && ends->store_run > 1 &&
           ends->store_run * pf_gpu_ratio(job->stage->horizontal) > 1)
        ends->store_run /= 2;
}

/* Zero weights are trimmed, so one output's last tap may be further from an earlier one's than the
 * ratio puts it. The slack bounds that, in whole pixels. */
static pf_status measure_slack(const pf_weights *weights, const void *key, void **table,
                               pf_error *error) {
    (void)key;
    int *slack = *table = malloc(sizeof *slack);
    if (!slack)
        return pf_out_of_memory(error);
    double lowest = INFINITY, rise = 0;
    for (int64_t i = 0; i < weights->axis.size; i++) {
        const double lead =
            weights->first[i] + weights->count[i] - (double)i * pf_gpu_ratio(weights);
        lowest = fmin(lowest, lead);
        rise = fmax(rise, lead - lowest);
    }
    /* The addend outweighs rounding errors, here and where the ratio is applied. */
    *slack = (int)pf_max((int64_t)(rise + 1e-6) + 1, USUAL_SLACK);
    return PF_OK;
}

/* A bound on the runs of the source that so many positions of the output need. */
static int64_t runs_needed(const pf_stage *stage, const pf_gpu_ends *ends, int slack,
                           int64_t positions) {
    const int per_pixel = ends->store_flat ? ends->channels : 1;
    const int64_t apart = pf_divide_up(positions - 1, per_pixel);
    const int64_t pixels =
        (int64_t)((double)apart * pf_gpu_ratio(stage->horizontal)) + slack + taps_of(stage);
    return pf_divide_up(pixels * (ends->flat ? ends->channels : 1) + ends->run - 1, ends->run);
}

static int64_t tile_bytes(const pf_gpu_kernel *kernel, const pf_gpu_ends *ends) {
    return pf_gpu_table_bytes(ends) +
           2 * (int64_t)kernel->threads * ends->batch * pf_gpu_run_values(ends) * ends->size;
}

static int64_t record_room(const pf_gpu_target *target) {
    return pf_min(MAX_RECORD_BYTES, target->shared_per_block / 4);
}

static void choose_threads(pf_gpu_kernel *kernel, const pf_gpu_ends *ends,
                           pf_gpu_variation variation) {
    const pf_gpu_target *target = kernel->target;
    kernel->threads = pf_gpu_doubled(ends->table_copies ? 256 : 128, variation.threads);
    while (kernel->threads > target->max_threads ||
           tile_bytes(kernel, ends) + record_room(target) > target->shared_per_block)
        kernel->threads /= 2;
    const int resident = (taps_of(kernel->job->stage) > 6 ? 512 : 640) + 128 * variation.resident;
    kernel->min_blocks =
        (int)pf_max(pf_min(pf_min(resident, target->threads_per_processor) / kernel->threads,
                           target->blocks_per_processor),
                    1);
}

static pf_status add_grid(pf_gpu_kernel *kernel, const pf_gpu_ends *ends, int spots, int waves,
                          pf_error *error) {
    static const pf_table_kind kind = {0, measure_slack, free};
    const pf_job *job = kernel->job;
    const void *measured;
    PF_TRY(pf_weights_table(job->stage->horizontal, &kind, "", &measured, error));
    const int slack = *(const int *)measured;
    const int64_t *start = job->region.start, *stop = job->region.stop;
    const int per_pixel = ends->store_flat ? ends->channels : 1;
    const int64_t first = start[PF_AXIS_X] * per_pixel / ends->store_run * ends->store_run;
    int64_t positions = (int64_t)kernel->threads * spots * ends->store_run;
    while (runs_needed(job->stage, ends, slack, positions) > kernel->threads)
        positions -= ends->store_run;
    const int64_t across =
        pf_gpu_cut_evenly(stop[PF_AXIS_X] * per_pixel - first, &positions,
                          positions < SECTOR_BYTES ? ends->store_run : SECTOR_BYTES);
    const int64_t runs = runs_needed(job->stage, ends, slack, positions);

    const int64_t record = record_bytes(taps_of(job->stage));
    const int64_t strips = across * pf_gpu_image_count(job, ends);
    const int64_t rows = stop[PF_AXIS_Y] - start[PF_AXIS_Y];
    const int64_t block_rows =
        pf_gpu_rows_to_fill(kernel, tile_bytes(kernel, ends) + record_room(kernel->target), waves,
                            strips, rows, record_room(kernel->target) / record);
    kernel->shared_bytes = tile_bytes(kernel, ends) + block_rows * record;
    kernel->blocks = strips * pf_divide_up(rows, block_rows);
    pf_gpu_add_int(kernel, "across", across);
    pf_gpu_add_int(kernel, "down", pf_divide_up(rows, block_rows));
    pf_gpu_add_int(kernel, "block_positions", positions);
    pf_gpu_add_int(kernel, "block_rows", block_rows);
    pf_gpu_add_int(kernel, "tile_runs", runs);
    pf_gpu_add_int(kernel, "tile_rows", kernel->threads / runs * ends->batch);
    return PF_OK;
}

static pf_status configure(pf_gpu_kernel *kernel, pf_error *error) {
    static const pf_gpu_table records = {"GLOBAL const u8 *", build_records};
    const pf_stage *stage = kernel->job->stage;
    const pf_gpu_variation variation = pf_gpu_tuned_variation(kernel);
    pf_gpu_ends ends = pf_gpu_choose_ends(kernel->target, kernel->job, 4);
    ends.reads_once = true;
    choose_store(&ends, kernel->job);
    const bool unrolls = pf_gpu_program_size(&stage->store) <= MAX_UNROLLED_PROGRAM;
    if (unrolls)
        ends.batch = taps_of(stage);
    choose_threads(kernel, &ends, variation);
    const int store_values = ends.store_run * (ends.store_flat ? 1 : ends.channels);
    const int spots = (int)pf_max(pf_gpu_doubled(4, variation.width) / store_values, 1);
    const int32_t taps[PF_GPU_TABLE_PARAMETERS] = {taps_of(stage)};
    pf_gpu_add_define(kernel, "TAPS", taps[0]);
    pf_gpu_add_define(kernel, "UNROLLED", unrolls ? taps[0] : 1);
    pf_gpu_add_define(kernel, "SPOTS", spots);
    pf_gpu_add_ends(kernel, &ends);
    PF_TRY(add_grid(kernel, &ends, spots, variation.waves ? variation.waves : 1, error));
    PF_TRY(pf_gpu_add_table(kernel, "column_records", &records, stage->horizontal, taps, error));
    return pf_gpu_add_table(kernel, "row_records", &records, stage->vertical, taps, error);
}

const pf_gpu_family pf_gpu_resample_window = {"resample_window", pf_gpu_source_resample_window,
                                              takes, configure};
