/* Opening a file of any format, and turning its rows into an upright array. */
#include <stdlib.h>
#include <string.h>

#include <pixfuse/stream.h>

#include "core/status.h"
#include "io/budget.h"
#include "io/georeference.h"
#include "io/gpu_read.h"

static void describe(pf_file *file) {
    const pf_reader *reader = &file->reader;
    const pf_raster *raster = &reader->raster;
    pf_file_info *info = &file->info;
    *info = (pf_file_info){
        .format = file->format->id,
        .dtype = raster->dtype,
        .ndim = raster->ndim,
        .alpha = reader->alpha,
        .bits = reader->bits,
        .has_nodata = reader->metadata.has_nodata,
        .nodata = reader->metadata.nodata,
        .georeference = reader->metadata.geo ? &reader->metadata.geo->place : NULL,
        .orientation = reader->metadata.orientation,
        .icc_profile = reader->metadata.icc_profile,
        .icc_profile_size = reader->metadata.icc_profile_size,
    };
    for (int axis = 0; axis < raster->ndim; axis++)
        info->shape[axis] = raster->shape[reader->axes_reversed ? raster->ndim - 1 - axis : axis];
    if (info->orientation >= 5) { /* these four turn the picture on its side */
        info->shape[0] = raster->shape[1];
        info->shape[1] = raster->shape[0];
    }
}

static pf_status read_header(pf_file *file, const char *path, const pf_open_options *given,
                             pf_error *error) {
    pf_open_options *options = &file->options;
    pf_reader *reader = &file->reader;
    PF_TRY(pf_read_open_options(options, given, error));
    if (!path && !options->stream && !options->bytes)
        return pf_fail(error, PF_ERROR_ARGUMENT, "there is neither a path nor a stream to read");

    PF_TRY(pf_source_open(&reader->source, path, options, error));
    PF_TRY(pf_format_recognise(&reader->source, &file->format, error));
    if (options->several_passes)
        PF_TRY(pf_source_make_seekable(&reader->source, error));
    reader->threads = options->threads;
    PF_TRY(pf_cursor_open(&file->cursor, file->format->decoder, reader, error));
    describe(file);
    return pf_check_pixels(file->info.ndim, file->info.shape, options->max_pixels, error);
}

pf_file *pf_file_open(const char *path, const pf_open_options *options, pf_error *error) {
    pf_file *file = calloc(1, sizeof *file);
    if (!file) {
        (void)pf_out_of_memory(error);
        return NULL;
    }
    file->cursor.active = &file->reader;
    if (read_header(file, path, options, error) != PF_OK) {
        pf_file_close(file);
        return NULL;
    }
    return file;
}

void pf_file_close(pf_file *file) {
    if (!file)
        return;
    pf_cursor_close(&file->cursor);
    for (size_t i = 0; i < PF_COUNT(file->lazy); i++)
        pf_array_release(file->lazy[i].upright);
    pf_array_release(file->image);
    pf_memory_give_back(file->info.device, file->pixels, NULL);
    pf_metadata_free(&file->reader.metadata);
    free(file);
}

const pf_file_info *pf_file_describe(const pf_file *file) {
    return &file->info;
}

const pf_error *pf_file_failure(const pf_file *file) {
    return file && file->cursor.failure.status != PF_OK ? &file->cursor.failure : NULL;
}

/* Takes over the reference to `stored`. */
static pf_array *upright_view(const pf_reader *reader, pf_array *stored, pf_error *error) {
    if (!reader->axes_reversed && reader->metadata.orientation == 1)
        return stored;
    pf_array *upright = reader->axes_reversed
                            ? pf_transpose(stored, NULL, error)
                            : pf_orient(stored, reader->metadata.orientation, error);
    pf_array_release(stored);
    return upright;
}

/* Takes over the pixels, which are from pf_memory_borrow(). */
static pf_status hold(pf_file *file, pf_device device, void *pixels, pf_error *error) {
    const pf_raster *raster = &file->reader.raster;
    pf_buffer buffer = pf_buffer_dense(pixels, raster->dtype, raster->ndim, raster->shape);
    buffer.device = device;
    file->image = upright_view(&file->reader, pf_wrap(&buffer, error), error);
    if (!file->image) {
        pf_memory_give_back(device, pixels, NULL);
        return error->status;
    }
    file->pixels = pixels;
    file->info.device = device;
    return PF_OK;
}

void pf_file_try_gpu(pf_file *file) {
    pf_gpu_reading reading = {0};
    const bool is_untouched =
        !file->gpu_was_tried && !file->image && file->cursor.failure.status == PF_OK;
    file->gpu_was_tried = true;
    if (!is_untouched || !pf_gpu_read_start(&reading, file, NULL, 0))
        return;
    pf_error ignored;
    void *pixels = pf_gpu_read_finish(&reading);
    if (pixels && hold(file, file->options.device, pixels, &ignored) == PF_OK)
        file->cursor.checked = true;
}

static pf_status read_whole(pf_file *file, pf_error *error) {
    const pf_device host = {0};
    const pf_raster *raster = &file->reader.raster;
    const double bytes = pf_raster_bytes(raster);
    PF_TRY(pf_memory_check(bytes + file->reader.codec_bytes, file->options.max_memory, error));
    void *pixels = pf_memory_borrow(host, (size_t)bytes, NULL, error);
    if (pixels &&
        pf_cursor_read(&file->cursor, 1, 0, pf_raster_rows(raster), pixels, error) == PF_OK)
        return hold(file, host, pixels, error);
    pf_memory_give_back(host, pixels, NULL);
    return error->status;
}

pf_array *pf_file_read(pf_file *file, pf_error *error) {
    pf_error ignored;
    if (!file)
        return NULL;
    pf_file_try_gpu(file);
    if (!file->image && read_whole(file, error ? error : &ignored) != PF_OK)
        return NULL;
    return pf_array_retain(file->image);
}

static pf_status read_rows(void *user, int64_t first_row, const pf_buffer *rows, pf_error *error) {
    const pf_lazy_image *lazy = user;
    return pf_cursor_read(lazy->cursor, lazy->reduction, first_row, rows->shape[0], rows->data,
                          error);
}

static pf_status check_rest(void *user, pf_error *error) {
    return pf_cursor_check(((pf_lazy_image *)user)->cursor, error);
}

static pf_array *wrap_rows(const pf_file *file, pf_lazy_image *lazy, pf_error *error) {
    const pf_reader *reader = &file->reader;
    const pf_raster raster = pf_raster_reduced(&reader->raster, lazy->reduction);
    const double least = pf_raster_bytes(&raster) / (reader->whole ? 1 : pf_raster_rows(&raster));
    if (pf_check_before_planning(&raster, least + reader->codec_bytes, file->options.max_memory,
                                 error) != PF_OK)
        return NULL;

    pf_row_source source = {
        .struct_size = sizeof source,
        .dtype = raster.dtype,
        .ndim = raster.ndim,
        .order = reader->whole ? PF_ROWS_WHOLE : PF_ROWS_TOP_TO_BOTTOM,
        .restartable = reader->source.size >= 0,
        .own_bytes = (size_t)reader->codec_bytes,
        .user = lazy,
        .read = read_rows,
        .finish = check_rest,
    };
    memcpy(source.shape, raster.shape, sizeof source.shape);
    return pf_wrap_rows(&source, error);
}

pf_array *pf_file_stream_reduced(pf_file *file, int halvings, pf_error *error) {
    pf_lazy_image *lazy = &file->lazy[halvings];
    if (!lazy->upright) {
        *lazy = (pf_lazy_image){.cursor = &file->cursor, .reduction = 1 << halvings};
        lazy->upright = upright_view(&file->reader, wrap_rows(file, lazy, error), error);
    }
    return pf_array_retain(lazy->upright);
}

static pf_status read_branch(void *user, int64_t first_row, const pf_buffer *rows,
                             pf_error *error) {
    (void)first_row;
    const pf_branch *branch = user;
    return pf_tee_read(branch->tee, branch->index, rows->shape[0], rows->data, error);
}

pf_array *pf_file_branch(pf_file *file, int index, pf_error *error) {
    const pf_raster raster = pf_raster_reduced(&file->reader.raster, file->tee.reduction);
    file->branches[index] = (pf_branch){&file->tee, index};
    pf_row_source source = {
        .struct_size = sizeof source,
        .dtype = raster.dtype,
        .ndim = raster.ndim,
        .user = &file->branches[index],
        .read = read_branch,
    };
    memcpy(source.shape, raster.shape, sizeof source.shape);
    return upright_view(&file->reader, pf_wrap_rows(&source, error), error);
}

pf_array *pf_file_stream_as_is(pf_file *file, pf_error *error) {
    if (file->image || file->info.ndim == 0)
        return pf_file_read(file, error);
    return pf_file_stream_reduced(file, 0, error);
}

pf_array *pf_file_stream(pf_file *file, pf_error *error) {
    if (!file)
        return NULL;
    pf_file_try_gpu(file);
    return pf_file_stream_as_is(file, error);
}
