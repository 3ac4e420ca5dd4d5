#include "gpu/cuda_compiler.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/status.h"

/* Kernels ask for a fused multiply-add by name, so that fusing stages changes no result. */
#define ARITHMETIC_OPTION "--fmad=false"

/* The newest architecture that NVRTC knows and whose code runs on `arch`, or 0. */
static int nearest_arch(const pf_cuda_compiler *compiler, int arch) {
    int known[64], count = 0, nearest = 0;
    if (compiler->api.nvrtcGetNumSupportedArchs(&count) != PF_NVRTC_SUCCESS ||
        count > (int)PF_COUNT(known) ||
        compiler->api.nvrtcGetSupportedArchs(known) != PF_NVRTC_SUCCESS)
        return 0;
    for (int i = 0; i < count; i++)
        if (known[i] / 10 == arch / 10 && known[i] <= arch && known[i] > nearest)
            nearest = known[i];
    return nearest;
}

pf_status pf_cuda_compiler_open(pf_cuda_compiler *compiler, int driver_major, int arch,
                                pf_error *error) {
    static const struct {
        int major;
        const char *name;
    } releases[] = {{13, "libnvrtc.so.13"}, {12, "libnvrtc.so.12"}, {11, "libnvrtc.so.11.2"}};
    static const char *const names[] = {PF_NVRTC_FUNCTIONS(PF_LIBRARY_NAME)};

    const char *unfit = NULL;
    for (size_t i = 0; i < PF_COUNT(releases); i++) {
        void *library =
            releases[i].major <= driver_major ? pf_library_find_cuda(releases[i].name) : NULL;
        if (!library)
            continue;
        int major, minor;
        if (!pf_library_bind(library, names, PF_COUNT(names), &compiler->api) &&
            compiler->api.nvrtcVersion(&major, &minor) == PF_NVRTC_SUCCESS) {
            compiler->arch = nearest_arch(compiler, arch);
            snprintf(compiler->identity, sizeof compiler->identity,
                     "NVRTC %d.%d sm_%d " ARITHMETIC_OPTION, major, minor, compiler->arch);
            if (compiler->arch)
                return PF_OK;
        }
        unfit = releases[i].name;
        dlclose(library);
    }
    if (unfit)
        return pf_fail(error, PF_ERROR_DEVICE,
                       "%s cannot compile for this GPU (sm_%d); install the cuda-nvrtc package of "
                       "a CUDA release that supports it",
                       unfit, arch);
    return pf_fail(error, PF_ERROR_DEVICE,
                   "CUDA's run-time compiler (libnvrtc.so) was not found; install the cuda-nvrtc "
                   "package of CUDA 11.2 to %d, or set CUDA_HOME to a toolkit",
                   (int)pf_min(driver_major, releases[0].major));
}

static pf_status report(const pf_cuda_compiler *compiler, pf_nvrtc_program program, unsigned result,
                        pf_error *error) {
    if (result == PF_NVRTC_ERROR_OUT_OF_MEMORY)
        return pf_out_of_memory(error);
    size_t size = 0;
    if (program)
        compiler->api.nvrtcGetProgramLogSize(program, &size);
    char *log = size > 1 ? calloc(size, 1) : NULL;
    if (log)
        compiler->api.nvrtcGetProgramLog(program, log);
    const pf_status status =
        pf_gpu_fail_to_compile(log ? log : compiler->api.nvrtcGetErrorString(result), error);
    free(log);
    return status;
}

pf_status pf_cuda_compile(const pf_cuda_compiler *compiler, const char *source, pf_gpu_bytes *cubin,
                          pf_error *error) {
    char arch_option[48];
    snprintf(arch_option, sizeof arch_option, "--gpu-architecture=sm_%d", compiler->arch);
    const char *const options[] = {arch_option, ARITHMETIC_OPTION};

    *cubin = (pf_gpu_bytes){0};
    pf_nvrtc_program program = NULL;
    unsigned result =
        compiler->api.nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL);
    if (result == PF_NVRTC_SUCCESS)
        result = compiler->api.nvrtcCompileProgram(program, PF_COUNT(options), options);
    if (result == PF_NVRTC_SUCCESS)
        result = compiler->api.nvrtcGetCUBINSize(program, &cubin->size);
    if (result == PF_NVRTC_SUCCESS) {
        cubin->data = malloc(cubin->size);
        result = cubin->data ? compiler->api.nvrtcGetCUBIN(program, cubin->data)
                             : PF_NVRTC_ERROR_OUT_OF_MEMORY;
    }

    pf_status status = PF_OK;
    if (result != PF_NVRTC_SUCCESS) {
        status = report(compiler, program, result, error);
        free(cubin->data);
        *cubin = (pf_gpu_bytes){0};
    }
    if (program)
        compiler->api.nvrtcDestroyProgram(&program);
    return status;
}
