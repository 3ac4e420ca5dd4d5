#include "io/gpu_write.h"

#include <pixfuse/fence.h>
#include <stdlib.h>

#include "core/status.h"
#include "io/file.h"
#include "io/gpu_queue.h"
#include "io/jpeg.h"

/* The pixels, and nvJPEG's planes, coefficients and codes, which it sizes for the worst picture. */
enum { BYTES_FOR_A_SAMPLE = 8 };

static bool suits_gpu(const pf_write_job *job) {
    const pf_file *source = job->options.source;
    const pf_raster *raster = &job->writer.raster;
    return source && source->info.device.backend == pf_gpu_codec_backend &&
           job->format->id == PF_FORMAT_JPEG && !job->carried.converts &&
           pf_raster_channels(raster) != 4 &&
           pf_memory_check(BYTES_FOR_A_SAMPLE * pf_raster_bytes(raster), job->run.max_memory,
                           NULL) == PF_OK;
}

/* Queues the run on `stream`, after what the caller has queued on its own. */
static pf_status compute(const pf_write_job *job, pf_device device, void *pixels, void *stream,
                         pf_error *error) {
    if (stream) {
        pf_fence *fence = pf_fence_create(device, job->run.stream, error);
        const pf_status status = fence ? pf_fence_order(fence, stream, error) : error->status;
        pf_fence_free(fence);
        PF_TRY(status);
    }
    const pf_raster *raster = &job->writer.raster;
    pf_buffer output = pf_buffer_dense(pixels, raster->dtype, raster->ndim, raster->shape);
    output.device = device;
    pf_run_options run = job->run;
    run.stream = stream;
    return pf_plan_run(job->plan, &output, &run, error);
}

pf_status pf_gpu_encode(const pf_write_job *job, unsigned char **coded, size_t *size,
                        pf_error *error) {
    *coded = NULL;
    if (!suits_gpu(job))
        return PF_OK;
    const pf_device device = job->options.source->info.device;
    pf_gpu_queue *queue = pf_gpu_queue_of(device, NULL);
    pf_gpu_lane *lane = queue ? pf_gpu_queue_take_encoder(queue) : NULL;
    if (!lane)
        return PF_OK;

    const pf_raster *raster = &job->writer.raster;
    const int quality = job->writer.quality;
    void *stream = pf_gpu_lane_stream(lane);
    pf_gpu_picture picture = {.width = (int)raster->shape[1],
                              .height = (int)raster->shape[0],
                              .channels = (int)pf_raster_channels(raster)};
    picture.pixels = pf_memory_borrow(device, pf_gpu_picture_bytes(&picture), stream, NULL);
    const pf_status status =
        picture.pixels ? compute(job, device, picture.pixels, stream, error) : PF_OK;
    if (picture.pixels && status == PF_OK)
        *coded = pf_gpu_lane_encode(lane, &picture, quality, pf_jpeg_halves_chroma(quality), size);
    pf_memory_give_back(device, picture.pixels, stream);
    pf_gpu_queue_return_encoder(queue, lane);
    return status;
}
