/* Decoding a list of files into a device's memory. Threads first hand the JPEGs to the device's
 * codec, which works on batches meanwhile. Then they decode what it has not. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/status.h"
#include "core/threads.h"
#include "io/convert.h"
#include "io/gpu_read.h"

typedef struct item {
    pf_gpu_reading reading;
    int orientation; /* that the picture's pixels have yet to be given */
} item;

typedef struct file_list {
    const pf_file_input *inputs;
    pf_picture *pictures;
    item *items;
    pf_open_options options;
    bool upright;
    size_t *rest; /* the indices of those that the codec has not finished */

    pthread_mutex_t lock;
    atomic_size_t failed; /* the first, or SIZE_MAX */
    pf_error failure;
} file_list;

static pf_buffer dense_on(pf_device device, pf_dtype dtype, int ndim, const int64_t *shape) {
    pf_buffer buffer = pf_buffer_dense(NULL, dtype, ndim, shape);
    buffer.device = device;
    return buffer;
}

/* Not as the options' bytes, which would be copied to a file. Nor a pipe, which would be spent. */
static pf_gpu_queue *offer_to_codec(file_list *list, size_t index) {
    const pf_file_input *input = &list->inputs[index];
    pf_open_options options = list->options;
    struct stat kind;
    if (!input->bytes && (!input->path || stat(input->path, &kind) != 0 || !S_ISREG(kind.st_mode)))
        return NULL;
    if (input->bytes && !(options.stream = fmemopen((void *)input->bytes, input->byte_count, "rb")))
        return NULL;
    item *own = &list->items[index];
    pf_file *file = pf_file_open(input->path, &options, NULL);
    if (file && pf_gpu_read_start(&own->reading, file, input->bytes, input->byte_count)) {
        const pf_raster *raster = &file->reader.raster;
        list->pictures[index].pixels =
            dense_on(options.device, raster->dtype, raster->ndim, raster->shape);
        own->orientation = list->upright ? file->info.orientation : 1;
    }
    pf_file_close(file);
    if (options.stream)
        fclose(options.stream);
    return own->reading.queue;
}

static void offer_all(void *context, pf_tasks *tasks) {
    pf_gpu_queue *used = NULL;
    for (int64_t index; pf_tasks_next(tasks, &index);) {
        pf_gpu_queue *queue = offer_to_codec(context, index);
        if (queue)
            pf_gpu_queue_help(used = queue, true);
    }
    if (used)
        pf_gpu_queue_help(used, false);
}

/* Takes over the reference to `image`. The pixels are complete on return. */
static pf_status evaluate(const file_list *list, pf_array *image, pf_buffer *pixels,
                          pf_error *error) {
    const pf_open_options *options = &list->options;
    *pixels = (pf_buffer){0};
    if (!image)
        return error->status;
    const pf_raster raster = pf_raster_of(image);
    const double bytes = pf_raster_bytes(&raster);
    pf_status status = pf_memory_check(bytes, options->max_memory, error);
    if (status == PF_OK) {
        *pixels = dense_on(options->device, raster.dtype, raster.ndim, raster.shape);
        pixels->data = pf_memory_borrow(options->device, (size_t)bytes, NULL, error);
        const pf_run_options run = {.struct_size = sizeof run,
                                    .device = options->device,
                                    .threads = options->threads,
                                    .max_memory = options->max_memory};
        status = pixels->data ? pf_eval(image, pixels, &run, error) : error->status;
    }
    pf_array_release(image);
    char first;
    return status == PF_OK
               ? pf_memory_download(options->device, &first, pixels->data, 1, NULL, error)
               : status;
}

/* Takes over the reference to `image`. */
static pf_array *oriented(pf_array *image, int orientation, pf_error *error) {
    pf_array *turned = pf_orient(image, orientation, error);
    pf_array_release(image);
    return turned;
}

static pf_status turn_upright(const file_list *list, size_t index, pf_error *error) {
    const pf_buffer stored = list->pictures[index].pixels;
    pf_array *upright = oriented(pf_wrap(&stored, error), list->items[index].orientation, error);
    const pf_status status = evaluate(list, upright, &list->pictures[index].pixels, error);
    pf_memory_give_back(stored.device, stored.data, NULL);
    return status;
}

static pf_status decode_on_host(const file_list *list, size_t index, pf_error *error) {
    const pf_file_input *input = &list->inputs[index];
    pf_open_options options = list->options;
    options.device = (pf_device){0};
    options.bytes = input->bytes;
    options.byte_count = input->byte_count;
    pf_file *file = pf_file_open(input->path, &options, error);
    if (!file)
        return error->status;
    pf_picture *picture = &list->pictures[index];
    picture->alpha = file->info.alpha;
    picture->bits = file->info.bits;
    pf_array *image = pf_file_stream(file, error);
    /* Of EXIF's orientations, only the two quarter turns do not undo themselves. */
    const int turn = file->info.orientation;
    if (!list->upright && turn > 1)
        image = oriented(image, turn == 6 ? 8 : turn == 8 ? 6 : turn, error);
    const pf_status status = evaluate(list, image, &picture->pixels, error);
    pf_file_close(file);
    return status;
}

static void finish_rest(void *context, pf_tasks *tasks) {
    file_list *list = context;
    for (int64_t task; pf_tasks_next(tasks, &task);) {
        const size_t index = list->rest[task];
        pf_error error;
        if (index > list->failed ||
            (list->pictures[index].pixels.data ? turn_upright : decode_on_host)(list, index,
                                                                                &error) == PF_OK)
            continue;
        pthread_mutex_lock(&list->lock);
        if (index < list->failed) {
            list->failed = index;
            list->failure = error;
        }
        pthread_mutex_unlock(&list->lock);
    }
}

static void read_list(file_list *list, size_t count) {
    const int threads = list->options.threads ? list->options.threads : pf_cpu_threads();
    if (list->options.device.backend == pf_gpu_codec_backend)
        pf_parallel_for((int64_t)count, (int)pf_min(threads, (int64_t)count), offer_all, list);
    int64_t left = 0;
    for (size_t i = 0; i < count; i++) {
        list->pictures[i].pixels.data = pf_gpu_read_finish(&list->items[i].reading);
        if (!list->pictures[i].pixels.data || list->items[i].orientation > 1)
            list->rest[left++] = i;
    }
    if (left == 0)
        return;
    const int workers = (int)pf_min(threads, left);
    list->options.threads = threads / workers;
    pf_parallel_for(left, workers, finish_rest, list);
}

pf_status pf_file_read_many(const pf_file_input *inputs, size_t count,
                            const pf_open_options *options, bool upright, pf_picture *pictures,
                            size_t *failed, pf_error *error) {
    file_list list = {.inputs = inputs,
                      .pictures = pictures,
                      .upright = upright,
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .failed = SIZE_MAX};
    pf_open_options *own = &list.options;
    if (failed)
        *failed = SIZE_MAX;
    PF_TRY(pf_read_open_options(own, options, error));
    if ((count && (!inputs || !pictures)) || own->stream || own->bytes || own->threads < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "pf_file_read_many() needs inputs and room for pictures, and options "
                       "without a stream, bytes or a negative number of threads");
    if (count == 0)
        return PF_OK;
    memset(pictures, 0, count * sizeof *pictures);
    if (own->device.backend == PF_BACKEND_AUTO)
        own->device = (pf_device){PF_BACKEND_CPU, 0};
    PF_TRY(pf_device_check(own->device, error));
    own->max_memory = pf_memory_limit(own->max_memory); /* which is slow to find */

    list.items = calloc(count, sizeof *list.items);
    list.rest = calloc(count, sizeof *list.rest);
    if (list.items && list.rest)
        read_list(&list, count);
    else
        (void)pf_out_of_memory(&list.failure);
    free(list.items);
    free(list.rest);
    if (list.failure.status == PF_OK)
        return PF_OK;
    for (size_t i = 0; i < count; i++) {
        pf_memory_give_back(own->device, pictures[i].pixels.data, NULL);
        pictures[i] = (pf_picture){0};
    }
    if (failed)
        *failed = list.failed;
    if (error)
        *error = list.failure;
    return list.failure.status;
}
