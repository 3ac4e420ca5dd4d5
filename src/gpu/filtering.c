#include "gpu/filtering.h"

#include "core/status.h"
#include "gpu/analysis.h"
#include "gpu/target.h"

extern const char pf_gpu_source_filtering[];

enum { WORD_BYTES = 4, VECTOR_BYTES = 16, BANKS = 32, LEAST_TABLE_COPIES = 4 };

static bool is_gapless(const pf_access *access, int64_t channels) {
    return channels == 1 ||
           access->strides[PF_AXIS_X] == channels * access->strides[PF_AXIS_CHANNEL];
}

/* Whether x and the channels can be walked as one axis, numbered in an int. */
static bool is_flat(const pf_stage *stage, const pf_program *program, const pf_operands *operands,
                    int64_t width) {
    if (program->per_pixel || pf_gpu_channel_group(stage) != stage->channels)
        return false;
    for (int i = 0; i < program->load_count; i++)
        if (!is_gapless(&operands->loads[i], stage->channels))
            return false;
    return width * stage->channels <= PF_MAX_SIDE / 2;
}

static void flatten(pf_access *access) {
    access->strides[PF_AXIS_X] = access->strides[PF_AXIS_CHANNEL];
    access->strides[PF_AXIS_CHANNEL] = 0;
}

bool pf_gpu_is_turned(const pf_job *job) {
    return pf_abs(job->output.strides[PF_AXIS_Y]) < pf_abs(job->output.strides[PF_AXIS_X]) &&
           job->stage->vertical->axis.size > 1;
}

static int choose_store_run(const pf_gpu_target *target, const pf_job *job,
                            const pf_gpu_ends *ends) {
    const int64_t *strides = job->output.strides;
    const int64_t pitch = strides[PF_AXIS_X] / (ends->store_flat ? ends->channels : 1);
    uint64_t bits = pf_gpu_address(target, &job->output);
    for (int axis = 0; axis < PF_AXIS_X; axis++)
        bits |= job->region.stop[axis] > 1 ? (uint64_t)strides[axis] : 0;
    if (!ends->store_flat)
        return ends->channels > 4 || bits % WORD_BYTES
                   ? 1
                   : pf_gpu_positions_to_fill(pitch, WORD_BYTES);
    int run = pitch == pf_dtypes[job->output.dtype].size ? 4 : 1;
    while (run > 1 && (run * pitch > VECTOR_BYTES || bits % (uint64_t)(run * pitch)))
        run /= 2;
    return run * pitch < WORD_BYTES ? 1 : run;
}

/* A table may take a quarter of what a block can have. */
static int choose_table_copies(const pf_gpu_target *target, const pf_program *load) {
    pf_gpu_byte_table table;
    pf_gpu_ends ends = {.table_copies = pf_gpu_find_byte_table(load, &table) ? BANKS : 0};
    while (pf_gpu_table_bytes(&ends) > target->shared_per_block / 4)
        ends.table_copies /= 2;
    return ends.table_copies < LEAST_TABLE_COPIES ? 0 : ends.table_copies;
}

pf_gpu_ends pf_gpu_choose_ends(const pf_gpu_target *target, const pf_job *job, int values) {
    const pf_stage *stage = job->stage;
    const pf_axis *x = &stage->horizontal->axis;
    pf_gpu_ends ends = {
        .channels = pf_gpu_channel_group(stage),
        .size = pf_dtypes[stage->filtered_dtype].size,
        .flat = is_flat(stage, &stage->load, &job->load, x->source_size),
        .store_flat = is_flat(stage, &stage->store, &job->store, x->size) &&
                      is_gapless(&job->output, stage->channels),
        .table_copies = choose_table_copies(target, &stage->load),
    };
    const int lanes = ends.flat ? 1 : ends.channels;
    const int size = stage->load.load_count ? pf_dtypes[job->load.loads[0].dtype].size : 4;
    ends.run = lanes > 4 ? 1 : pf_gpu_positions_to_fill(lanes * size, WORD_BYTES);
    while (2 * ends.run * lanes <= values && 2 * ends.run * lanes * size <= VECTOR_BYTES)
        ends.run *= 2;
    ends.batch = pf_gpu_run_values(&ends) > 12 ? 2 : 4;
    ends.store_run = choose_store_run(target, job, &ends);
    return ends;
}

int64_t pf_gpu_image_count(const pf_job *job, const pf_gpu_ends *ends) {
    return job->region.stop[PF_AXIS_IMAGE] * job->region.stop[PF_AXIS_PLANE] *
           (job->stage->channels / ends->channels);
}

/* The end of the rows in which a run may overhang the edge, since it stays between the rows above
 * and below. */
static int64_t inner_rows_stop(const pf_job *job, const pf_gpu_ends *ends) {
    int64_t top, bottom;
    pf_weights_span(job->stage->vertical, job->region.start[PF_AXIS_Y], job->region.stop[PF_AXIS_Y],
                    &top, &bottom);
    for (int i = 0; i < job->stage->load.load_count; i++) {
        const int64_t *strides = job->load.loads[i].strides;
        if (ends->run * pf_abs(strides[PF_AXIS_X]) + WORD_BYTES > pf_abs(strides[PF_AXIS_Y]))
            return top;
    }
    return bottom - 1;
}

static void add_programs(pf_gpu_kernel *kernel, const pf_gpu_ends *ends) {
    const pf_job *job = kernel->job;
    pf_job flat = *job;
    for (int i = 0; i < job->stage->load.load_count && ends->flat && ends->channels > 1; i++)
        flatten(&flat.load.loads[i]);
    if (ends->store_flat && ends->channels > 1) {
        flatten(&flat.output);
        for (int i = 0; i < job->stage->store.load_count; i++)
            flatten(&flat.store.loads[i]);
    }
    kernel->job = &flat;
    kernel->load.tabulated = ends->table_copies > 0;
    pf_gpu_add_load(kernel, &flat.load,
                    (pf_gpu_run){PF_AXIS_X, ends->run, ends->flat ? 1 : ends->channels, false});
    pf_gpu_add_store(kernel, (pf_gpu_run){PF_AXIS_X, ends->store_run,
                                          ends->store_flat ? 1 : ends->channels, false});
    kernel->job = job;
    kernel->load.movable = kernel->store.movable = kernel->store.by_words = true;
    /* Even elements that are stored one by one are then at constant distances. */
    const int pitch = pf_gpu_lanes(&kernel->store) * pf_dtypes[job->output.dtype].size;
    if (flat.output.strides[PF_AXIS_X] == pitch)
        kernel->store.output.pitch = (uint8_t)pitch;
}

void pf_gpu_add_ends(pf_gpu_kernel *kernel, const pf_gpu_ends *ends) {
    const pf_job *job = kernel->job;
    const int64_t *start = job->region.start, *stop = job->region.stop;
    pf_gpu_add_part(kernel, pf_gpu_source_filtering);
    pf_gpu_add_define(kernel, "CHANNELS", ends->channels);
    pf_gpu_add_define(kernel, "SPLITS_CHANNELS", ends->channels != job->stage->channels);
    pf_gpu_add_define(kernel, "FLAT", ends->flat);
    pf_gpu_add_define(kernel, "RUN", ends->run);
    pf_gpu_add_define(kernel, "BATCH", ends->batch);
    pf_gpu_add_define(kernel, "READS_ONCE", ends->reads_once);
    pf_gpu_add_define(kernel, "STORE_FLAT", ends->store_flat);
    pf_gpu_add_define(kernel, "STORE_RUN", ends->store_run);
    pf_gpu_add_define(kernel, "TABLE_COPIES", ends->table_copies);
    pf_gpu_add_define(kernel, "FINITE", pf_gpu_has_finite_results(&job->stage->load));
    add_programs(kernel, ends);
    pf_gpu_add_int(kernel, "y_start", start[PF_AXIS_Y]);
    pf_gpu_add_int(kernel, "y_stop", stop[PF_AXIS_Y]);
    pf_gpu_add_int(kernel, "x_start", start[PF_AXIS_X]);
    pf_gpu_add_int(kernel, "x_stop", stop[PF_AXIS_X]);
    pf_gpu_add_source_span(kernel);
    pf_gpu_add_int(kernel, "inner_y_stop", inner_rows_stop(job, ends));
    pf_gpu_add_i64(kernel, "planes", stop[PF_AXIS_PLANE]);
    pf_gpu_add_i64(kernel, "channel_groups", job->stage->channels / ends->channels);
}

int64_t pf_gpu_cut_evenly(int64_t total, int64_t *size, int64_t unit) {
    if (*size < total && *size >= unit)
        *size -= *size % unit;
    *size = pf_min(pf_round_up(pf_divide_up(total, pf_divide_up(total, *size)), unit), *size);
    return pf_divide_up(total, *size);
}

int64_t pf_gpu_rows_to_fill(const pf_gpu_kernel *kernel, int64_t shared_bytes, int waves,
                            int64_t strips, int64_t rows, int64_t tallest) {
    const pf_gpu_target *target = kernel->target;
    const int64_t wave =
        target->multiprocessors *
        pf_min(pf_gpu_resident_blocks(target, kernel->threads, shared_bytes), kernel->min_blocks);
    const int64_t fewest = pf_divide_up(rows, tallest);
    const int64_t blocks = pf_max(waves, pf_divide_up(fewest * strips, wave)) * wave;
    return pf_divide_up(rows, blocks / strips);
}
