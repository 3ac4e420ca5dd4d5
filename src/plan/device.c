#include "plan/device.h"

#include "core/clock.h"
#include "core/status.h"
#include "core/threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const pf_backend_ops *ops;
    const pf_catalog *catalog;
} backends[] = {
    [PF_BACKEND_AUTO] = {"auto", &pf_cpu_backend, &pf_cpu_catalog},
    [PF_BACKEND_CPU] = {"cpu", &pf_cpu_backend, &pf_cpu_catalog},
    [PF_BACKEND_CUDA] = {"cuda", &pf_cuda_backend, &pf_cuda_catalog},
    [PF_BACKEND_OPENCL] = {"opencl", &pf_opencl_backend, &pf_opencl_catalog},
};

static bool parse(const char *name, pf_device *device) {
    const size_t length = strcspn(name, ":");
    const char *index = name[length] ? name + length + 1 : "0";
    const size_t digits = strspn(index, "0123456789");
    if (digits == 0 || digits > 6 || index[digits])
        return false;
    for (size_t i = 0; i < PF_COUNT(backends); i++) {
        const pf_device found = {(pf_backend)i, (int)strtol(index, NULL, 10)};
        if (strncmp(name, backends[i].name, length) == 0 && !backends[i].name[length] &&
            !(name[length] && pf_device_is_host(found))) {
            *device = found;
            return true;
        }
    }
    return false;
}

#define DEVICE_CHOICES "choose auto, cpu, cuda[:N] or opencl[:N]"

pf_status pf_device_parse(const char *name, pf_device *device, pf_error *error) {
    if (!name || !device)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the device or its name is NULL");
    if (!parse(name, device))
        return pf_fail(error, PF_ERROR_ARGUMENT, "unknown device '%s'; " DEVICE_CHOICES, name);
    return PF_OK;
}

pf_status pf_device_from_environment(pf_device *device, pf_error *error) {
    const char *name = device->backend == PF_BACKEND_AUTO ? getenv("PIXFUSE_DEVICE") : NULL;
    if (name && *name && !parse(name, device))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "unknown device '%s' in PIXFUSE_DEVICE; " DEVICE_CHOICES, name);
    return PF_OK;
}

pf_device_text pf_device_name(pf_device device) {
    pf_device_text name = {"cpu"};
    if (!pf_device_is_host(device))
        (void)snprintf(name.text, sizeof name.text, "%s:%d", backends[device.backend].name,
                       device.index);
    return name;
}

const char *pf_backend_name(pf_backend backend) {
    return (unsigned)backend < PF_COUNT(backends) ? backends[backend].name : NULL;
}

static pf_status check_known(pf_device device, pf_error *error) {
    if ((unsigned)device.backend >= PF_COUNT(backends) || device.index < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT, "unknown device: back end %d, index %d",
                       (int)device.backend, device.index);
    return PF_OK;
}

pf_status pf_device_count(pf_backend backend, int *count, pf_error *error) {
    if (!count)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the count is NULL");
    *count = 0;
    PF_TRY(check_known((pf_device){backend, 0}, error));
    return backends[backend].catalog->count(count, error);
}

pf_status pf_device_describe(pf_device device, pf_device_info *info, pf_error *error) {
    pf_device_info found;
    PF_TRY(check_known(device, error));
    PF_TRY(backends[device.backend].catalog->describe(device.index, &found, error));
    const size_t first_size = offsetof(pf_device_info, max_allocation_bytes) + sizeof(int64_t);
    return pf_write_results(info, &found, sizeof found, first_size, error);
}

pf_status pf_engine_open(pf_device device, pf_engine *engine, pf_error *error) {
    PF_TRY(check_known(device, error));
    if (pf_device_is_host(device))
        device = (pf_device){PF_BACKEND_CPU, 0};
    *engine = (pf_engine){device, backends[device.backend].ops, NULL};
    return engine->ops->open(device.index, &engine->context, error);
}

pf_status pf_engine_time(const pf_engine *engine, pf_job *job, pf_job_times *times,
                         pf_error *error) {
    job->times = times;
    const double start = pf_clock();
    const pf_status status = engine->ops->run(engine->context, job, error);
    if (pf_device_is_host(engine->device))
        times->running += pf_clock() - start;
    job->times = NULL;
    return status;
}

pf_status pf_engine_run(const pf_engine *engine, pf_job *job, int stage,
                        const pf_run_options *options, pf_error *error) {
    if (!options->on_stage)
        return engine->ops->run(engine->context, job, error);
    pf_job_times times = {0};
    pf_text text = {0};
    PF_TRY(pf_engine_time(engine, job, &times, error));
    const pf_status status = engine->ops->describe(engine->context, job, &text, error);
    char *kernel = pf_text_finish(&text, status == PF_OK ? error : NULL);
    if (!kernel)
        return status == PF_OK ? PF_ERROR_MEMORY : status;
    if (status == PF_OK)
        options->on_stage(options->stage_context, &(pf_stage_time){stage, engine->device, kernel,
                                                                   times.running, times.compiling});
    free(kernel);
    return status;
}

pf_status pf_device_check(pf_device device, pf_error *error) {
    pf_engine engine;
    PF_TRY(pf_device_from_environment(&device, error));
    return pf_engine_open(device, &engine, error);
}

/* OpenCL's memory has no address that a pf_buffer could hold. */
static pf_status open_addressable(pf_device device, pf_engine *engine, pf_error *error) {
    if (device.backend == PF_BACKEND_OPENCL)
        return pf_fail(error, PF_ERROR_UNSUPPORTED,
                       "an OpenCL device has no memory to address; give it host buffers");
    return pf_engine_open(device, engine, error);
}

int pf_cpu_threads(void) {
    return pf_threads_available();
}

void *pf_memory_alloc(pf_device device, size_t bytes, pf_error *error) {
    pf_engine engine;
    void *memory = NULL;
    if (open_addressable(device, &engine, error) != PF_OK ||
        engine.ops->alloc(engine.context, bytes ? bytes : 1, &memory, error) != PF_OK)
        return NULL;
    return memory;
}

void pf_memory_free(pf_device device, void *memory) {
    pf_engine engine;
    if (memory && open_addressable(device, &engine, NULL) == PF_OK)
        engine.ops->free(engine.context, memory);
}

void *pf_memory_borrow(pf_device device, size_t bytes, void *stream, pf_error *error) {
    pf_engine engine;
    void *memory = NULL;
    if (open_addressable(device, &engine, error) != PF_OK ||
        engine.ops->borrow(engine.context, bytes ? bytes : 1, stream, &memory, error) != PF_OK)
        return NULL;
    return memory;
}

void pf_memory_give_back(pf_device device, void *memory, void *stream) {
    pf_engine engine;
    if (memory && open_addressable(device, &engine, NULL) == PF_OK)
        engine.ops->give_back(engine.context, memory, stream);
}

void *pf_pinned_alloc(pf_device device, size_t bytes, pf_error *error) {
    pf_engine engine;
    void *gpu, *memory;
    if (pf_device_is_host(device))
        return pf_memory_alloc(device, bytes, error);
    if (pf_engine_open(device, &engine, error) != PF_OK)
        return NULL;
    const pf_queue_ops *queues = engine.ops->queues(engine.context, &gpu);
    return queues->alloc_pinned(gpu, bytes ? bytes : 1, &memory, error) == PF_OK ? memory : NULL;
}

void pf_pinned_free(pf_device device, void *memory) {
    pf_engine engine;
    void *gpu;
    if (pf_device_is_host(device)) {
        pf_memory_free(device, memory);
    } else if (memory && pf_engine_open(device, &engine, NULL) == PF_OK) {
        const pf_queue_ops *queues = engine.ops->queues(engine.context, &gpu);
        queues->free_pinned(gpu, memory);
    }
}

static pf_status transfer(pf_device device, bool upload, void *to, const void *from, size_t bytes,
                          void *stream, pf_error *error) {
    pf_engine engine;
    if (!to || !from)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the memory to copy is NULL");
    PF_TRY(open_addressable(device, &engine, error));
    return (upload ? engine.ops->upload : engine.ops->download)(engine.context, to, from, bytes,
                                                                stream, error);
}

pf_status pf_memory_upload(pf_device device, void *to, const void *from_host, size_t bytes,
                           void *stream, pf_error *error) {
    return transfer(device, true, to, from_host, bytes, stream, error);
}

pf_status pf_memory_download(pf_device device, void *to_host, const void *from, size_t bytes,
                             void *stream, pf_error *error) {
    return transfer(device, false, to_host, from, bytes, stream, error);
}
