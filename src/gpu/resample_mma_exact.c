/* Chooses the tiling of the tensor-core kernel for Pillow's bytes; see
 * kernels/resample_mma_exact.cu. */
#include "core/status.h"
#include "gpu/mma_exact_tables.h"
#include "gpu/mma_rows.h"

extern const char pf_gpu_source_resample_mma_exact[];

enum {
    /* Of a warp: their weights take 12 registers each. */
    USUAL_SLICES = 8,
    MAX_SLICES = 12,
    MAX_SPLIT = 8, /* warps to a tile */
    MAX_TILES = 4, /* of a warp */
    MAX_STAGES = 3,
    MAX_HISTORY = 3, /* steps that a band gathers */
    SLICE_BYTES = 3 * 512,
};

typedef struct tiling {
    pf_mma_blocks blocks;
    pf_mma_rows rows;
    int channels;
    int warps, tiles, split, slices, strip_tiles;
    int history; /* 0 for live bands */
    int64_t shared_bytes;
    int resident; /* blocks on a multiprocessor */
} tiling;

/* A step has a fixed cost for each warp, so few warps with many tiles each do best: as many as
 * their registers hold. */
static void choose_warps(tiling *t, int tile_slices) {
    t->split = 1;
    while (t->split * USUAL_SLICES < tile_slices && t->split < MAX_SPLIT)
        t->split *= 2;
    t->slices = (int)pf_divide_up(tile_slices, t->split);
    if (t->slices > MAX_SLICES / 2) /* for fewer kernels to compile */
        t->slices = (int)pf_round_up(t->slices, 2);
    const bool light = t->history == 2 && t->slices <= 2;
    t->tiles = light ? MAX_TILES : t->slices <= USUAL_SLICES / 2 ? 2 : 1;
    /* A store program takes runs of four whole pixels, which with three channels is three tiles. */
    const int tile_multiple = t->blocks.output == PF_MMA_PROGRAM && t->channels == 3 ? 3 : 1;
    t->warps = (int)pf_max(4, t->split);
    if (t->warps / t->split < tile_multiple)
        t->warps = MAX_SPLIT;
    t->strip_tiles = t->warps / t->split * t->tiles / tile_multiple * tile_multiple;
    /* These leave a thread 168 and 255 registers. */
    t->resident = (t->tiles * t->slices <= 6 ? 12 : 8) / t->warps;
    t->blocks.strip_bytes = t->blocks.band_width = 16 * t->strip_tiles;
    t->blocks.band_pitch = 16 * ((t->strip_tiles + 1) | 1);
}

static bool choose_stages(const pf_gpu_target *target, const pf_job *job, tiling *t) {
    pf_mma_blocks *blocks = &t->blocks;
    int spread;
    if (pf_mma_measure_strips(job->stage->horizontal, t->channels, t->strip_tiles, &spread, NULL) !=
        PF_OK)
        return false;
    /* A row that is not aligned may reach into one chunk more. */
    const int row_chunks =
        spread / 16 + 2 * t->slices * t->split + !pf_mma_source_is_aligned(target, job);
    const int row_threads = 2 * t->warps;
    blocks->copies = (int)pf_divide_up(row_chunks, row_threads);
    const int64_t stage_bytes = 16 * 16 * ((int64_t)blocks->copies * row_threads + 1);
    const int64_t rest = 2 * 16 * blocks->band_pitch + (t->split > 1 ? 1024 * t->warps : 0) +
                         pf_mma_output_bytes(job);
    for (; t->resident > 0; t->resident--) {
        const int64_t room =
            pf_min(target->shared_per_processor / t->resident - 1024, target->shared_per_block);
        blocks->stages = (int)pf_min((room - rest) / stage_bytes, MAX_STAGES);
        t->shared_bytes = blocks->stages * stage_bytes + rest;
        if (blocks->stages >= 2)
            return true;
    }
    return false;
}

static bool choose_tiling(const pf_gpu_target *target, const pf_job *job, tiling *t) {
    const pf_stage *stage = job->stage;
    *t = (tiling){.blocks = {.output = pf_mma_output_of(job), .grain = 16},
                  .channels = (int)stage->channels};
    int tile_slices;
    if (pf_mma_measure_tiles(stage->horizontal, t->channels, &tile_slices, NULL) != PF_OK ||
        pf_mma_measure_rows(stage->vertical, &t->rows, NULL) != PF_OK)
        return false;
    if (t->rows.steps <= MAX_HISTORY)
        t->history = (int)pf_max(t->rows.steps, 2);
    else if (t->rows.live > PF_MMA_LIVE_BANDS)
        return false;
    choose_warps(t, tile_slices);
    const int64_t row_tiles = pf_divide_up(stage->horizontal->axis.size * t->channels, 16);
    return row_tiles * t->slices * t->split * SLICE_BYTES <= PF_MMA_MAX_TABLE_BYTES &&
           t->slices <= MAX_SLICES && t->strip_tiles > 0 && choose_stages(target, job, t);
}

static bool takes(const pf_gpu_target *target, const pf_job *job) {
    tiling t;
    return pf_mma_suits(target, job, PF_PASSES_EXACT_HORIZONTAL_FIRST) &&
           choose_tiling(target, job, &t);
}

/* Cuts the strips into segments so that the blocks fill the device a whole number of times. Each
 * segment pays for a start and for the rows that it shares with the last, so fewer is better. */
static int64_t choose_segments(const pf_gpu_kernel *kernel, const tiling *t, int64_t strips,
                               int64_t bands) {
    const pf_weights *vertical = kernel->job->stage->vertical;
    const double scale = (vertical->axis.stop - vertical->axis.start) / (double)vertical->axis.size;
    const double band_cost = 1 + scale, start_cost = 4 + vertical->taps / 16.0; /* in steps */
    /* Blocks that mostly write finish unevenly, so the last of them run alone for a while. */
    const double straggle = t->history ? 0.5 : 0;
    const int64_t capacity = (int64_t)kernel->target->multiprocessors * t->resident;
    int64_t best = 1;
    double lowest_cost = 0;
    for (int waves = 1; waves <= 8; waves++) {
        const int64_t segments = pf_min(pf_max(waves * capacity / strips, 1), bands);
        const double cost = ((double)pf_divide_up(segments * strips, capacity) + straggle) *
                            ((double)pf_divide_up(bands, segments) * band_cost + start_cost);
        if (waves == 1 || cost < lowest_cost) {
            lowest_cost = cost;
            best = segments;
        }
    }
    return best;
}

static pf_status add_tables(pf_gpu_kernel *kernel, const tiling *t, pf_error *error) {
    const pf_weights *across = kernel->job->stage->horizontal, *down = kernel->job->stage->vertical;
    const int32_t channels[PF_GPU_TABLE_PARAMETERS] = {t->channels};
    const int32_t slices[PF_GPU_TABLE_PARAMETERS] = {t->channels, t->slices * t->split};
    const int32_t steps[PF_GPU_TABLE_PARAMETERS] = {t->history ? t->history : t->rows.steps + 1};
    pf_gpu_add_int(kernel, "tiles", pf_divide_up(across->axis.size * t->channels, 16));
    pf_gpu_add_int(kernel, "band_steps", steps[0]);
    PF_TRY(pf_gpu_add_table(kernel, "tile_bytes", &pf_mma_tile_windows, across, channels, error));
    PF_TRY(pf_gpu_add_table(kernel, "tile_weights", &pf_mma_tile_weights, across, slices, error));
    PF_TRY(pf_gpu_add_table(kernel, "band_rows", &pf_mma_band_rows, down, steps, error));
    return pf_gpu_add_table(kernel, "band_weights", &pf_mma_band_weights, down, steps, error);
}

static pf_status configure(pf_gpu_kernel *kernel, pf_error *error) {
    const pf_job *job = kernel->job;
    tiling t;
    if (!choose_tiling(kernel->target, job, &t))
        return pf_out_of_memory(error);
    kernel->threads = 32 * t.warps;
    kernel->min_blocks = t.resident;
    kernel->shared_bytes = t.shared_bytes;
    pf_gpu_add_define(kernel, "STRIP_TILES", t.strip_tiles);
    pf_gpu_add_define(kernel, "TILES", t.tiles);
    pf_gpu_add_define(kernel, "SLICES", t.slices);
    pf_gpu_add_define(kernel, "SPLIT", t.split);
    pf_gpu_add_define(kernel, "HISTORY", t.history);
    pf_gpu_add_define(kernel, "LIVE", PF_MMA_LIVE_BANDS);
    t.blocks.segments = choose_segments(kernel, &t, pf_mma_count_strips(job, &t.blocks),
                                        pf_mma_count_grains(job, t.blocks.grain));
    pf_mma_add_rows(kernel, &t.blocks);
    return add_tables(kernel, &t, error);
}

const pf_gpu_family pf_gpu_resample_mma_exact = {
    "resample_mma_exact", pf_gpu_source_resample_mma_exact, takes, configure};
