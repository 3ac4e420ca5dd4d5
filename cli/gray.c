/* pixfuse gray */
#include <pixfuse/gray.h>
#include <pixfuse/grid.h>

#include "batch.h"
#include "nodata.h"

typedef struct gray_settings {
    pf_gray_weights weights;
    alpha_choice alpha;
    nodata_settings nodata;
} gray_settings;

static const option_spec gray_options[] = {
    OPTION(gray_settings, weights, "weights", "NAME", &weights_value,
           .help = "bt601 (default: 0.299 R + 0.587 G + 0.114 B)\n"
                   "or bt709 (0.2126 R + 0.7152 G + 0.0722 B)"),
    ALPHA_OPTION(gray_settings, alpha),
    NODATA_OPTIONS(gray_settings, nodata),
    {0},
};

static pf_array *convert(pf_array *image, pf_write_options *write, const gray_settings *settings,
                         pf_error *error) {
    const pf_file_info *info = pf_file_describe(write->source);
    write->alpha = chosen_alpha(settings->alpha, write->alpha);
    const pf_gray_options options = {.struct_size = sizeof options,
                                     .weights = settings->weights,
                                     .keep_alpha = write->alpha != PF_ALPHA_NONE};
    choose_nodata(&settings->nodata, info, false, write);
    if (!write->has_nodata)
        return pf_gray(image, &options, error);

    const double *nodata = input_nodata(&settings->nodata, info);
    pf_array *masked = nodata ? pf_mask_nodata(image, *nodata, error) : pf_array_retain(image);
    pf_array *result = pf_gray(masked, &options, error);
    pf_array *stored = pf_cast_with_nodata(result, info->dtype, write->nodata, error);
    pf_array_release(result);
    pf_array_release(masked);
    return stored;
}

static pf_status gray(pf_file *file, pf_write_options *write, const void *context,
                      pf_array **result, pf_error *error) {
    pf_array *image = pf_file_stream(file, error);
    pf_array *placed =
        pf_file_describe(file)->georeference ? pf_mark_grid(image, error) : pf_array_retain(image);
    *result = convert(placed, write, context, error);
    pf_array_release(placed);
    pf_array_release(image);
    return *result ? PF_OK : error->status;
}

static exit_status run(int argc, char **argv) {
    gray_settings settings = {0};
    batch work = {.transform = gray, .transform_settings = &settings};
    const option_group own = {"Conversion", gray_options, &settings};
    exit_status status;
    if (!start_batch(&gray_command, argc, argv, own, &work, &status))
        return status;
    work.may_use_gpu_codec = !names_nodata(&settings.nodata);
    return run_batch(&work);
}

const command gray_command = {
    .name = "gray",
    .synopsis = "INPUT... -o OUTPUT [OPTION]...",
    .summary = "Convert pictures to grey, keeping alpha",
    .run = run,
    .shares_files = true,
};
