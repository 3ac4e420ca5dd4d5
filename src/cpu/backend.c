#include "plan/backend.h"

#include "core/status.h"
#include "cpu/kernels.h"
#include "cpu/stages.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static pf_status cpu_open(int index, void **context, pf_error *error) {
    if (index != 0)
        return pf_fail(error, PF_ERROR_DEVICE, "there is no cpu:%d; the processors are one device",
                       index);
    *context = NULL;
    return PF_OK;
}

/* First touching a large image in 4 KiB pages takes several times as long as resizing it. */
static pf_status cpu_alloc(void *context, size_t bytes, void **memory, pf_error *error) {
    (void)context;
    const bool large = bytes >= 2 * (size_t)HUGE_PAGE;
    if (bytes > PTRDIFF_MAX ||
        posix_memalign(memory, large ? HUGE_PAGE : PF_CACHE_LINE, bytes ? bytes : 1) != 0)
        return pf_fail(error, PF_ERROR_MEMORY, "out of memory for %zu bytes", bytes);
#ifdef MADV_HUGEPAGE
    if (large)
        (void)madvise(*memory, bytes - bytes % HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return PF_OK;
}

static void cpu_free(void *context, void *memory) {
    (void)context;
    free(memory);
}

static pf_status cpu_copy(void *context, void *to, const void *from, size_t bytes, void *stream,
                          pf_error *error) {
    (void)context;
    (void)stream;
    (void)error;
    if (bytes > 0)
        memcpy(to, from, bytes);
    return PF_OK;
}

static pf_status run_or_describe(void *context, const pf_job *job, pf_text *description,
                                 pf_error *error) {
    (void)context;
    if (job->stage->list)
        return pf_cpu_list(job, description, error);
    switch (job->stage->kind) {
    case PF_STAGE_FILTER: return pf_cpu_filter(job, description, error);
    case PF_STAGE_NEAREST: return pf_cpu_nearest(job, description, error);
    case PF_STAGE_REDUCE: return pf_cpu_reduce(job, description, error);
    case PF_STAGE_TERRAIN: return pf_cpu_terrain(job, description, error);
    case PF_STAGE_WARP: return pf_cpu_warp(job, description, error);
    default: return pf_cpu_map(job, description, error);
    }
}

static pf_status cpu_run(void *context, const pf_job *job, pf_error *error) {
    return run_or_describe(context, job, NULL, error);
}

static pf_status cpu_borrow(void *context, size_t bytes, void *stream, void **memory,
                            pf_error *error) {
    (void)stream;
    return cpu_alloc(context, bytes, memory, error);
}

static void cpu_give_back(void *context, void *memory, void *stream) {
    (void)stream;
    cpu_free(context, memory);
}

const pf_backend_ops pf_cpu_backend = {
    .open = cpu_open,
    .alloc = cpu_alloc,
    .free = cpu_free,
    .borrow = cpu_borrow,
    .give_back = cpu_give_back,
    .upload = cpu_copy,
    .download = cpu_copy,
    .run = cpu_run,
    .describe = run_or_describe,
};
