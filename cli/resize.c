/* pixfuse resize */
#include <sys/param.h>

#include "batch.h"
#include "resizing.h"

static const option_spec resize_options[] = {
    RESIZE(widths, "width", "W", &widths_value,
           .help = "in pixels; one side alone keeps the aspect;\n"
                   "400,800 with -o 'web/{name}-{width}.jpg' gives both"),
    RESIZE_OPTIONS,
    {0},
};

static pf_status resize(pf_file *file, pf_write_options *writes, const void *context,
                        pf_array **results, pf_error *error) {
    const resize_settings *settings = context;
    const int count = settings->widths.count > 0 ? settings->widths.count : 1;
    struct {
        pf_resize_options options[PF_MAX_OUTPUTS];
        const pf_resize_options *list[PF_MAX_OUTPUTS];
    } each;
    for (int i = 0; i < count; i++) {
        each.options[i] =
            resize_options_for(settings, settings->widths.items[i], false, &writes[i]);
        each.list[i] = &each.options[i];
    }
    return pf_file_resize_many(file, each.list, count, writes->format, results, error);
}

/* As it is for a photograph. */
static pf_resize_options largest_resize(const resize_settings *settings) {
    pf_resize_options options = settings->options;
    if (options.filter == FILTER_BY_FILE)
        options.filter = PF_FILTER_LANCZOS3;
    for (int i = 0; i < settings->widths.count; i++)
        options.width = MAX(options.width, settings->widths.items[i]);
    return options;
}

static exit_status run(int argc, char **argv) {
    resize_settings settings = default_resize_settings();
    batch work = {.transform = resize, .transform_settings = &settings};
    const option_group own = {"Resizing", resize_options, &settings};
    exit_status status;
    if (!start_batch(&resize_command, argc, argv, own, &work, &status))
        return status;

    if (!has_size(&settings))
        return usage_error("no size; give --width, --height or --scale");
    if (check_size(&settings) != STATUS_DONE)
        return STATUS_USAGE;
    work.general.full_decode = settings.full_decode;
    work.may_use_gpu_codec = !settings.options.match && !names_nodata(&settings.nodata);
    const pf_resize_options largest = largest_resize(&settings);
    work.largest_resize = settings.full_decode ? NULL : &largest;
    work.widths = settings.widths;
    return run_batch(&work);
}

const command resize_command = {
    .name = "resize",
    .synopsis = "INPUT... -o OUTPUT [OPTION]...",
    .summary = "Resize pictures, maps and .npy arrays",
    .run = run,
    .shares_files = true,
};
