/* The family of kernels/warp.cl. */
#include "core/status.h"
#include "gpu/target.h"
#include "gpu/warp_tiles.h"

#include <math.h>

extern const char pf_gpu_source_footprint[], pf_gpu_source_warp_positions[],
    pf_gpu_source_warp_levels[], pf_gpu_source_warp_patches[], pf_gpu_source_warp[];

enum {
    THREADS = 128,
    MOST_STACKED = 16, /* tiles of a block */
    LEAST_WAVES = 2,   /* how often the blocks fill the device */
    PLAN_BYTES = 240,  /* room for the kernel's Plan and Level */
    LEVEL_BYTES = 80,
    TAP_STEPS = 32, /* instructions for a tap that is read directly, besides the load program */
};

static bool takes(const pf_gpu_target *target, const pf_job *job) {
    (void)target;
    return job->stage->kind == PF_STAGE_WARP;
}

/* The kernel indexes the background with constants. */
static int channels_at_once(const pf_stage *stage) {
    return stage->warp->background_count > 1 ? (int)stage->channels : pf_gpu_channel_group(stage);
}

/* Whether bytes go in, and need be no better than bytes when they come out. */
static bool is_packed(const pf_stage *stage) {
    return stage->load.result_dtype == PF_UINT8 && channels_at_once(stage) <= 4 &&
           (stage->filtered_dtype == PF_UINT8 ||
            (stage->filtered_dtype == PF_FLOAT32 && stage->rounded_dtype == PF_UINT8));
}

/* Pixels that a thread fetches at once: whole words of the first load, and up to a vector. */
static int load_run(const pf_job *job) {
    const int64_t pitch = job->stage->load.load_count ? job->load.loads[0].strides[PF_AXIS_X] : 0;
    if (pitch <= 0 || pitch >= 16)
        return 1;
    const bool is_small = pitch == 1 || pitch == 2 ||
                          (pitch == 4 && (is_packed(job->stage) || job->stage->channels == 1));
    return is_small ? 4 : pf_gpu_positions_to_fill(pitch, 4);
}

/* Of a struct of so many bytes. */
static int widest_alignment(int bytes) {
    return (int)pf_min(bytes & -bytes, 16);
}

/* The later levels for which the kernel has arguments come in few classes, since each is another
 * kernel. note_levels() has the same. */
static int level_class(const pf_projection *warp) {
    const int later = warp->last_level - warp->first_level;
    return later == 0 ? 0 : later <= 3 ? 3 : later <= 15 ? 15 : PF_MAX_LEVELS - 1;
}

/* The bytes from one pixel to the next, where the load program only fetches a range of them. */
static int byte_pitch(const pf_gpu_kernel *kernel) {
    const pf_program *load = kernel->load.program;
    const bool is_raw = pf_program_is_plain(load, PF_CODE_LOAD) &&
                        load->instructions[0].dtype == PF_UINT8 &&
                        kernel->load.loads[0].packing == PF_GPU_INTERLEAVED;
    return is_raw ? kernel->load.loads[0].pitch : 0;
}

/* Pixels that a thread samples at once, as its registers allow. */
static int rows_at_once(const pf_stage *stage) {
    const int channels = channels_at_once(stage);
    const bool has_many_taps =
        stage->warp->sampler == PF_SAMPLER_CUBIC || pf_has_footprints(stage->warp);
    if (channels > 4)
        return 1;
    return (is_packed(stage) || channels == 1 ? 4 : 2) / (has_many_taps ? 2 : 1);
}

static void add_defines(pf_gpu_kernel *kernel, pf_gpu_patch_format format) {
    const pf_stage *stage = kernel->job->stage;
    const pf_projection *warp = stage->warp;
    const int channels = channels_at_once(stage), size = pf_dtypes[stage->store.result_dtype].size;
    const bool packed = is_packed(stage);
    pf_gpu_add_define(kernel, "TAPS", pf_sampler_taps(warp->sampler));
    pf_gpu_add_define(kernel, "FOOTPRINTS", pf_has_footprints(warp));
    pf_gpu_add_define(kernel, "BLENDS", warp->sampler == PF_SAMPLER_TRILINEAR);
    pf_gpu_add_define(kernel, "PROBES", warp->sampler == PF_SAMPLER_ANISOTROPIC);
    pf_gpu_add_define(kernel, "PERSPECTIVE", !pf_is_affine(warp));
    pf_gpu_add_define(kernel, "LEVELS", level_class(warp));
    pf_gpu_add_define(kernel, "CHANNELS", channels);
    pf_gpu_add_define(kernel, "SPLITS_CHANNELS", channels != stage->channels);
    pf_gpu_add_define(kernel, "RUN", format.run);
    pf_gpu_add_define(kernel, "BATCH", format.run * format.first_bytes <= 16 ? 8 : 4);
    pf_gpu_add_define(kernel, "ROWS", rows_at_once(stage));
    pf_gpu_add_define(kernel, "PACKED", packed);
    pf_gpu_add_define(kernel, "BYTE_PITCH", packed ? byte_pitch(kernel) : 0);
    pf_gpu_add_define(kernel, "STORES_BYTES",
                      packed && pf_program_is_plain(&stage->store, PF_CODE_FILTERED) &&
                          stage->store.result_dtype == PF_UINT8);
    pf_gpu_add_define(kernel, "LANE_STRIDE",
                      pf_gpu_lane_stride(&kernel->store, kernel->job) == size ? size : 0);
    pf_gpu_add_define(kernel, "HAS_FLOAT64", kernel->target->has_float64);
    pf_gpu_add_define(kernel, "PIXEL_ALIGNMENT", widest_alignment(format.later_bytes));
    pf_gpu_add_define(kernel, "LONGEST_PATCH", PF_GPU_LONGEST_PATCH);
    pf_gpu_add_define(kernel, "PLAN_BYTES", PLAN_BYTES);
    pf_gpu_add_define(kernel, "LEVEL_BYTES", LEVEL_BYTES);
}

static int64_t two_words(uint64_t low, uint64_t high) {
    return (int64_t)(low | high << 32);
}

/* The kernel's `precise`. */
static int64_t precise_bits(const pf_gpu_target *target, double value) {
    const double high = (float)value;
    return target->has_float64 ? (int64_t)pf_value_bits(value, PF_FLOAT64)
                               : two_words(pf_value_bits(high, PF_FLOAT32),
                                           pf_value_bits(value - high, PF_FLOAT32));
}

static void add_projection(pf_gpu_kernel *kernel) {
    const pf_stage *stage = kernel->job->stage;
    const pf_projection *warp = stage->warp;
    const double sides[] = {(double)warp->source_width, (double)warp->source_height, 1};
    int64_t inverse[9], background[PF_MAX_BACKGROUND];
    for (size_t i = 0; i < 9; i++) {
        const double *row = &warp->inverse[i / 3 * 3];
        const double to_centre = i % 3 == 2 ? (row[0] + row[1]) / 2 : 0;
        inverse[i] = precise_bits(kernel->target, (row[i % 3] + to_centre) / sides[i / 3]);
    }
    for (int i = 0; i < PF_MAX_BACKGROUND; i++)
        background[i] = (int64_t)pf_value_bits(warp->background[i % warp->background_count],
                                               pf_dtypes[stage->filtered_dtype].held_as);
    pf_gpu_add_i64s(kernel, "background", PF_MAX_BACKGROUND, background);
    pf_gpu_add_i64s(kernel, "inverse", 9, inverse);
    pf_gpu_add_int(kernel, "source_width", warp->source_width);
    pf_gpu_add_int(kernel, "source_height", warp->source_height);
    pf_gpu_add_int(kernel, "border", warp->border);
}

static void add_levels(pf_gpu_kernel *kernel) {
    static const char *const names[] = {"level_images",  "level_planes",   "level_rows",
                                        "level_columns", "level_channels", "level_offset",
                                        "level_start",   "level_stop"};
    const pf_job *job = kernel->job;
    const pf_projection *warp = job->stage->warp;
    const int count = level_class(warp);
    int64_t fields[PF_COUNT(names)][PF_MAX_LEVELS] = {{0}};
    for (int i = 0; i < warp->last_level - warp->first_level; i++) {
        const pf_access *level = &job->pyramid.loads[i];
        const pf_box box = pf_job_level_needs(job, warp->first_level + 1 + i);
        for (int axis = 0; axis < PF_RESAMPLE_AXES; axis++)
            fields[axis][i] = level->strides[axis];
        fields[PF_RESAMPLE_AXES][i] = level->offset;
        fields[PF_RESAMPLE_AXES + 1][i] = two_words((uint64_t)box.left, (uint64_t)box.top);
        fields[PF_RESAMPLE_AXES + 2][i] = two_words((uint64_t)box.right, (uint64_t)box.bottom);
    }
    for (int i = 0; i < count; i++)
        pf_gpu_add_memory(kernel, "level", i,
                          job->pyramid.loads[i % (warp->last_level - warp->first_level)].memory);
    for (size_t i = 0; i < PF_COUNT(names); i++)
        pf_gpu_add_i64s(kernel, names[i], count, fields[i]);
    const pf_box first = pf_job_level_needs(job, warp->first_level);
    pf_gpu_add_int(kernel, "first_level", warp->first_level);
    pf_gpu_add_int(kernel, "last_level", warp->last_level);
    pf_gpu_add_int(kernel, "left", first.left);
    pf_gpu_add_int(kernel, "right", first.right);
    pf_gpu_add_int(kernel, "top", first.top);
    pf_gpu_add_int(kernel, "bottom", first.bottom);
}

static void add_tiles(pf_gpu_kernel *kernel, pf_gpu_patch_format format) {
    const pf_job *job = kernel->job;
    const pf_stage *stage = job->stage;
    const int64_t table_bytes = (int64_t)level_class(stage->warp) * LEVEL_BYTES;
    const pf_gpu_warp_tiles tiles = pf_gpu_choose_warp_tiles(
        kernel, format,
        kernel->target->shared_per_block - table_bytes - (int64_t)MOST_STACKED * PLAN_BYTES);
    const pf_box box = pf_region_box(&job->region);
    const int64_t across = pf_divide_up(box.right - box.left, tiles.width);
    const int64_t down = pf_divide_up(box.bottom - box.top, tiles.height);
    const int64_t channel_groups = stage->channels / channels_at_once(stage);
    const int64_t planes = job->region.stop[PF_AXIS_PLANE];
    const int taps = pf_sampler_taps(stage->warp->sampler);
    const int64_t count = channel_groups * across * down * planes * job->region.stop[PF_AXIS_IMAGE];
    const int resident = pf_gpu_resident_blocks(kernel->target, kernel->threads,
                                                (int64_t)MOST_STACKED / 2 * PLAN_BYTES +
                                                    table_bytes + tiles.room_bytes);
    const int64_t wave =
        kernel->target->multiprocessors * pf_min(resident, pf_max(kernel->min_blocks, 1));
    const int64_t waves =
        pf_max(LEAST_WAVES, pf_divide_up(count, wave * pf_min(MOST_STACKED, kernel->threads)));
    kernel->blocks = pf_min(count, waves * wave);
    const int64_t stack = pf_divide_up(count, kernel->blocks);
    kernel->shared_bytes = stack * PLAN_BYTES + table_bytes + tiles.room_bytes;
    kernel->steps_per_block = pf_projection_probes(stage->warp) * taps * taps * tiles.width *
                              tiles.height * (double)stack *
                              (TAP_STEPS + channels_at_once(stage) * stage->load.instruction_count);
    pf_gpu_add_i64(kernel, "channel_groups", channel_groups);
    pf_gpu_add_i64(kernel, "planes", planes);
    pf_gpu_add_int(kernel, "across", across);
    pf_gpu_add_int(kernel, "down", down);
    pf_gpu_add_i64(kernel, "blocks", kernel->blocks);
    pf_gpu_add_i64(kernel, "full_blocks", count - (stack - 1) * kernel->blocks);
    pf_gpu_add_int(kernel, "stack", stack);
    pf_gpu_add_int(kernel, "tile_shift", __builtin_ctz((unsigned)tiles.width));
    pf_gpu_add_int(kernel, "tile_rows", tiles.height);
    pf_gpu_add_int(kernel, "pitch_unit", tiles.pitch_unit);
    pf_gpu_add_int(kernel, "pitch_rest", tiles.pitch_rest);
    pf_gpu_add_int(kernel, "room_bytes", tiles.room_bytes);
    pf_gpu_add_int(kernel, "x_start", box.left);
    pf_gpu_add_int(kernel, "x_stop", box.right);
    pf_gpu_add_int(kernel, "y_start", box.top);
    pf_gpu_add_int(kernel, "y_stop", box.bottom);
}

static pf_status configure(pf_gpu_kernel *kernel, pf_error *error) {
    (void)error;
    const pf_job *job = kernel->job;
    const pf_stage *stage = job->stage;
    const int channels = channels_at_once(stage);
    const int pixel_bytes = channels * pf_dtypes[pf_dtypes[stage->filtered_dtype].held_as].size;
    const pf_gpu_patch_format format = {is_packed(stage) ? 4 : pixel_bytes, pixel_bytes,
                                        load_run(job)};
    kernel->threads = THREADS;
    while (kernel->threads > kernel->target->max_threads)
        kernel->threads /= 2;
    kernel->min_blocks = pixel_bytes > 16 ? 0 : pf_has_footprints(stage->warp) ? 6 : 8;
    pf_gpu_add_part(kernel, pf_gpu_source_footprint);
    pf_gpu_add_part(kernel, pf_gpu_source_warp_positions);
    pf_gpu_add_part(kernel, pf_gpu_source_warp_levels);
    pf_gpu_add_part(kernel, pf_gpu_source_warp_patches);
    pf_gpu_add_load(kernel, &job->load,
                    (pf_gpu_run){.axis = PF_AXIS_X, .length = format.run, .channels = channels});
    pf_gpu_add_store(kernel, (pf_gpu_run){.axis = PF_AXIS_X, .length = 1, .channels = channels});
    add_defines(kernel, format);
    add_levels(kernel);
    add_projection(kernel);
    add_tiles(kernel, format);
    return PF_OK;
}

const pf_gpu_family pf_gpu_warp = {"warp", pf_gpu_source_warp, takes, configure};
