#include "core/status.h"
#include "gpu/kernel.h"

/* A tuned family stands before the portable one whose jobs it takes. */
static const pf_gpu_family *const families[] = {
    &pf_gpu_list_mma,
    &pf_gpu_list,
    &pf_gpu_map,
    &pf_gpu_reduce,
    &pf_gpu_nearest,
    &pf_gpu_resample_mma,
    &pf_gpu_resample_mma_exact,
    &pf_gpu_resample_exact,
    &pf_gpu_resample_window,
    &pf_gpu_resample,
    &pf_gpu_terrain_steps,
    &pf_gpu_terrain_bands,
    &pf_gpu_warp,
};

pf_status pf_gpu_configure(pf_gpu_kernel *kernel, const pf_gpu_target *target,
                           pf_gpu_context *context, const pf_job *job, pf_error *error) {
    for (size_t i = 0; i < PF_COUNT(families); i++)
        if (families[i]->takes(target, job))
            return pf_gpu_configure_as(families[i], kernel, target, context, job, error);
    return pf_fail(error, PF_ERROR_UNSUPPORTED, "no GPU kernel takes this stage");
}
