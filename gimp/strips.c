#include "strips.h"

typedef struct reader {
    GeglBuffer *buffer;
    const strip_options *options;
} reader;

static pf_dtype dtype_of(const Babl *format) {
    static const struct {
        const char *name;
        pf_dtype dtype;
    } types[] = {{"u8", PF_UINT8},     {"u16", PF_UINT16},    {"u32", PF_UINT32},
                 {"half", PF_FLOAT16}, {"float", PF_FLOAT32}, {"double", PF_FLOAT64}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (babl_format_get_type(format, 0) == babl_type(types[i].name))
            return types[i].dtype;
    return PF_DTYPE_DEFAULT;
}

static gint tile_height(GeglBuffer *buffer) {
    gint height;
    g_object_get(buffer, "tile-height", &height, NULL);
    return height;
}

static void report(const strip_options *options, GeglBuffer *buffer, GeglRectangle strip) {
    if (options->progress)
        options->progress(options->context,
                          (double)(strip.y + strip.height) / gegl_buffer_get_height(buffer));
}

static pf_status read_rows(void *user, int64_t first_row, const pf_buffer *rows, pf_error *error) {
    (void)error;
    const reader *from = user;
    GeglRectangle strip = {0, first_row, rows->shape[1], rows->shape[0]};
    gegl_buffer_get(from->buffer, &strip, 1, NULL, rows->data, GEGL_AUTO_ROWSTRIDE,
                    GEGL_ABYSS_NONE);
    report(from->options, from->buffer, strip);
    return PF_OK;
}

pf_status resize_in_strips(GeglBuffer *from, int width, int height, void *pixels,
                           const strip_options *options, pf_error *error) {
    const Babl *format = gegl_buffer_get_format(from);
    pf_row_source source = {
        .struct_size = sizeof source,
        .dtype = dtype_of(format),
        .ndim = 3,
        .shape = {gegl_buffer_get_height(from), gegl_buffer_get_width(from),
                  babl_format_get_n_components(format)},
        .row_multiple = tile_height(from),
        .user = &(reader){from, options},
        .read = read_rows,
    };
    pf_resize_options resize = {
        .struct_size = sizeof resize,
        .width = width,
        .height = height,
        .filter = babl_format_is_palette(format) ? PF_FILTER_NEAREST : options->filter,
    };
    if (resize.filter != PF_FILTER_NEAREST) {
        resize.alpha = babl_format_has_alpha(format) ? PF_ALPHA_STRAIGHT : PF_ALPHA_NONE;
        resize.linear_light =
            options->linear_light && !(babl_get_model_flags(format) & BABL_MODEL_FLAG_LINEAR);
    }
    pf_buffer output = pf_buffer_image(pixels, source.dtype, width, height, source.shape[2], 0);
    pf_run_options run = {.struct_size = sizeof run, .device = options->device};

    pf_array *image = pf_wrap_rows(&source, error);
    pf_array *resized = pf_resize(image, &resize, error);
    pf_plan *plan = pf_plan_create(resized, error);
    pf_status status = plan ? pf_plan_run(plan, &output, &run, error) : error->status;
    pf_plan_release(plan);
    pf_array_release(resized);
    pf_array_release(image);
    return status;
}

void write_in_strips(const char *pixels, GeglRectangle place, GeglBuffer *to,
                     const strip_options *options) {
    size_t pixel_bytes = babl_format_get_bytes_per_pixel(gegl_buffer_get_format(to));
    size_t row_bytes = place.width * pixel_bytes;
    GeglRectangle kept;
    gegl_rectangle_intersect(&kept, &place, gegl_buffer_get_extent(to));
    for (int y = kept.y, end = y + kept.height, step = tile_height(to); y < end; y += step) {
        GeglRectangle strip = {kept.x, y, kept.width, MIN(step, end - y)};
        const char *first = pixels + (y - place.y) * row_bytes + (kept.x - place.x) * pixel_bytes;
        gegl_buffer_set(to, &strip, 0, NULL, first, row_bytes);
        report(options, to, strip);
    }
    gegl_buffer_flush(to);
}
