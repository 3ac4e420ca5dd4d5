/* The family of kernels/list_mma.cu. Its shape depends on no image's size. */
#include "core/status.h"
#include "gpu/level_table.h"
#include "gpu/list_table.h"

#include <math.h>

extern const char pf_gpu_source_list_mma[];

enum {
    MAX_CHANNELS = 4,
    /* Up to here the weights' rounding, and the product that the kernel leaves out, come to less
     * than 0.4 levels. */
    MAX_TAPS = 1024,
    WARPS = 4,
    RESIDENT_WARPS = 16, /* which leaves a thread 128 registers */
    /* In shared memory a building thread has its bytes of a slice, and so many whole weights. */
    SLICE_SHARE = 3 * 32,
    KEPT_TAPS = 24,
    RATIO_PER_WARP = 12, /* summed over its bands */
};

static int64_t tile_count(const pf_job *job, int side) {
    return pf_divide_up(pf_gpu_list_outputs(job, side), 16);
}

static int64_t picture_count(const pf_job *job) {
    return job->region.stop[PF_AXIS_IMAGE] * job->region.stop[PF_AXIS_PLANE];
}

static bool takes(const pf_gpu_target *target, const pf_job *job) {
    const pf_stage *stage = job->stage;
    return stage->list && target->arch >= 80 && !(job->disable & PF_DISABLE_TENSOR_CORES) &&
           stage->kind == PF_STAGE_FILTER && stage->rounded_dtype == PF_UINT8 &&
           stage->list->dtype == PF_UINT8 && pf_program_is_plain(&stage->load, PF_CODE_LOAD) &&
           stage->channels <= MAX_CHANNELS && stage->list->most_taps <= MAX_TAPS &&
           picture_count(job) * tile_count(job, PF_DOWN) * tile_count(job, PF_ACROSS) <
               INT32_MAX / 2;
}

static pf_status configure(pf_gpu_kernel *kernel, pf_error *error) {
    (void)error;
    const pf_job *job = kernel->job;
    const pf_program *store = &job->stage->store;
    const int channels = (int)job->stage->channels;
    const int64_t tiles = tile_count(job, PF_ACROSS), bands = tile_count(job, PF_DOWN);
    /* A warp takes several bands if they are quick, and that leaves a few waves of warps. */
    const int64_t most_bands =
        (int64_t)ceil(RATIO_PER_WARP / fmax(job->stage->list->mean_ratio, 2));
    const int64_t waves =
        picture_count(job) * tiles * bands / (RESIDENT_WARPS * kernel->target->multiprocessors);
    const int64_t segments = pf_divide_up(bands, pf_max(pf_min(waves / 3, most_bands), 1));
    const int64_t warp_bands = pf_divide_up(bands, segments);
    const int64_t picture_blocks = pf_divide_up(tiles * pf_divide_up(bands, warp_bands), WARPS);
    const int64_t builders =
        pf_divide_up(job->region.stop[PF_AXIS_IMAGE] * (tiles + bands), 2 * WARPS);
    kernel->threads = 32 * WARPS;
    kernel->min_blocks = RESIDENT_WARPS / WARPS;
    kernel->shared_bytes = (int64_t)kernel->threads * (SLICE_SHARE + 4 * KEPT_TAPS);
    kernel->blocks = builders + picture_count(job) * picture_blocks;

    const bool plain =
        pf_program_is_plain(store, PF_CODE_FILTERED) && store->result_dtype == PF_UINT8;
    pf_gpu_add_define(kernel, "CHANNELS", channels);
    pf_gpu_add_define(kernel, "PLAIN_STORE", plain);
    pf_gpu_add_level_table(kernel, pf_gpu_can_tabulate_levels(job));
    pf_gpu_add_define(kernel, "KEPT_TAPS", KEPT_TAPS);
    pf_gpu_add_store(kernel, (pf_gpu_run){PF_AXIS_X, 4, channels, true});
    pf_gpu_add_list(kernel, true);
    pf_gpu_add_int(kernel, "builders", builders);
    pf_gpu_add_int(kernel, "tiles", tiles);
    pf_gpu_add_int(kernel, "bands", bands);
    pf_gpu_add_int(kernel, "warp_bands", warp_bands);
    pf_gpu_add_int(kernel, "picture_blocks", picture_blocks);
    pf_gpu_add_i64(kernel, "first_plane", job->load.loads[0].offset);
    pf_gpu_add_int(kernel, "plane_step", job->load.loads[0].strides[PF_AXIS_PLANE]);
    return PF_OK;
}

const pf_gpu_family pf_gpu_list_mma = {"list_mma", pf_gpu_source_list_mma, takes, configure};
