/* pixfuse mipmaps */
#include <sys/param.h>

#include "batch.h"
#include "resizing.h"

static const option_spec mipmaps_options[] = {
    RESIZE(options.width, "width", "W", &side_value,
           .help = "of level 0, in pixels (default: the input's)"),
    RESIZE_OPTIONS,
    {0},
};

/* Level 0, with its size and box spelt out. */
static pf_status resolve_base(pf_file *file, const resize_settings *settings,
                              pf_write_options *write, pf_resize_options *base, pf_error *error) {
    pf_resize_options options = resize_options_for(settings, settings->options.width, true, write);
    options.scale = has_size(settings) ? options.scale : 1;
    *base = (pf_resize_options){.struct_size = sizeof *base};
    pf_array *image = pf_file_stream(file, error);
    const pf_status status =
        image ? pf_resize_resolve(image, &options, base, error) : error->status;
    pf_array_release(image);
    return status;
}

static int levels_of(const pf_resize_options *base) {
    int levels = 1;
    while (MAX(base->width, base->height) >> levels)
        levels++;
    return levels;
}

static int count_levels(pf_file *file, const void *settings, pf_error *error) {
    pf_write_options write = {.source = file, .alpha = pf_file_describe(file)->alpha};
    pf_resize_options base;
    return resolve_base(file, settings, &write, &base, error) == PF_OK ? levels_of(&base) : 0;
}

static pf_status mipmaps(pf_file *file, pf_write_options *writes, const void *context,
                         pf_array **results, pf_error *error) {
    const resize_settings *settings = context;
    pf_resize_options base;
    if (resolve_base(file, settings, writes, &base, error) != PF_OK)
        return error->status;
    /* Each of the last levels needs all the rows at once, so they may as well share them. */
    if (!has_size(settings) && base.filter != PF_FILTER_NEAREST) {
        pf_array *whole = pf_file_read(file, error);
        if (!whole)
            return error->status;
        pf_array_release(whole);
    }

    struct {
        pf_resize_options options[PF_MAX_OUTPUTS];
        const pf_resize_options *list[PF_MAX_OUTPUTS];
    } each;
    const int levels = levels_of(&base);
    for (int level = 0; level < levels; level++) {
        writes[level] = writes[0];
        each.options[level] = base;
        each.options[level].width = MAX(base.width >> level, 1);
        each.options[level].height = MAX(base.height >> level, 1);
        each.list[level] = &each.options[level];
    }
    /* The input itself is level 0, even under a filter that blurs. */
    const bool blurs = base.filter == PF_FILTER_MITCHELL || base.filter == PF_FILTER_BSPLINE;
    if (blurs && !has_size(settings) && settings->options.box[2] == 0)
        each.options[0].filter = PF_FILTER_NEAREST;
    return pf_file_resize_many(file, each.list, levels, writes->format, results, error);
}

static exit_status run(int argc, char **argv) {
    resize_settings settings = default_resize_settings();
    batch work = {
        .count_levels = count_levels, .transform = mipmaps, .transform_settings = &settings};
    const option_group own = {"Resizing", mipmaps_options, &settings};
    exit_status status;
    if (!start_batch(&mipmaps_command, argc, argv, own, &work, &status))
        return status;
    work.general.full_decode = settings.full_decode;
    return check_size(&settings) == STATUS_DONE ? run_batch(&work) : STATUS_USAGE;
}

const command mipmaps_command = {
    .name = "mipmaps",
    .synopsis = "INPUT... -o FOLDER [OPTION]...",
    .summary = "Write a texture's mipmaps, down to 1x1",
    .run = run,
    .shares_files = true,
};
