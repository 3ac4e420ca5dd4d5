/* Chooses the tiling of the tensor-core kernel for 8-bit resizes; see kernels/resample_mma.cu. */
#include "core/status.h"
#include "gpu/mma_rows.h"
#include "gpu/mma_tables.h"
#include "gpu/tuning.h"

extern const char pf_gpu_source_resample_mma[];

enum {
    MIN_WARPS = 4,
    MAX_WARPS = 16,
    MAX_COPIES = 4, /* each takes 16 registers for sums */
    MAX_STAGES = 3,
    /* Wider strips have so many weights that too few blocks fit. */
    MAX_STRIP_BYTES = 1024,
    MAX_STRIP_PIXELS = 512,
    LEAST_SEGMENT_STEPS = 2,
    SMALL_JOB_BYTES = 256 << 10, /* of the source, for each multiprocessor */
    MAX_UNROLLED_SLICES = 3,
    MAX_CHANNELS = 16,
};

typedef struct tiling {
    const pf_mma_axis *across;
    const pf_mma_steps *steps;
    pf_mma_blocks blocks;
    int warps;
    int pixels, slices;  /* of a strip, and of a tile */
    int64_t table_bytes; /* of a strip */
    int64_t shared_bytes;
    int resident; /* blocks on a multiprocessor */
} tiling;

/* A bound, in levels, on the error before the last rounding. Between the passes a sample is
 * centred, and within 2^-11 of its value as a float16. Each product may lose 2^-22 of its sum. */
static double error_bound(const pf_stage *stage, const pf_mma_axis *across, const pf_mma_axis *down,
                          const pf_mma_steps *steps) {
    const double largest = 128 * stage->vertical->gain + 255 * down->error;
    const double between = 255 * down->error + (largest < 256 ? 0x1p-4 : largest * 0x1p-11) +
                           largest * steps->count * 0x1p-21;
    const double products = stage->horizontal->taps / 4.0 + 2;
    return stage->horizontal->gain * (between + largest * products * 0x1p-22) +
           (largest + between) * across->errors;
}

static int stage_width(const tiling *t) {
    return 32 * t->warps * t->blocks.copies;
}

/* The output pixels whose sources fit a stage; below 1 if there are none. */
static int64_t pixels_that_fit(const tiling *t, int channels) {
    const int grid = pf_mma_slice_grid(t->across);
    const int64_t slope = pf_max(t->across->slope, 1);
    if (grid > 1) {
        const int64_t sources = stage_width(t) / channels / grid * grid - (grid - 1);
        if (pf_mma_span(t->across, 1) > sources)
            return 0;
        return ((sources << 32) - (t->across->stop - t->across->start)) / slope + 1;
    }
    const int64_t spare =
        (stage_width(t) - 15) / channels - pf_round_up(pf_mma_span(t->across, 16), 16);
    return spare < 0 ? 0 : (spare << 32) / slope + 16;
}

/* Strips are rounded to what suits the stores, unless they are so narrow that it wastes too much.
 */
static int strip_unit(const tiling *t, int64_t pixels) {
    if (pixels >= 128)
        return 32;
    if (pixels >= 64 || pf_mma_slice_grid(t->across) == 1)
        return 16;
    return pixels >= 32 || t->blocks.output == PF_MMA_PROGRAM ? 4 : 1;
}

static bool choose_strips(const pf_stage *stage, tiling *t) {
    const int channels = (int)stage->channels;
    const int64_t width = stage->horizontal->axis.size;
    int64_t most =
        pf_min(pixels_that_fit(t, channels), pf_min(MAX_STRIP_BYTES / channels, MAX_STRIP_PIXELS));
    const int unit = strip_unit(t, most);
    most -= most % unit;
    if (most < 1)
        return false;
    t->pixels = (int)pf_round_up(pf_divide_up(width, pf_divide_up(width, most)), unit);
    const int64_t span = pf_mma_span(t->across, pf_min(t->pixels, 16));
    t->slices = (int)pf_divide_up(span + pf_mma_slice_grid(t->across) - 1, 16);
    const int64_t tiles = pf_divide_up(t->pixels, 16);
    t->table_bytes = tiles * pf_mma_tile_bytes(t->slices);

    const int pixel_bytes = t->blocks.output == PF_MMA_PLANAR ? 1 : channels;
    t->blocks.strip_bytes = t->pixels * pixel_bytes;
    t->blocks.band_width = (int)pf_round_up(16 * tiles * pixel_bytes, 128);
    t->blocks.band_pitch = t->blocks.band_width + 16 * (pixel_bytes <= 4 ? pixel_bytes : 1);
    return pf_divide_up(width, t->pixels) * t->table_bytes <= PF_MMA_MAX_TABLE_BYTES;
}

/* A third stage is worth more than another block. */
static bool choose_stages(const pf_gpu_target *target, const pf_job *job,
                          pf_gpu_variation variation, tiling *t) {
    const int64_t planes = t->blocks.output == PF_MMA_PLANAR ? job->stage->channels : 1;
    const int64_t width = stage_width(t), stage_bytes = 16 * (width + 16) + 512;
    const int64_t rest =
        32 * width + t->table_bytes + 16 * planes * t->blocks.band_pitch + pf_mma_output_bytes(job);
    /* These leave a thread 128 and 80 registers. */
    const int warps = (t->blocks.copies > 2 ? 16 : 24) + 4 * variation.resident;
    for (t->resident = (int)pf_max(warps / t->warps, 1); t->resident > 0; t->resident--) {
        const int64_t room =
            pf_min(target->shared_per_processor / t->resident - 1024, target->shared_per_block);
        t->blocks.stages = (int)pf_min((room - rest) / stage_bytes, MAX_STAGES);
        t->shared_bytes = t->blocks.stages * stage_bytes + rest;
        if (t->blocks.stages >= (t->resident > 1 ? MAX_STAGES : 2))
            return true;
    }
    return false;
}

static double ratio_of(const pf_mma_axis *axis) {
    return (double)axis->slope * 0x1p-32;
}

/* The blocks fill the device, since each segment pays for a start and for the rows that it shares
 * with the last. */
static void choose_segments(const pf_gpu_target *target, const pf_job *job, int waves, tiling *t) {
    t->blocks.grain = t->steps->count <= 2 ? 16 : 1;
    const int64_t blocks = (int64_t)waves * target->multiprocessors * t->resident;
    const int64_t least_grains =
        t->blocks.grain > 1 ? 1 : pf_divide_up(16 * LEAST_SEGMENT_STEPS, t->steps->count);
    t->blocks.segments = pf_max(pf_min(blocks / pf_mma_count_strips(job, &t->blocks),
                                       pf_mma_count_grains(job, t->blocks.grain) / least_grains),
                                1);
}

/* Neighbouring strips overlap by the filter's width, so long filters want wide blocks. But in a
 * small job those leave segments that are mostly overlap. */
static int usual_warps(const pf_gpu_target *target, const pf_job *job, const tiling *t) {
    const pf_stage *stage = job->stage;
    const double ratio = ratio_of(t->across);
    const int warps = ratio * (double)stage->channels > 40 ? MAX_WARPS
                      : ratio > 1.5 && stage->channels > 1 ? 8
                                                           : MIN_WARPS;
    const double bytes = (double)stage->horizontal->axis.source_size *
                         (double)stage->vertical->axis.source_size * (double)stage->channels *
                         (double)pf_mma_count_pictures(job);
    return bytes < (double)SMALL_JOB_BYTES * target->multiprocessors ? warps / 2 : warps;
}

static bool choose_tiling(const pf_gpu_target *target, const pf_job *job,
                          pf_gpu_variation variation, tiling *t) {
    const pf_stage *stage = job->stage;
    *t = (tiling){.across = pf_mma_axis_of(stage->horizontal),
                  .steps = pf_mma_steps_of(stage->vertical),
                  .blocks.output = pf_mma_output_of(job)};
    const pf_mma_axis *down = pf_mma_axis_of(stage->vertical);
    if (!t->across || !t->steps || !down || !t->steps->count || stage->channels > MAX_CHANNELS ||
        error_bound(stage, t->across, down, t->steps) > 0.499)
        return false;
    const bool reads_little = ratio_of(t->across) * (double)stage->channels < 0.9;
    t->blocks.copies =
        (int)pf_min(pf_gpu_doubled(reads_little ? 2 : MAX_COPIES, variation.width), MAX_COPIES);
    const int wanted = (int)pf_min(
        pf_max(pf_gpu_doubled(usual_warps(target, job, t), variation.threads), MIN_WARPS),
        MAX_WARPS);
    /* A long filter may need more warps, and a small shared memory fewer. */
    for (t->warps = wanted; t->warps < MAX_WARPS && !choose_strips(stage, t);)
        t->warps *= 2;
    for (; t->warps >= MIN_WARPS && choose_strips(stage, t); t->warps /= 2) {
        if (choose_stages(target, job, variation, t)) {
            choose_segments(target, job, variation.waves ? variation.waves : 1, t);
            return true;
        }
    }
    return false;
}

static bool takes(const pf_gpu_target *target, const pf_job *job) {
    tiling t;
    return pf_mma_suits(target, job, PF_PASSES_FREE) &&
           choose_tiling(target, job, (pf_gpu_variation){0}, &t);
}

static pf_status add_steps(pf_gpu_kernel *kernel, const pf_mma_steps *steps, pf_error *error) {
    pf_gpu_add_define(kernel, "STEPS", steps->count <= 2 ? steps->count : 0);
    pf_gpu_add_int(kernel, "steps", steps->count);
    pf_gpu_add_int(kernel, "step_rows", steps->rows);
    pf_gpu_add_i64(kernel, "step_origin", steps->origin);
    pf_gpu_add_i64(kernel, "step_slope", steps->slope);
    pf_gpu_add_int(kernel, "lead", steps->lead);
    pf_gpu_add_int(kernel, "lag", steps->lag);
    pf_gpu_add_int(kernel, "first_step", steps->first);
    return pf_gpu_add_table(kernel, "step_weights", &pf_mma_step_weights,
                            kernel->job->stage->vertical, (int32_t[PF_GPU_TABLE_PARAMETERS]){0},
                            error);
}

static pf_status add_tiles(pf_gpu_kernel *kernel, const tiling *t, pf_error *error) {
    const int channels = (int)kernel->job->stage->channels;
    const int32_t parameters[] = {channels, t->pixels, t->slices, stage_width(t)};
    pf_gpu_add_define(kernel, "SLICES", t->slices <= MAX_UNROLLED_SLICES ? t->slices : 0);
    pf_gpu_add_define(kernel, "SWIZZLE", pf_mma_swizzle(channels));
    pf_gpu_add_int(kernel, "slices", t->slices);
    pf_gpu_add_int(kernel, "strip_pixels", t->pixels);
    pf_gpu_add_int(kernel, "strip_chunks", t->table_bytes / 16);
    pf_gpu_add_int(kernel, "window_mask", -pf_mma_slice_grid(t->across));
    pf_gpu_add_i64(kernel, "window_start", t->across->start);
    pf_gpu_add_i64(kernel, "window_stop", t->across->stop);
    pf_gpu_add_i64(kernel, "window_slope", t->across->slope);
    return pf_gpu_add_table(kernel, "tiles", &pf_mma_tiles, kernel->job->stage->horizontal,
                            parameters, error);
}

static pf_status configure(pf_gpu_kernel *kernel, pf_error *error) {
    tiling t;
    if (!choose_tiling(kernel->target, kernel->job, pf_gpu_tuned_variation(kernel), &t) &&
        !choose_tiling(kernel->target, kernel->job, (pf_gpu_variation){0}, &t))
        return pf_out_of_memory(error);
    kernel->threads = 32 * t.warps;
    kernel->min_blocks = t.resident;
    kernel->shared_bytes = t.shared_bytes;
    pf_mma_add_rows(kernel, &t.blocks);
    PF_TRY(add_steps(kernel, t.steps, error));
    return add_tiles(kernel, &t, error);
}

const pf_gpu_family pf_gpu_resample_mma = {"resample_mma", pf_gpu_source_resample_mma, takes,
                                           configure};
