#include "gpu/mma_rows.h"

#include "core/status.h"
#include "gpu/level_table.h"

extern const char pf_gpu_source_mma_rows[];

enum {
    MAX_FUSED_CHANNELS = 4,
    /* These keep the kernels' indices within 32 bits. */
    MAX_ROW_BYTES = 1 << 24,
    MAX_ROWS = 1 << 24,
};

static bool has_byte_rows(const pf_access *access, int64_t channels) {
    return access->dtype == PF_UINT8 && access->strides[PF_AXIS_X] == channels &&
           (channels == 1 || access->strides[PF_AXIS_CHANNEL] == 1);
}

static bool rows_are_aligned(const pf_gpu_target *target, const pf_access *access,
                             int64_t other_steps) {
    const int64_t *strides = access->strides;
    const int64_t steps = strides[PF_AXIS_IMAGE] | strides[PF_AXIS_PLANE] | strides[PF_AXIS_Y];
    return ((pf_gpu_address(target, access) | (uint64_t)(steps | other_steps)) & 15) == 0;
}

bool pf_mma_source_is_aligned(const pf_gpu_target *target, const pf_job *job) {
    return rows_are_aligned(target, &job->load.loads[0], 0);
}

pf_mma_output pf_mma_output_of(const pf_job *job) {
    if (!pf_program_is_plain(&job->stage->store, PF_CODE_FILTERED))
        return PF_MMA_PROGRAM;
    if (has_byte_rows(&job->output, job->stage->channels))
        return PF_MMA_INTERLEAVED;
    return has_byte_rows(&job->output, 1) && job->stage->passes == PF_PASSES_FREE ? PF_MMA_PLANAR
                                                                                  : PF_MMA_PROGRAM;
}

int64_t pf_mma_output_bytes(const pf_job *job) {
    const bool tabulated =
        pf_mma_output_of(job) == PF_MMA_PROGRAM && pf_gpu_can_tabulate_levels(job);
    return tabulated ? pf_gpu_level_table_bytes(job) : 0;
}

int64_t pf_mma_count_pictures(const pf_job *job) {
    return job->region.stop[PF_AXIS_IMAGE] * job->region.stop[PF_AXIS_PLANE];
}

bool pf_mma_suits(const pf_gpu_target *target, const pf_job *job, pf_passes passes) {
    const pf_stage *stage = job->stage;
    if (target->arch < 80 || job->disable & PF_DISABLE_TENSOR_CORES ||
        stage->kind != PF_STAGE_FILTER || stage->rounded_dtype != PF_UINT8 ||
        stage->passes != passes || !pf_program_is_plain(&stage->load, PF_CODE_LOAD) ||
        stage->load.result_dtype != PF_UINT8 ||
        !has_byte_rows(&job->load.loads[0], stage->channels))
        return false;
    const pf_axis *x = &stage->horizontal->axis, *y = &stage->vertical->axis;
    return pf_max(x->size, x->source_size) * stage->channels <= MAX_ROW_BYTES &&
           pf_max(y->size, y->source_size) <= MAX_ROWS &&
           pf_mma_count_pictures(job) * x->size * stage->channels <= target->max_blocks &&
           (stage->channels <= MAX_FUSED_CHANNELS || pf_mma_output_of(job) != PF_MMA_PROGRAM);
}

/* The job's columns, as bytes of a band's row. */
static void find_columns(const pf_job *job, const pf_mma_blocks *blocks, int64_t *left,
                         int64_t *right) {
    const int64_t pixel_bytes = blocks->output == PF_MMA_PLANAR ? 1 : job->stage->channels;
    *left = job->region.start[PF_AXIS_X] * pixel_bytes;
    *right = job->region.stop[PF_AXIS_X] * pixel_bytes;
}

int64_t pf_mma_count_strips(const pf_job *job, const pf_mma_blocks *blocks) {
    int64_t left, right;
    find_columns(job, blocks, &left, &right);
    return (pf_divide_up(right, blocks->strip_bytes) - left / blocks->strip_bytes) *
           pf_mma_count_pictures(job);
}

int64_t pf_mma_count_grains(const pf_job *job, int grain) {
    return pf_divide_up(job->region.stop[PF_AXIS_Y], grain) - job->region.start[PF_AXIS_Y] / grain;
}

static void add_grid(pf_gpu_kernel *kernel, const pf_mma_blocks *blocks) {
    const pf_job *job = kernel->job;
    const int64_t strips = pf_mma_count_strips(job, blocks);
    const int64_t grains = pf_mma_count_grains(job, blocks->grain);
    int64_t left, right;
    find_columns(job, blocks, &left, &right);
    kernel->blocks = strips * blocks->segments;
    pf_gpu_add_int(kernel, "strip_bytes", blocks->strip_bytes);
    pf_gpu_add_int(kernel, "first_strip", left / blocks->strip_bytes);
    pf_gpu_add_int(kernel, "strips", strips / pf_mma_count_pictures(job));
    pf_gpu_add_int(kernel, "grain", blocks->grain);
    pf_gpu_add_int(kernel, "first_grain", job->region.start[PF_AXIS_Y] / blocks->grain);
    pf_gpu_add_int(kernel, "segments", blocks->segments);
    pf_gpu_add_int(kernel, "segment_grains", grains / blocks->segments);
    pf_gpu_add_int(kernel, "longer_segments", grains % blocks->segments);
    pf_gpu_add_int(kernel, "planes", job->region.stop[PF_AXIS_PLANE]);
    pf_gpu_add_int(kernel, "left", left);
    pf_gpu_add_int(kernel, "right", right);
    pf_gpu_add_int(kernel, "top", job->region.start[PF_AXIS_Y]);
    pf_gpu_add_int(kernel, "bottom", job->region.stop[PF_AXIS_Y]);
}

static void add_source(pf_gpu_kernel *kernel) {
    const pf_job *job = kernel->job;
    const pf_access *source = &job->load.loads[0];
    const int64_t channels = job->stage->channels;
    pf_region needed = job->region;
    int64_t *start = needed.start, *stop = needed.stop;
    pf_weights_span(job->stage->horizontal, start[PF_AXIS_X], stop[PF_AXIS_X], &start[PF_AXIS_X],
                    &stop[PF_AXIS_X]);
    pf_weights_span(job->stage->vertical, start[PF_AXIS_Y], stop[PF_AXIS_Y], &start[PF_AXIS_Y],
                    &stop[PF_AXIS_Y]);
    int64_t end = (int64_t)pf_gpu_address(kernel->target, source) + stop[PF_AXIS_X] * channels;
    for (int axis = 0; axis < PF_AXIS_X; axis++)
        end +=
            pf_max(start[axis] * source->strides[axis], (stop[axis] - 1) * source->strides[axis]);
    pf_gpu_add_define(kernel, "SOURCE_ALIGNED", pf_mma_source_is_aligned(kernel->target, job));
    pf_gpu_add_access(kernel, "source", source);
    pf_gpu_add_int(kernel, "source_left", start[PF_AXIS_X] * channels);
    pf_gpu_add_int(kernel, "source_right", stop[PF_AXIS_X] * channels);
    pf_gpu_add_int(kernel, "source_top", start[PF_AXIS_Y]);
    pf_gpu_add_int(kernel, "source_bottom", stop[PF_AXIS_Y]);
    pf_gpu_add_i64(kernel, "source_end", end);
}

static void add_output(pf_gpu_kernel *kernel, const pf_mma_blocks *blocks) {
    const pf_job *job = kernel->job;
    const bool planar = blocks->output == PF_MMA_PLANAR;
    pf_gpu_add_define(kernel, "BAND_WIDTH", blocks->band_width);
    pf_gpu_add_define(kernel, "BAND_PITCH", blocks->band_pitch);
    pf_gpu_add_define(kernel, "OUTPUT_PLANES", planar ? job->stage->channels : 1);
    pf_gpu_add_define(kernel, "PLAIN_OUTPUT", blocks->output != PF_MMA_PROGRAM);
    if (blocks->output == PF_MMA_PROGRAM) {
        pf_gpu_add_store(kernel, (pf_gpu_run){PF_AXIS_X, 4, (int)job->stage->channels, true});
        return;
    }
    const int64_t steps = blocks->strip_bytes | (planar ? job->output.strides[PF_AXIS_CHANNEL] : 0);
    pf_gpu_add_define(kernel, "OUTPUT_ALIGNED",
                      rows_are_aligned(kernel->target, &job->output, steps));
    pf_gpu_add_access(kernel, "output", &job->output);
}

void pf_mma_add_rows(pf_gpu_kernel *kernel, const pf_mma_blocks *blocks) {
    const int64_t table_bytes = pf_mma_output_bytes(kernel->job);
    pf_gpu_add_level_table(kernel, table_bytes > 0);
    pf_gpu_add_int(kernel, "results_start", kernel->shared_bytes - table_bytes);
    pf_gpu_add_part(kernel, pf_gpu_source_mma_rows);
    pf_gpu_add_define(kernel, "CHANNELS", kernel->job->stage->channels);
    pf_gpu_add_define(kernel, "COPIES", blocks->copies);
    pf_gpu_add_define(kernel, "STAGES", blocks->stages);
    add_source(kernel);
    add_output(kernel, blocks);
    add_grid(kernel, blocks);
}
