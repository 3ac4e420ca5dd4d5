/* The options that resize and mipmaps share. */
#ifndef CLI_RESIZING_H
#define CLI_RESIZING_H

#include "nodata.h"

/* Before --filter is read. */
#define FILTER_BY_FILE ((pf_filter)-1)

typedef struct resize_settings {
    pf_resize_options options;
    width_list widths;
    alpha_choice alpha;
    nodata_settings nodata;
    bool full_decode;
} resize_settings;

#define RESIZE(field, ...) OPTION(resize_settings, field, __VA_ARGS__)

/* The rows of an option table that follow --width. */
#define RESIZE_OPTIONS                                                                             \
    RESIZE(options.height, "height", "H", &side_value, .help = "in pixels"),                       \
        RESIZE(options.scale, "scale", "S", &scale_value,                                          \
               .help = "multiply both sides, such as by 0.5"),                                     \
        RESIZE(options.fit, "fit", "MODE", &fit_value,                                             \
               .help = "what both sides together mean: stretch (default),\n"                       \
                       "inside (keep the aspect) or cover (crop the middle)"),                     \
        RESIZE(options.no_enlarge, "no-enlarge", .help = "never make a side larger"),              \
        RESIZE(options.box, "box", "L,T,R,B", &box_value,                                          \
               .help = "resize this part of the source; may be fractional"),                       \
        RESIZE(options.filter, "filter", "NAME", &filter_value,                                    \
               .help = "nearest, area, linear, cubic, mitchell, bspline,\n"                        \
                       "lanczos2 or lanczos3 (default; area if georeferenced)"),                   \
        RESIZE(options.no_antialias, "no-antialias",                                               \
               .help = "do not widen the filter when shrinking"),                                  \
        RESIZE(options.linear_light, "linear-light",                                               \
               .help = "filter sRGB colour as linear light"),                                      \
        RESIZE(options.match, "match", "NAME", &match_value,                                       \
               .help = "pillow: the very bytes of Pillow 12's Image.resize"),                      \
        RESIZE(full_decode, "full-decode", .help = "never decode a JPEG at a reduced size"),       \
        ALPHA_OPTION(resize_settings, alpha), NODATA_OPTIONS(resize_settings, nodata)

resize_settings default_resize_settings(void);

/* Whether the command line gives a size, and refuses one that it gives twice. */
bool has_size(const resize_settings *settings);
exit_status check_size(const resize_settings *settings);

/* The options for the file that `write` comes from, which is made to describe the result. With
 * `varies`, results of other sizes are to mark no-data alike. */
pf_resize_options resize_options_for(const resize_settings *settings, int64_t width, bool varies,
                                     pf_write_options *write);

#endif
