#include "resizing.h"

resize_settings default_resize_settings(void) {
    return (resize_settings){
        .options = {.struct_size = sizeof(pf_resize_options), .filter = FILTER_BY_FILE}};
}

static bool has_side(const resize_settings *settings) {
    return settings->widths.count || settings->options.width || settings->options.height;
}

bool has_size(const resize_settings *settings) {
    return has_side(settings) || settings->options.scale > 0;
}

exit_status check_size(const resize_settings *settings) {
    if (has_side(settings) && settings->options.scale > 0)
        return usage_error("--scale cannot be combined with --width or --height");
    return STATUS_DONE;
}

static bool keeps_size(const pf_resize_options *options, const pf_file_info *info) {
    return (options->scale == 0 || options->scale == 1) &&
           (!options->width || options->width == info->shape[1]) &&
           (!options->height || options->height == info->shape[0]);
}

pf_resize_options resize_options_for(const resize_settings *settings, int64_t width, bool varies,
                                     pf_write_options *write) {
    const pf_file_info *info = pf_file_describe(write->source);
    pf_resize_options options = settings->options;
    options.width = width;
    options.alpha = write->alpha = chosen_alpha(settings->alpha, write->alpha);
    if (options.filter == FILTER_BY_FILE)
        options.filter = info->georeference ? PF_FILTER_AREA : PF_FILTER_LANCZOS3;
    const bool copied =
        options.filter == PF_FILTER_NEAREST || (!varies && keeps_size(&options, info));
    choose_nodata(&settings->nodata, info, copied, write);
    options.nodata = input_nodata(&settings->nodata, info);
    options.out_nodata = write->has_nodata ? &write->nodata : NULL;
    write->same_bands = true;
    return options;
}
