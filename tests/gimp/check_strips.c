/* Runs the plug-in's pixel code without GIMP, and compares it with a resize of the whole image on
 * the CPU. The first time that it prints includes the device's start. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "spool.h"
#include "strips.h"

typedef struct layer_kind {
    const char *name, *format;
    pf_dtype dtype;
    bool linear_light;
} layer_kind;

static const layer_kind kinds[] = {
    {"rgb8", "R'G'B' u8", PF_UINT8, false},           {"grey8", "Y' u8", PF_UINT8, false},
    {"rgba8", "R'G'B'A u8", PF_UINT8, false},         {"rgb8-light", "R'G'B' u8", PF_UINT8, true},
    {"rgb16", "R'G'B' u16", PF_UINT16, false},        {"greya16", "Y'A u16", PF_UINT16, false},
    {"rgba16-light", "R'G'B'A u16", PF_UINT16, true}, {"grey32f", "Y float", PF_FLOAT32, false},
    {"rgba32f", "RGBA float", PF_FLOAT32, false},
};

/* Stays far enough from 0 that ringing never cancels opacity. */
static void fill(void *samples, pf_dtype dtype, size_t count) {
    guint32 state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 1664525 + 1013904223;
        guint16 level = 26000 + ((state >> 16) * 39536 >> 16);
        if (dtype == PF_UINT8)
            ((guint8 *)samples)[i] = level >> 8;
        else if (dtype == PF_UINT16)
            ((guint16 *)samples)[i] = level;
        else
            ((float *)samples)[i] = level / 65535.0F;
    }
}

static double sample(const void *samples, pf_dtype dtype, size_t i) {
    if (dtype == PF_FLOAT32)
        return ((const float *)samples)[i];
    return dtype == PF_UINT8 ? ((const guint8 *)samples)[i] : ((const guint16 *)samples)[i];
}

/* Returns NULL on failure. */
static GeglBuffer *timed_resize(const char *label, GeglBuffer *source, GeglRectangle to,
                                strip_options options, pf_error *error) {
    const Babl *format = gegl_buffer_get_format(source);
    g_autoptr(GeglBuffer) result = gegl_buffer_new(&to, format);
    gint64 start = g_get_monotonic_time();
    g_auto(spool) pixels =
        spool_open((size_t)to.width * to.height * babl_format_get_bytes_per_pixel(format), error);
    if (!pixels.memory ||
        resize_in_strips(source, to.width, to.height, pixels.memory, &options, error) != PF_OK)
        return NULL;
    write_in_strips(pixels.memory, to, result, &options);
    printf(" %s %.0f ms,", label, (g_get_monotonic_time() - start) / 1e3);
    return g_steal_pointer(&result);
}

static bool check(const layer_kind *kind, pf_device device, GeglRectangle from, GeglRectangle to) {
    const Babl *format = babl_format(kind->format);
    int channels = babl_format_get_n_components(format);
    size_t in_count = (size_t)from.width * from.height * channels;
    size_t out_count = (size_t)to.width * to.height * channels;
    size_t sample_bytes = pf_dtype_size(kind->dtype);
    g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(owned, g_malloc_n(in_count, sample_bytes));
    g_ptr_array_add(owned, g_malloc_n(out_count, sample_bytes));
    g_ptr_array_add(owned, g_malloc_n(out_count, sample_bytes));
    void *noise = owned->pdata[0], *got = owned->pdata[1], *expected = owned->pdata[2];
    fill(noise, kind->dtype, in_count);
    g_autoptr(GeglBuffer) source = gegl_buffer_new(&from, format);
    gegl_buffer_set(source, &from, 0, format, noise, GEGL_AUTO_ROWSTRIDE);

    pf_error error;
    pf_buffer input = pf_buffer_image(noise, kind->dtype, from.width, from.height, channels, 0);
    pf_buffer output = pf_buffer_image(expected, kind->dtype, to.width, to.height, channels, 0);
    pf_resize_options whole = {.struct_size = sizeof whole,
                               .alpha = channels % 2 ? PF_ALPHA_NONE : PF_ALPHA_STRAIGHT,
                               .linear_light = kind->linear_light};
    pf_run_options cpu = {.struct_size = sizeof cpu, .device = {PF_BACKEND_CPU, 0}};
    strip_options options = {.linear_light = kind->linear_light, .device = device};
    printf("%s:", kind->name);
    g_autoptr(GeglBuffer) first = timed_resize("first", source, to, options, &error);
    g_autoptr(GeglBuffer) again = first ? timed_resize("again", source, to, options, &error) : NULL;
    if (!again || pf_resize_buffer(&input, &output, &whole, &cpu, &error) != PF_OK) {
        printf(" %s\n", error.message);
        return false;
    }
    gegl_buffer_get(first, &to, 1, format, got, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    double largest = 0;
    for (size_t i = 0; i < out_count; i++) {
        double difference = fabs(sample(got, kind->dtype, i) - sample(expected, kind->dtype, i));
        if (difference > largest || isnan(difference))
            largest = difference;
    }
    printf(" largest difference %g\n", largest);
    /* Each is less than a level, or 1e-5, from the exact result. */
    return largest <= (kind->dtype == PF_FLOAT32 ? 2e-5 : 1);
}

static int usage(const char *program) {
    fprintf(stderr, "usage: %s DEVICE [WIDTH HEIGHT NEW_WIDTH NEW_HEIGHT [KIND]]\nkinds:", program);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        fprintf(stderr, " %s", kinds[i].name);
    fputc('\n', stderr);
    return 2;
}

int main(int argc, char **argv) {
    pf_device device;
    pf_error error;
    if ((argc != 2 && argc != 6 && argc != 7) || pf_device_parse(argv[1], &device, &error) != PF_OK)
        return usage(argv[0]);
    long sides[] = {2000, 1500, 1111, 777};
    for (int i = 0; i < 4 && argc > 2; i++) {
        sides[i] = strtol(argv[i + 2], NULL, 10);
        if (sides[i] < 1 || sides[i] > G_MAXINT)
            return usage(argv[0]);
    }
    GeglRectangle from = {0, 0, sides[0], sides[1]}, to = {0, 0, sides[2], sides[3]};
    gegl_init(NULL, NULL);
    /* The buffers stand for GIMP's, and their swapping is not to be timed. */
    g_object_set(gegl_config(), "tile-cache-size", (guint64)G_MAXINT64, NULL);
    int checked = 0, wrong = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (argc == 7 && strcmp(argv[6], kinds[i].name) != 0)
            continue;
        checked++;
        wrong += !check(&kinds[i], device, from, to);
    }
    return checked ? wrong > 0 : usage(argv[0]);
}
