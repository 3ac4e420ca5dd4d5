#include "gpu/tiling.h"

#include "core/status.h"
#include "gpu/analysis.h"
#include "gpu/expression.h"

enum {
    MIN_THREADS = 32,
    /* On a multiprocessor: what leaves a thread 128 registers. */
    RESIDENT_THREADS = 512,
    /* Registers of a thread that hold sums, in each pass. */
    VERTICAL_REGISTERS = 64,
    HORIZONTAL_REGISTERS = 32,
    MAX_BATCHED_PROGRAM = 64, /* each row of a batch has its own copy of the load program */
    /* Each float32 addition errs by up to 2^-24 of the sum, so these many taps stay under half a
     * level of 16 bits, or far under half a level of 8. */
    MAX_PLAIN_TAPS = 96,
    MAX_PLAIN_TAPS_COARSE = 1024,
};

int64_t pf_gpu_row_pitch(int64_t values) {
    return pf_round_up(values, 32) + 4;
}

int64_t pf_gpu_tile_pitch(const pf_gpu_tiling *tiling) {
    return pf_gpu_row_pitch((int64_t)tiling->threads * pf_gpu_run_values(&tiling->ends));
}

int64_t pf_gpu_tile_bytes(const pf_gpu_tiling *tiling) {
    return tiling->rows * pf_gpu_tile_pitch(tiling) * tiling->ends.size +
           pf_gpu_table_bytes(&tiling->ends);
}

int pf_gpu_most_plain_taps(const pf_stage *stage) {
    const bool coarse =
        stage->filtered_dtype == PF_FLOAT64 || pf_gpu_rounds_to_bytes(&stage->store);
    return coarse ? MAX_PLAIN_TAPS_COARSE : MAX_PLAIN_TAPS;
}

static void shape_vertical_pass(pf_gpu_tiling *tiling, const pf_stage *stage) {
    pf_gpu_ends *ends = &tiling->ends;
    tiling->rows = pf_gpu_has_gaps(stage->vertical) ? 1 : 8;
    ends->reads_once = tiling->manner != PF_GPU_BANDED;
    /* More loads in flight hide more of their wait, while the registers last. */
    if (ends->reads_once && pf_gpu_run_values(ends) * ends->size <= 16 &&
        pf_gpu_program_size(&stage->load) <= MAX_BATCHED_PROGRAM)
        ends->batch = 8;
    if (tiling->rows == 1 && stage->vertical->taps <= 2)
        ends->batch = 2;
    const bool folds = tiling->compensated && tiling->manner == PF_GPU_BANDED;
    const int row_registers = pf_gpu_run_values(ends) * ends->size / 4 * (folds ? 2 : 1);
    while (tiling->rows > 1 && tiling->rows * row_registers > VERTICAL_REGISTERS)
        tiling->rows /= 2;
}

static void fit_target(pf_gpu_tiling *tiling, const pf_gpu_target *target, const pf_stage *stage,
                       pf_gpu_variation variation) {
    /* Neighbouring tiles overlap by the filter's width, which should be a small part of one. */
    const int64_t overlap = tiling->manner == PF_GPU_IN_PARTS
                                ? 0
                                : (int64_t)stage->horizontal->taps * tiling->ends.channels;
    const bool wide = overlap * 8 > 128 * pf_gpu_run_values(&tiling->ends);
    tiling->threads =
        pf_gpu_doubled(wide || tiling->ends.table_copies ? 256 : 128, variation.threads);
    while (tiling->threads > target->max_threads)
        tiling->threads /= 2;
    /* The rest is for the results, and for weights. */
    while (pf_gpu_tile_bytes(tiling) > target->shared_per_block * 2 / 3) {
        if (tiling->rows > 1 && tiling->threads <= 2 * MIN_THREADS)
            tiling->rows /= 2;
        else if (tiling->threads > MIN_THREADS)
            tiling->threads /= 2;
        else
            break;
    }
}

static void shape_horizontal_pass(pf_gpu_tiling *tiling, const pf_stage *stage) {
    const int channels = tiling->ends.channels;
    const double shrink = pf_gpu_ratio(stage->horizontal);
    /* A group's outputs share their samples, but each multiplies them all, and by whole steps. */
    const bool is_slight = shrink < 1.7;
    tiling->group = channels > 4 || pf_gpu_has_gaps(stage->horizontal) || shrink > 8 ? 1
                    : is_slight || (channels == 1 && shrink < 3)                     ? 4
                                                                                     : 2;
    tiling->step = channels > 4 || shrink < 1    ? 1
                   : is_slight                   ? 2
                   : channels == 1 && shrink > 8 ? 8
                                                 : 4;
    tiling->alignment = (int)pf_min(pf_gpu_positions_to_fill(channels, 4), tiling->step);
    if (tiling->manner == PF_GPU_IN_PARTS)
        tiling->alignment = tiling->step;

    /* As many threads share a group as leave none idle, or as its sums need. */
    const double groups_per_thread =
        pf_gpu_run_values(&tiling->ends) / (shrink * tiling->group * channels);
    const int row_registers =
        tiling->group * channels * tiling->ends.size / 4 * (tiling->compensated ? 2 : 1);
    tiling->row_lanes = 1;
    while (tiling->row_lanes < pf_min(tiling->rows, tiling->threads) &&
           (groups_per_thread * tiling->row_lanes <= 0.55 ||
            tiling->rows / tiling->row_lanes * row_registers > HORIZONTAL_REGISTERS))
        tiling->row_lanes *= 2;
}

pf_gpu_tiling pf_gpu_choose_tiling(const pf_gpu_target *target, const pf_job *job,
                                   pf_gpu_manner manner, pf_gpu_variation variation) {
    const pf_stage *stage = job->stage;
    const int values = stage->filtered_dtype == PF_FLOAT64 ? 2 : 4;
    pf_gpu_tiling tiling = {
        .manner = manner,
        .ends = pf_gpu_choose_ends(target, job, pf_gpu_doubled(values, variation.width)),
        .waves = variation.waves ? variation.waves : 1,
        .compensated = (int64_t)stage->vertical->taps + stage->horizontal->taps >
                       pf_gpu_most_plain_taps(stage),
    };
    if (manner == PF_GPU_IN_PARTS || pf_gpu_is_turned(job))
        tiling.ends.store_run = 1;
    shape_vertical_pass(&tiling, stage);
    fit_target(&tiling, target, stage, variation);
    shape_horizontal_pass(&tiling, stage);
    const int resident = RESIDENT_THREADS + 128 * variation.resident;
    tiling.min_blocks =
        (int)pf_max(pf_min(resident, target->threads_per_processor) / tiling.threads, 1);
    tiling.min_blocks = (int)pf_min(tiling.min_blocks, target->blocks_per_processor);
    return tiling;
}
