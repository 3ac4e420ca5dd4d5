/* Whether a GPU's codec repays its start on a list of JPEGs. */
#include <math.h>
#include <stdlib.h>

#include "core/status.h"
#include "io/gpu_read.h"

/* In seconds. The start is CUDA's and nvJPEG's, with a first kernel and the teardown. */
#define START 1.6
/* Of one thread: for a file on its way through libjpeg, or for one that it only checks. */
#define CPU_FILE 0.3e-3
#define CPU_BYTE 12e-9
#define CPU_PIXEL 3e-9
#define CHECKED_FILE 1e-3
#define CHECKED_BYTE 6e-9
#define WORTH_OF_A_THREAD 0.75
/* Of the device: for a file, however small, and for a pixel on one engine or without any. */
#define GPU_FILE 0.3e-3
#define ENGINE_PIXEL 0.6e-9
#define KERNEL_PIXEL 0.5e-9

enum { MOST_SAMPLES = 16, USUAL_ENGINES = 5 };

/* Of the files that a GPU can decode. The others take as long either way. */
typedef struct workload {
    double files, bytes, pixels, threads;
    double cpu_pixels; /* fewer, where libjpeg shrinks */
} workload;

static workload sample(const char *const *paths, size_t count, const pf_resize_options *resize,
                       const pf_run_options *run) {
    const int at_once = run->threads ? run->threads : pf_cpu_threads();
    const int threads = (int)pf_min(at_once, pf_cpu_threads());
    const size_t samples = pf_min((int64_t)count, MOST_SAMPLES);
    const double weight = (double)count / (double)samples;
    const pf_open_options options = {
        .struct_size = sizeof options,
        .max_memory = pf_max((int64_t)(pf_memory_limit(run->max_memory) / at_once), 1)};
    workload work = {.threads = 1 + (threads - 1) * WORTH_OF_A_THREAD};
    for (size_t i = 0; i < samples; i++) {
        pf_file *file = pf_file_open(paths[(size_t)(((double)i + 0.5) * weight)], &options, NULL);
        if (file && pf_file_suits_gpu(file)) {
            work.files += weight;
            work.bytes += weight * (double)file->reader.source.size;
            const double pixels = weight * (double)(file->info.shape[0] * file->info.shape[1]);
            work.pixels += pixels;
            work.cpu_pixels += ldexp(pixels, resize ? -pf_file_halvings(file, resize) : 0);
        }
        pf_file_close(file);
    }
    return work;
}

static double seconds_saved(const workload *work, int engines) {
    const double cpu =
        work->files * CPU_FILE + work->bytes * CPU_BYTE + work->cpu_pixels * CPU_PIXEL;
    const double checks = work->files * CHECKED_FILE + work->bytes * CHECKED_BYTE;
    const double gpu =
        work->files * GPU_FILE + work->pixels * (engines ? ENGINE_PIXEL / engines : KERNEL_PIXEL);
    return cpu / work->threads - fmax(gpu, checks / work->threads);
}

pf_status pf_file_choose_device(const char *const *paths, size_t count,
                                const pf_resize_options *resize, const pf_run_options *given,
                                pf_device *device, pf_error *error) {
    pf_run_options run;
    PF_TRY(pf_read_run_options(&run, given, error));
    if (!device || (count && !paths))
        return pf_fail(error, PF_ERROR_ARGUMENT, "the paths or the device are NULL");
    *device = (pf_device){0};
    const char *name = run.device.backend == PF_BACKEND_AUTO ? getenv("PIXFUSE_DEVICE") : NULL;
    if (name && *name)
        PF_TRY(pf_device_parse(name, &run.device, error));
    if (count == 0)
        return PF_OK;

    if (run.device.backend == pf_gpu_codec_backend) {
        if (!pf_gpu_queue_of(run.device, error))
            return PF_ERROR_DEVICE;
        *device = run.device;
    } else if (run.device.backend == PF_BACKEND_AUTO && run.may_start_gpu) {
        /* Only a codec that has started tells what engines it has. */
        const workload work = sample(paths, count, resize, &run);
        const pf_device first = {pf_gpu_codec_backend, 0};
        const pf_gpu_queue *queue =
            seconds_saved(&work, USUAL_ENGINES) > START ? pf_gpu_queue_of(first, NULL) : NULL;
        if (queue && seconds_saved(&work, pf_gpu_queue_engines(queue)) > 0)
            *device = first;
    }
    return PF_OK;
}
