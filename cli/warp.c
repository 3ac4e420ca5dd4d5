/* pixfuse warp */
#include <math.h>

#include <pixfuse/grid.h>
#include <pixfuse/warp.h>

#include "batch.h"
#include "nodata.h"

typedef struct warp_settings {
    pf_warp_options options;
    number_list rotate, matrix, corners, fill;
    flip_choice flip;
    alpha_choice alpha;
    nodata_settings nodata;
    const colour *background;
} warp_settings;

#define WARP(field, ...) OPTION(warp_settings, field, __VA_ARGS__)

static const option_spec warp_options[] = {
    WARP(rotate, "rotate", "DEGREES", &angle_value, .help = "clockwise; the canvas grows to fit"),
    WARP(matrix, "matrix", "A,B,C,...", &matrix_value,
         .help = "the rows of a 2x3 or 3x3 map from source to output\n"
                 "coordinates, in which pixel i covers [i, i + 1)"),
    WARP(corners, "corners", "X,Y,...", &corners_value,
         .help = "rectify these four points of the source: top left,\n"
                 "top right, bottom right, bottom left"),
    WARP(flip, "flip", "WAY", &flip_value,
         .help = "mirror the result: horizontal, vertical or both"),
    WARP(options.width, "width", "W", &side_value, .help = "of the output, in pixels"),
    WARP(options.height, "height", "H", &side_value, .help = "of the output, in pixels"),
    WARP(options.sampler, "sampler", "NAME", &sampler_value,
         .help = "point, bilinear, cubic, trilinear or anisotropic\n(default)"),
    WARP(options.border, "border", "RULE", &border_value,
         .help = "what lies outside the source: background (default:\n"
                 "zero, or --background), clamp, repeat or mirror"),
    WARP(fill, "fill", "V,...", &samples_value,
         .help = "the background as stored values: one for all\nchannels, or one for each"),
    WARP(options.linear_light, "linear-light", .help = "filter sRGB colour as linear light"),
    ALPHA_OPTION(warp_settings, alpha),
    NODATA_OPTIONS(warp_settings, nodata),
    {0},
};

/* The colour as opaque samples of the file. */
static pf_status colour_samples(const double *rgb, const pf_file_info *info, bool has_alpha,
                                number_list *samples, pf_error *error) {
    const double white = info->bits ? ldexp(1, info->bits) - 1 : pf_dtype_white(info->dtype);
    const int64_t channels = info->ndim == 3 ? info->shape[2] : 1, colours = channels - has_alpha;
    const bool is_grey = rgb[0] == rgb[1] && rgb[1] == rgb[2];
    const double grey = is_grey ? rgb[0] : 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
    if (!is_grey && colours != 1 && colours != 3) {
        *error = (pf_error){.status = PF_ERROR_ARGUMENT,
                            .message = "--background is a colour, and the channels are neither "
                                       "grey nor RGB; give their values with --fill"};
        return error->status;
    }
    samples->count = channels <= PF_MAX_BACKGROUND ? (int)channels : 1;
    for (int i = 0; i < samples->count; i++)
        samples->items[i] = white * (i == colours ? 1 : colours == 3 ? rgb[i] : grey);
    return PF_OK;
}

static bool copies_samples(const warp_settings *settings) {
    return settings->options.sampler == PF_SAMPLER_POINT ||
           (!settings->matrix.count && !settings->corners.count &&
            fmod(settings->options.rotate, 90) == 0);
}

/* Takes over the reference. */
static pf_array *flipped(pf_array *image, bool flips, int axis, pf_error *error) {
    if (!flips)
        return image;
    pf_array *result = pf_flip(image, axis, error);
    pf_array_release(image);
    return result;
}

static pf_status warp(pf_file *file, pf_write_options *write, const void *context,
                      pf_array **result, pf_error *error) {
    const warp_settings *settings = context;
    const pf_file_info *info = pf_file_describe(file);
    pf_warp_options options = settings->options;
    options.alpha = write->alpha = chosen_alpha(settings->alpha, write->alpha);
    choose_nodata(&settings->nodata, info, copies_samples(settings), write);
    options.nodata = input_nodata(&settings->nodata, info);
    options.out_nodata = write->has_nodata ? &write->nodata : NULL;
    write->same_bands = true;

    number_list outside = settings->fill;
    if (!outside.count && settings->background->given &&
        colour_samples(settings->background->rgb, info, options.alpha || info->alpha, &outside,
                       error) != PF_OK)
        return error->status;
    options.background = outside.count ? outside.items : NULL;
    options.background_count = outside.count;

    pf_array *image = pf_file_stream(file, error);
    pf_array *placed = info->georeference ? pf_mark_grid(image, error) : pf_array_retain(image);
    *result = pf_warp(placed, &options, error);
    double m[9];
    if (*result && pf_warp_resolve(placed, &options, NULL, m, error) == PF_OK)
        write->turned = fabs(m[1] * m[3]) > fabs(m[0] * m[4]);
    *result = flipped(*result, settings->flip & FLIP_HORIZONTAL, 1, error);
    *result = flipped(*result, settings->flip & FLIP_VERTICAL, 0, error);
    pf_array_release(placed);
    pf_array_release(image);
    return *result ? PF_OK : error->status;
}

/* A map that suits no picture is one error, and not one for each file. */
static exit_status check_map(const pf_warp_options *options) {
    const pf_warp_options map = {.struct_size = sizeof map,
                                 .matrix = options->matrix,
                                 .matrix_count = options->matrix_count,
                                 .corners = options->corners};
    uint8_t pixel = 0;
    const pf_buffer buffer = pf_buffer_image(&pixel, PF_UINT8, 1, 1, 1, 0);
    pf_error error;
    pf_array *image = pf_wrap(&buffer, &error);
    const bool is_refused =
        image && pf_warp_resolve(image, &map, NULL, NULL, &error) == PF_ERROR_ARGUMENT;
    pf_array_release(image);
    return is_refused ? usage_error("%s", error.message) : STATUS_DONE;
}

static exit_status run(int argc, char **argv) {
    warp_settings settings = {.options = {.struct_size = sizeof settings.options}};
    batch work = {.transform = warp, .transform_settings = &settings};
    const option_group own = {"Warping", warp_options, &settings};
    exit_status status;
    if (!start_batch(&warp_command, argc, argv, own, &work, &status))
        return status;

    const int maps = !!settings.rotate.count + !!settings.matrix.count + !!settings.corners.count;
    if (maps > 1)
        return usage_error("give only one of --rotate, --matrix and --corners");
    if (maps == 0 && !settings.flip)
        return usage_error("no map; give --rotate, --matrix, --corners or --flip");
    settings.options.rotate = settings.rotate.items[0];
    settings.options.matrix = settings.matrix.count ? settings.matrix.items : NULL;
    settings.options.matrix_count = settings.matrix.count;
    settings.options.corners = settings.corners.count ? settings.corners.items : NULL;
    settings.background = &work.output.background;
    return check_map(&settings.options) == STATUS_DONE ? run_batch(&work) : STATUS_USAGE;
}

const command warp_command = {
    .name = "warp",
    .synopsis = "INPUT... -o OUTPUT [OPTION]...",
    .summary = "Rotate, flip, straighten or warp pictures",
    .run = run,
    .shares_files = true,
};
