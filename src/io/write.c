/* Evaluating an array into a file of any format. */
#include "io/write.h"

#include <stdarg.h>
#include <stdlib.h>

#include <pixfuse/nodata.h>
#include <pixfuse/stream.h>

#include "core/status.h"
#include "io/budget.h"
#include "io/convert.h"
#include "io/file.h"
#include "io/gpu_write.h"
#include "io/jpeg.h"
#include "io/ordinary.h"
#include "io/srgb_encoder.h"

enum { DEFAULT_QUALITY = 85 };

static pf_status check_options(const pf_write_options *options, pf_error *error) {
    if (options->quality < 0 || options->quality > 100)
        return pf_fail(error, PF_ERROR_ARGUMENT, "quality %d is not from 1 to 100",
                       options->quality);
    for (int i = 0; options->background && i < 3; i++)
        if (!(options->background[i] >= 0 && options->background[i] <= 1))
            return pf_fail(error, PF_ERROR_ARGUMENT, "the background is not from 0 to 1");
    return PF_OK;
}

double pf_write_source_bytes(const pf_file *source) {
    return source && source->pixels ? pf_raster_bytes(&source->reader.raster) : 0;
}

/* What is held while the rows pass. */
static double bytes_held(const pf_write_job *job) {
    const pf_encoder *encoder = &job->encoder;
    return (job->shares_source ? 0 : pf_write_source_bytes(job->options.source)) +
           (encoder->codec_bytes ? encoder->codec_bytes(&job->writer.raster) : 0);
}

static pf_status check_limits(const pf_write_job *job, pf_error *error) {
    const pf_raster *raster = &job->writer.raster;
    PF_TRY(pf_check_pixels(raster->ndim, raster->shape, job->options.max_pixels, error));
    const double least =
        pf_raster_bytes(raster) / (job->encoder.whole ? 1 : pf_raster_rows(raster));
    PF_TRY(pf_memory_check(least, SIZE_MAX, error)); /* so that sizes fit their type */
    return pf_check_before_planning(raster, least + bytes_held(job), job->run.max_memory, error);
}

static pf_status convert_image(pf_write_job *job, pf_array *image, pf_array **stored,
                               pf_error *error) {
    /* What goes to sRGB needs straight alpha and a full range, and keeps its depth until then. */
    pf_file_format plain = *job->format, deep = *job->format;
    if (job->carried.converts) {
        plain.any_bands = false;
        deep.has_16_bits = true;
    }
    pf_array *ordinary = pf_make_ordinary(image, &plain, &job->options, error);
    const pf_status status =
        ordinary ? pf_convert_for_format(ordinary, &deep, &job->options, stored, error)
                 : error->status;
    pf_array_release(ordinary);
    return status;
}

/* On success the job holds a plan. Free what it carries even after a failure. */
static pf_status prepare(pf_write_job *job, pf_array *image, const char *path,
                         const pf_write_options *given, pf_error *error) {
    pf_write_options *options = &job->options;
    pf_array *stored = NULL;
    PF_TRY(pf_read_options(options, sizeof *options, sizeof *options, given, error));
    PF_TRY(check_options(options, error));
    if (options->max_memory)
        job->run.max_memory = options->max_memory;
    PF_TRY(pf_format_for_output(options->format, path, &job->format, error));
    PF_TRY(pf_mapping_of(image, options, &job->writer.mapping, error));
    PF_TRY(pf_carry_colour(&job->carried, image, job->format, options, error));
    job->encoder = job->carried.converts ? pf_srgb_encoder(job->format) : *job->format->encoder;
    PF_TRY(convert_image(job, image, &stored, error));

    pf_writer *writer = &job->writer;
    writer->format = job->format;
    writer->raster = pf_raster_of(stored);
    writer->alpha = options->alpha;
    writer->bits = options->bits;
    writer->quality = options->quality ? options->quality : DEFAULT_QUALITY;

    /* Before planning, which builds filter weights in proportion to the sides. */
    if (check_limits(job, error) == PF_OK &&
        pf_carry_metadata(&job->carried, options, writer, error) == PF_OK)
        job->plan = pf_plan_create(stored, error);
    pf_array_release(stored);
    return job->plan ? PF_OK : error->status;
}

static pf_status create_codec(pf_write_job *job, pf_error *error) {
    job->writer.codec = calloc(1, pf_max(job->encoder.codec_size, 1));
    return job->writer.codec ? PF_OK : pf_out_of_memory(error);
}

/* The header waits for the first rows, so that an early failure sends nothing down a pipe. */
static pf_status encode_rows(void *user, int64_t first_row, const pf_buffer *rows,
                             pf_error *error) {
    pf_write_job *job = user;
    pf_writer *writer = &job->writer;
    if (first_row == 0) {
        PF_TRY(create_codec(job, error));
        PF_TRY(job->encoder.write_header(writer, error));
    }
    return job->encoder.write_rows(writer, rows->data, rows->ndim ? rows->shape[0] : 1, error);
}

static pf_row_sink row_sink(pf_write_job *job) {
    return (pf_row_sink){
        .struct_size = sizeof(pf_row_sink),
        .row_multiple = job->encoder.whole ? pf_raster_rows(&job->writer.raster) : 1,
        .own_bytes = (size_t)bytes_held(job),
        .user = job,
        .write = encode_rows,
    };
}

static pf_status stream_rows(pf_write_job *job, pf_error *error) {
    const pf_row_sink sink = row_sink(job);
    PF_TRY(pf_plan_stream(job->plan, &sink, &job->run, error));
    return job->encoder.finish ? job->encoder.finish(&job->writer, error) : PF_OK;
}

static pf_status encode(pf_write_job *job, pf_error *error) {
    const pf_encoder *encoder = &job->encoder;
    pf_writer *writer = &job->writer;
    unsigned char *coded;
    size_t size;
    PF_TRY(pf_gpu_encode(job, &coded, &size, error));
    pf_status status = coded ? create_codec(job, error) : stream_rows(job, error);
    if (coded && status == PF_OK)
        status = pf_jpeg_write_coded(writer, coded, size, error);
    free(coded);
    if (writer->codec && encoder->destroy)
        encoder->destroy(writer);
    free(writer->codec);
    return status;
}

pf_status pf_write_prepare(pf_write_job *job, pf_array *image, const char *path,
                           const pf_write_options *options, const pf_run_options *run,
                           pf_error *error) {
    PF_TRY(pf_read_run_options(&job->run, run, error));
    job->path = path;
    PF_TRY(prepare(job, image, path, options, error));
    if (!path && !job->options.stream)
        return pf_fail(error, PF_ERROR_ARGUMENT, "there is neither a path nor a stream to write");
    return PF_OK;
}

pf_status pf_write_check(pf_write_job *job, pf_error *error) {
    const pf_row_sink sink = row_sink(job);
    return pf_plan_stream_check(job->plan, &sink, &job->run, NULL, error);
}

pf_status pf_write_least(pf_write_job *job, size_t *bytes, pf_error *error) {
    const pf_row_sink sink = row_sink(job);
    return pf_plan_stream_least(job->plan, &sink, &job->run, bytes, error);
}

pf_status pf_write_store(pf_write_job *job, pf_error *error) {
    const pf_file *source = job->options.source;
    FILE *input = source && source->reader.source.owns_stream ? source->reader.source.stream : NULL;
    pf_sink *sink = &job->sink;
    pf_status status = pf_sink_open(sink, job->path, job->options.stream, input, error);
    FILE *spool = NULL;
    if (status == PF_OK && job->encoder.seeks && !sink->path)
        status = pf_spool_open(&spool, error);
    job->writer.stream = spool ? spool : sink->stream;
    job->writer.threads = job->run.threads;
    if (status == PF_OK)
        status = encode(job, error);
    if (status == PF_OK && spool)
        status = fseeko(spool, 0, SEEK_SET) == 0 ? pf_spool_copy(spool, sink->stream, error)
                                                 : pf_fail(error, PF_ERROR_IO, "cannot write: %m");
    if (spool)
        fclose(spool);
    return status == PF_OK ? pf_sink_flush(sink, error) : status;
}

void pf_write_clear(pf_write_job *job) {
    pf_sink_close(&job->sink);
    pf_carry_free(&job->carried);
    pf_plan_release(job->plan);
}

__attribute__((format(printf, 2, 3))) static void notify(const pf_write_job *job,
                                                         const char *format, ...) {
    char message[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    job->options.on_notice(job->options.notice_context, message);
}

void pf_write_report_losses(pf_write_job *job, const pf_array *image) {
    const pf_file_format *format = job->format;
    const pf_file *source = job->options.source;
    if (!job->options.on_notice)
        return;
    if (source && source->reader.more_pictures)
        notify(job, "only the first picture is kept; other frames, views or gain maps are dropped");
    pf_carry_report(&job->carried, &job->writer, &job->options);
    pf_mapping_notify(&job->writer.mapping, format, &job->options);
    if (format->any_array || format->is_mesh)
        return;

    const pf_dtype from = pf_array_dtype(image), to = pf_dtype_in_format(format, from);
    const char *beyond =
        pf_nodata_fits(-1, from) ? "; what is below 0 or above white saturates" : "";
    if (from != to)
        notify(job, "%s cannot hold %s: written as %s, with white (%.0f) mapped to %.0f%s",
               format->title, pf_dtype_name(from), pf_dtype_name(to), pf_dtype_white(from),
               pf_dtype_white(to), beyond);
    if (job->options.alpha == PF_ALPHA_STRAIGHT && !format->has_alpha && !job->options.background)
        notify(job, "%s has no alpha: flattened on white (see --background)", format->title);
    const int64_t channels = pf_raster_channels(&job->writer.raster);
    if ((channels == 2 || channels == 4) && format->has_alpha && !format->any_bands &&
        job->options.alpha == PF_ALPHA_NONE && !(source && source->info.alpha))
        notify(job,
               "the last of the %d channels becomes alpha in %s; .npy and TIFF keep it as data, "
               "and --alpha straight says that it is opacity",
               (int)channels, format->title);
    if (job->writer.notice)
        notify(job, "%s", job->writer.notice);
}

pf_status pf_file_write(pf_array *image, const char *path, const pf_write_options *options,
                        const pf_run_options *run, pf_error *error) {
    if (!image)
        return error && error->status != PF_OK ? error->status : PF_ERROR_ARGUMENT;
    pf_error ignored;
    error = error ? error : &ignored;

    pf_write_job job = {0};
    pf_status status = pf_write_prepare(&job, image, path, options, run, error);
    /* A refusal comes before the output is opened, which for a named pipe waits for a reader. */
    if (status == PF_OK)
        status = pf_write_check(&job, error);
    if (status == PF_OK)
        status = pf_write_store(&job, error);
    if (status == PF_OK)
        status = pf_sink_commit(&job.sink, error);
    if (status == PF_OK)
        pf_write_report_losses(&job, image);
    pf_write_clear(&job);
    return status;
}

pf_plan *pf_file_write_plan(pf_array *image, const char *path, const pf_write_options *options,
                            pf_error *error) {
    pf_error ignored;
    pf_write_job job = {0};
    if (image)
        prepare(&job, image, path, options, error ? error : &ignored);
    pf_carry_free(&job.carried);
    return job.plan;
}
