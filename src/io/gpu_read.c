#include "io/gpu_read.h"

#include <stdlib.h>

#include "io/jpeg.h"

enum { LEAST_ROOM = 8 << 20 }; /* for the run that follows */

/* The decoder's planes are at most as large as the pixels, and the check copies the file. */
bool pf_file_suits_gpu(const pf_file *file) {
    const pf_reader *reader = &file->reader;
    const double bytes =
        2 * (pf_raster_bytes(&reader->raster) + (double)reader->source.size) + LEAST_ROOM;
    return file->format->id == PF_FORMAT_JPEG && pf_jpeg_suits_gpu(reader) &&
           pf_memory_check(bytes, file->options.max_memory, NULL) == PF_OK;
}

static unsigned char *read_bytes(const pf_source *source) {
    unsigned char *bytes = source->size > 0 ? malloc(source->size) : NULL;
    if (bytes && pf_source_read_at(source, 0, bytes, source->size, NULL) == PF_OK)
        return bytes;
    free(bytes);
    return NULL;
}

bool pf_gpu_read_start(pf_gpu_reading *reading, const pf_file *file, const void *bytes,
                       size_t size) {
    const pf_reader *reader = &file->reader;
    if (file->options.device.backend != pf_gpu_codec_backend || !pf_file_suits_gpu(file))
        return false;
    pf_gpu_queue *queue = pf_gpu_queue_of(file->options.device, NULL);
    if (queue && !bytes) {
        bytes = reading->own_bytes = read_bytes(&reader->source);
        size = reader->source.size;
    }
    const size_t coded_size = queue && bytes ? pf_jpeg_checked_size(reader, bytes, size) : 0;
    if (coded_size == 0) {
        (void)pf_gpu_read_finish(reading);
        return false;
    }
    reading->queue = queue;
    reading->request.picture = (pf_gpu_picture){
        .width = (int)reader->raster.shape[1],
        .height = (int)reader->raster.shape[0],
        .channels = (int)pf_raster_channels(&reader->raster),
        .coded = bytes,
        .coded_size = coded_size,
    };
    pf_gpu_queue_add(queue, &reading->request);
    return true;
}

void *pf_gpu_read_finish(pf_gpu_reading *reading) {
    if (reading->queue)
        pf_gpu_queue_wait(reading->queue, &reading->request);
    void *pixels = reading->request.picture.pixels;
    free(reading->own_bytes);
    *reading = (pf_gpu_reading){0};
    return pixels;
}
