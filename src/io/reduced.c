/* Resizing a file whose decoder can do part of the shrinking, as JPEG's does almost for nothing. */
#include <math.h>

#include <pixfuse/grid.h>

#include "core/status.h"
#include "io/file.h"

/* What the filter is left to shrink by, so that it and not the decoder shapes the result. */
enum { LEAST_RATIO = 2 };

/* These promise exact values of the full-size samples. */
static bool needs_every_pixel(const pf_resize_options *options, pf_format output) {
    return options->linear_light || options->no_antialias || options->filter == PF_FILTER_NEAREST ||
           options->filter == PF_FILTER_AREA || options->layout != PF_LAYOUT_HWC ||
           options->alpha != PF_ALPHA_NONE || options->nodata || options->match ||
           output == PF_FORMAT_NPY;
}

/* And these, the very values that libjpeg gives. */
static bool needs_libjpeg(const pf_resize_options *options) {
    return options->match || options->nodata;
}

static int halvings_for(const pf_file *file, const pf_resize_options *resolved, pf_format output) {
    if (file->image || file->options.full_decode || file->info.georeference ||
        needs_every_pixel(resolved, output))
        return 0;
    const double *box = resolved->box;
    const double ratio = fmin((box[2] - box[0]) / (double)resolved->width,
                              (box[3] - box[1]) / (double)resolved->height);
    int halvings = 0;
    while (halvings < file->reader.most_halvings && ratio >= LEAST_RATIO << (halvings + 1))
        halvings++;
    return halvings;
}

/* A reduced pixel covers a square of stored ones, counted from the first. So the last may stick out
 * of the picture, and where the orientation reverses a side, that part comes first. */
static void reduce_box(const pf_file_info *info, int reduction, double box[4]) {
    static const bool reversed[8][2] = {
        {false, false}, {true, false}, {true, true}, {false, true},
        {false, false}, {true, false}, {true, true}, {false, true},
    }; /* the upright picture's x and y, for each orientation */
    for (int i = 0; i < 4; i++) {
        const int64_t side = info->shape[1 - i % 2];
        const int64_t overhang = (reduction - side % reduction) % reduction;
        box[i] = (box[i] + (reversed[info->orientation - 1][i % 2] ? overhang : 0)) / reduction;
    }
}

static pf_status resolve(pf_file *file, const pf_resize_options *options,
                         pf_resize_options *resolved, pf_error *error) {
    *resolved = (pf_resize_options){.struct_size = sizeof *resolved};
    pf_array *image = pf_file_stream_as_is(file, error);
    const pf_status status =
        image ? pf_resize_resolve(image, options, resolved, error) : error->status;
    pf_array_release(image);
    return status;
}

int pf_file_halvings(pf_file *file, const pf_resize_options *options) {
    pf_resize_options resolved;
    pf_error ignored;
    return resolve(file, options, &resolved, &ignored) == PF_OK
               ? halvings_for(file, &resolved, PF_FORMAT_AUTO)
               : 0;
}

/* Takes over the reference to `image`, the file's pixels after the halvings. */
static pf_array *resize_decoded(const pf_file *file, pf_array *image, int halvings,
                                pf_resize_options *resolved, pf_error *error) {
    if (halvings > 0)
        reduce_box(&file->info, 1 << halvings, resolved->box);
    pf_array *placed =
        file->info.georeference ? pf_mark_grid(image, error) : pf_array_retain(image);
    pf_array *resized = pf_resize(placed, resolved, error);
    pf_array_release(placed);
    pf_array_release(image);
    return resized;
}

pf_array *pf_file_resize(pf_file *file, const pf_resize_options *options, pf_format output,
                         pf_error *error) {
    pf_error ignored;
    error = error ? error : &ignored;
    pf_resize_options resolved;
    if (!file || resolve(file, options, &resolved, error) != PF_OK)
        return NULL;
    if (!needs_libjpeg(&resolved))
        pf_file_try_gpu(file);
    const int halvings = halvings_for(file, &resolved, output);
    pf_array *image = halvings > 0 ? pf_file_stream_reduced(file, halvings, error)
                                   : pf_file_stream_as_is(file, error);
    return resize_decoded(file, image, halvings, &resolved, error);
}

static pf_status resize_branches(pf_file *file, const pf_resize_options *const *options, int count,
                                 pf_format output, pf_array **results, pf_error *error) {
    pf_resize_options resolved;
    int halvings = file->reader.most_halvings;
    bool may_use_gpu = true;
    for (int i = 0; i < count; i++) {
        PF_TRY(resolve(file, options[i], &resolved, error));
        halvings = (int)pf_min(halvings, halvings_for(file, &resolved, output));
        may_use_gpu &= !needs_libjpeg(&resolved);
    }
    if (may_use_gpu)
        pf_file_try_gpu(file);
    halvings = file->image ? 0 : halvings;
    pf_tee_init(&file->tee, &file->cursor, 1 << halvings);
    for (int i = 0; i < count; i++) {
        PF_TRY(resolve(file, options[i], &resolved, error));
        pf_array *image =
            file->image ? pf_array_retain(file->image) : pf_file_branch(file, i, error);
        if (!(results[i] = resize_decoded(file, image, halvings, &resolved, error)))
            return error->status;
    }
    return PF_OK;
}

pf_status pf_file_resize_many(pf_file *file, const pf_resize_options *const *options, int count,
                              pf_format output, pf_array **results, pf_error *error) {
    pf_error ignored;
    error = error ? error : &ignored;
    for (int i = 0; results && i < count; i++)
        results[i] = NULL;
    if (count < 1 || count > PF_MAX_OUTPUTS)
        return pf_fail(error, PF_ERROR_ARGUMENT, "%d resizes are not from 1 to %d", count,
                       PF_MAX_OUTPUTS);
    if (!file || !options || !results || file->branch_count)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "pf_file_resize_many() needs options, room for results, and a file that it "
                       "has not had before");
    if (count == 1)
        results[0] = pf_file_resize(file, options[0], output, error);
    else
        (void)resize_branches(file, options, count, output, results, error);
    if (results[count - 1]) {
        file->branch_count = count;
        return PF_OK;
    }
    for (int i = 0; i < count; i++) {
        pf_array_release(results[i]);
        results[i] = NULL;
    }
    return error->status;
}
