/* A plug-in that builds images of noise, scales them, and writes down all that they hold. It obeys
 * the lines of the file "script", so that one set of tests serves every version of GIMP. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "versions.h"

#if GIMP_MAJOR_VERSION >= 3
typedef gsize stroke_count;
#define new_text(image, text)                                                                      \
    gimp_text_layer_new(image, text, gimp_context_get_font(), 40, gimp_unit_pixel())
#define new_group(image) gimp_group_layer_new(image, NULL)
#define new_channel(image, name, width, height)                                                    \
    gimp_channel_new(image, name, width, height, 50, gegl_color_new("red"))
#else
typedef gint stroke_count;
#define new_text(image, text) gimp_text_layer_new(image, text, "Sans", 40, GIMP_UNIT_PIXEL)
#define new_group gimp_layer_group_new
#define new_channel(image, name, width, height)                                                    \
    gimp_channel_new(image, name, width, height, 50, &(GimpRGB){1, 0, 0, 1})
#define gimp_image_insert_path gimp_image_insert_vectors
#define gimp_path_get_strokes gimp_vectors_get_strokes
#define gimp_path_new gimp_vectors_new
#define gimp_path_stroke_get_points gimp_vectors_stroke_get_points
#define gimp_path_stroke_new_from_points gimp_vectors_stroke_new_from_points
#define GIMP_PATH_STROKE_TYPE_BEZIER GIMP_VECTORS_STROKE_TYPE_BEZIER
#endif

static handle image, last; /* `last` is the item that was made last */
static gboolean is_shown;
static FILE *report;

static gboolean call(const char *name, GimpRunMode mode, handle drawable, int width, int height,
                     const char *filter, int linear) {
#if GIMP_MAJOR_VERSION >= 3
    GimpValueArray *results =
        gimp_procedure_run(gimp_pdb_lookup_procedure(gimp_get_pdb(), name), "run-mode", mode,
                           "image", image, "drawables", (handle[]){drawable, NULL}, "width", width,
                           "height", height, "filter", filter, "linear-light", linear, NULL);
    gboolean ok = GIMP_VALUES_GET_ENUM(results, 0) == GIMP_PDB_SUCCESS;
    const char *message = gimp_pdb_get_last_error(gimp_get_pdb());
#else
    gint count;
    GimpParam *results =
        gimp_run_procedure(name, &count, GIMP_PDB_INT32, mode, GIMP_PDB_IMAGE, image,
                           GIMP_PDB_DRAWABLE, drawable, GIMP_PDB_INT32, width, GIMP_PDB_INT32,
                           height, GIMP_PDB_STRING, filter, GIMP_PDB_INT32, linear, GIMP_PDB_END);
    gboolean ok = results[0].data.d_status == GIMP_PDB_SUCCESS;
    const char *message = gimp_get_pdb_error();
#endif
    if (!ok)
        fprintf(report, "error\t%s\n", message);
    return ok;
}

static void fill(handle drawable) {
    g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(drawable);
    const Babl *format = gegl_buffer_get_format(buffer);
    gboolean is_bytes = babl_format_get_type(format, 0) == babl_type("u8");
    size_t count =
        (size_t)gegl_buffer_get_pixel_count(buffer) * babl_format_get_n_components(format);
    float *noise = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        if (is_bytes)
            ((guint8 *)noise)[i] = g_random_int();
        else /* far enough from 0 that ringing never cancels opacity */
            noise[i] = g_random_double_range(0.4, 1);
    }
    g_autofree char *floats =
        g_strconcat(babl_get_name(babl_format_get_model(format)), " float", NULL);
    gegl_buffer_set(buffer, NULL, 0, is_bytes ? format : babl_format(floats), noise,
                    GEGL_AUTO_ROWSTRIDE);
    g_free(noise);
    gegl_buffer_flush(buffer);
    gimp_drawable_update(drawable, 0, 0, gegl_buffer_get_width(buffer),
                         gegl_buffer_get_height(buffer));
}

static void describe(handle drawable, const char *name) {
    static int files;
    GeglRectangle at = bounds_of(drawable);
    g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(drawable);
    const Babl *format = gegl_buffer_get_format(buffer);
    size_t bytes = (size_t)at.width * at.height * babl_format_get_bytes_per_pixel(format);
    char *pixels = g_malloc(bytes);
    g_autofree char *file = g_strdup_printf("%d.raw", files++);
    gegl_buffer_get(buffer, NULL, 1, NULL, pixels, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    g_file_set_contents_full(file, pixels, bytes, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_free(pixels);
    fprintf(report, "pixels\t%s\t%s\t%s\t%d\t%d\t%d\t%d\n", name, file,
            babl_get_name(babl_format_get_type(format, 0)), at.x, at.y, at.width, at.height);
    fprintf(report, "fact\tlocks of %s: %d %d\n", name, gimp_item_get_lock_content(drawable),
            gimp_item_get_lock_position(drawable));
    if (gimp_item_is_text_layer(drawable))
        fprintf(report, "fact\t%s is text\n", name);
    if (gimp_item_is_layer(drawable) && gimp_layer_is_floating_sel(drawable))
        fprintf(report, "fact\t%s floats\n", name);
}

static void describe_all(GArray *items) {
    for (guint i = 0; i < items->len; i++) {
        handle item = AT(items, i);
        g_autofree char *name = gimp_item_get_name(item);
        g_autofree char *mask = g_strconcat(name, "-mask", NULL);
        if (gimp_item_is_group(item))
            describe_all(LIST(gimp_item_get_children, item));
        else
            describe(item, name);
        if (gimp_item_is_layer(item) && exists(gimp_layer_get_mask(item)))
            describe(gimp_layer_get_mask(item), mask);
    }
    g_array_unref(items);
}

static void describe_image(const char *name) {
    fprintf(report, "state\t%s\nfact\tsize %d %d\n", name, gimp_image_get_width(image),
            gimp_image_get_height(image));
    describe_all(LIST(gimp_image_get_layers, image));
    describe_all(LIST(gimp_image_get_channels, image));
    if (!gimp_selection_is_empty(image))
        describe(gimp_image_get_selection(image), "selection");
    for (gint guide = 0; (guide = gimp_image_find_next_guide(image, guide)) > 0;)
        fprintf(report, "fact\tguide %d %d\n", gimp_image_get_guide_orientation(image, guide),
                gimp_image_get_guide_position(image, guide));
    for (gint point = 0, y; (point = gimp_image_find_next_sample_point(image, point)) > 0;) {
        gint x = gimp_image_get_sample_point_position(image, point, &y);
        fprintf(report, "fact\tpoint %d %d\n", x, y);
    }
    g_autoptr(GArray) paths = LIST(gimp_image_get_paths, image);
    for (guint i = 0; i < paths->len; i++) {
        stroke_count count;
        gboolean closed;
        g_autofree gint *strokes = gimp_path_get_strokes(AT(paths, i), &count);
        g_autofree gdouble *points = NULL;
        gimp_path_stroke_get_points(AT(paths, i), strokes[0], &count, &points, &closed);
        for (stroke_count p = 0; p < count; p++)
            fprintf(report, "fact\tpath %d %.4f\n", (int)p, points[p]);
    }
}

static handle layer_named(const char *name) {
    return strcmp(name, "-") == 0 ? NO_ITEM : gimp_image_get_layer_by_name(image, name);
}

static handle top_layer(void) {
    g_autoptr(GArray) layers = LIST(gimp_image_get_layers, image);
    return AT(layers, 0);
}

#define SCALE "plug-in-pixfuse-scale"
#define IS(command) (strcmp(word[0], command) == 0)
#define N(i) ((int)strtol(word[i], NULL, 10))

/* Has `keys` pressed once a window's title matches, and does not wait for that. */
static void press(const char *title, const char *keys) {
    char *script =
        "timeout 30 xdotool search --sync --onlyvisible --name \"$0\" windowfocus --sync sleep 0.5 "
        "&& xdotool key --delay 60 $1";
    char *command[] = {"/bin/sh", "-c", script, (char *)title, (char *)keys, NULL};
    g_spawn_async(NULL, command, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL);
}

/* No procedure undoes, so this presses the keys, and waits to leave or reach the state shown. */
static void step_through_history(gboolean forward) {
    gimp_displays_flush();
    press("layer.*GIMP$", forward ? "ctrl+y" : "ctrl+z");
    for (int tries = 0; tries < 200 && gimp_image_is_dirty(image) != forward; tries++)
        g_usleep(50000);
}

static void build(char **word) {
    if (IS("image")) { /* width, height, base type, precision */
        if (exists(image) && !is_shown)
            gimp_image_delete(image);
        is_shown = FALSE;
        image = gimp_image_new_with_precision(N(1), N(2), N(3), N(4));
    } else if (IS("layer")) { /* name, parent, type, x, y, width, height */
        last = gimp_layer_new(image, word[1], N(6), N(7), N(3), 100, GIMP_LAYER_MODE_NORMAL);
        gimp_layer_set_offsets(last, N(4), N(5));
        gimp_image_insert_layer(image, last, layer_named(word[2]), 0);
        fill(last);
    } else if (IS("float")) { /* the same, over the layer that is the parent */
        last = gimp_layer_new(image, word[1], N(6), N(7), N(3), 100, GIMP_LAYER_MODE_NORMAL);
        gimp_layer_set_offsets(last, N(4), N(5));
        gimp_floating_sel_attach(last, layer_named(word[2]));
        fill(last);
    } else if (IS("text")) { /* name */
        last = new_text(image, word[1]);
        gimp_image_insert_layer(image, last, NO_ITEM, 0);
    } else if (IS("group")) { /* name, parent */
        last = new_group(image);
        gimp_item_set_name(last, word[1]);
        gimp_image_insert_layer(image, last, layer_named(word[2]), 0);
    } else if (IS("mask")) { /* layer */
        handle mask = gimp_layer_create_mask(layer_named(word[1]), GIMP_ADD_MASK_WHITE);
        gimp_layer_add_mask(layer_named(word[1]), mask);
        fill(mask);
    } else if (IS("channel")) { /* name */
        last =
            new_channel(image, word[1], gimp_image_get_width(image), gimp_image_get_height(image));
        gimp_image_insert_channel(image, last, NO_ITEM, 0);
        fill(last);
    } else if (IS("select")) { /* x, y, width, height */
        gimp_image_select_ellipse(image, GIMP_CHANNEL_OP_REPLACE, N(1), N(2), N(3), N(4));
    } else if (IS("marks")) { /* x, y: two guides, a sample point and a path */
        gimp_image_add_vguide(image, N(1));
        gimp_image_add_hguide(image, N(2));
        gimp_image_add_sample_point(image, N(1), N(2));
        last = gimp_path_new(image, "path");
        gimp_image_insert_path(image, last, NO_ITEM, 0);
        gimp_path_stroke_new_from_points(last, GIMP_PATH_STROKE_TYPE_BEZIER, 6,
                                         (gdouble[]){1, 2, N(1), N(2), -5, 6}, FALSE);
    } else if (IS("profile")) {
        GimpColorProfile *profile = gimp_color_profile_new_rgb_adobe();
        gimp_image_set_color_profile(image, profile);
        g_object_unref(profile);
#if GIMP_MAJOR_VERSION >= 3
    } else if (IS("effect")) { /* operation */
        gimp_drawable_append_new_filter(last, word[1], NULL, GIMP_LAYER_MODE_REPLACE, 1, NULL);
#endif
    } else if (IS("visible")) { /* name */
        last = gimp_layer_new_from_visible(image, image, word[1]);
        gimp_image_insert_layer(image, last, NO_ITEM, 0);
    } else if (IS("link")) {
        set_linked(last, TRUE);
    } else if (IS("show")) {
        is_shown = exists(gimp_display_new(image));
        gimp_image_clean_all(image);
    } else if (IS("undo") || IS("redo")) {
        step_through_history(IS("redo"));
    } else if (IS("lock")) {
        gimp_item_set_lock_content(last, TRUE);
        gimp_item_set_lock_position(last, TRUE);
    } else {
        g_error("unknown command %s", word[0]);
    }
}

static void obey(char **word) {
    gint64 start = g_get_monotonic_time();
    if (IS("scale")) { /* width, height, filter, linear light */
        call(SCALE, GIMP_RUN_NONINTERACTIVE, top_layer(), N(1), N(2), word[3], N(4));
    } else if (IS("scale-layer")) { /* the same, and the layer */
        call(SCALE "-layer", GIMP_RUN_NONINTERACTIVE, layer_named(word[5]), N(1), N(2), word[3],
             N(4));
    } else if (IS("dialog")) { /* keys */
        g_autofree char *keys = g_strjoinv(" ", word + 1);
        press("^Scale.*pixfuse", keys);
        call(SCALE, GIMP_RUN_INTERACTIVE, top_layer(), 0, 0, "lanczos3", 0);
    } else if (IS("repeat")) {
        call(SCALE, GIMP_RUN_WITH_LAST_VALS, top_layer(), 0, 0, "lanczos3", 0);
    } else if (IS("gimp-scale")) { /* width, height, interpolation */
        gimp_context_set_interpolation(N(3));
        gimp_image_scale(image, N(1), N(2));
    } else if (IS("gimp-scale-layer")) { /* width, height, layer */
        gimp_layer_scale(layer_named(word[3]), N(1), N(2), TRUE);
    } else if (IS("state")) {
        describe_image(word[1]);
        return;
    } else {
        build(word);
        return;
    }
    fprintf(report, "seconds\t%f\n", (g_get_monotonic_time() - start) / 1e6);
}

static void run_script(void) {
    gegl_init(NULL, NULL);
    g_random_set_seed(1);
    g_autofree char *text = NULL;
    report = fopen("report", "w");
    if (!report || !g_file_get_contents("script", &text, NULL, NULL))
        g_error("cannot open the script or the report");
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", 0);
        obey(words);
    }
    fputs("end\n", report);
    fclose(report);
}

#if GIMP_MAJOR_VERSION >= 3

typedef GimpPlugIn Driver;
typedef GimpPlugInClass DriverClass;
G_DEFINE_TYPE(Driver, driver, GIMP_TYPE_PLUG_IN)

static GimpValueArray *run(GimpProcedure *called, G_GNUC_UNUSED GimpProcedureConfig *config,
                           G_GNUC_UNUSED gpointer data) {
    run_script();
    return gimp_procedure_new_return_values(called, GIMP_PDB_SUCCESS, NULL);
}

static GList *query(G_GNUC_UNUSED GimpPlugIn *plug_in) {
    return g_list_append(NULL, g_strdup("pixfuse-driver"));
}

static GimpProcedure *create(GimpPlugIn *plug_in, const gchar *name) {
    return gimp_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, run, NULL, NULL);
}

static void driver_class_init(DriverClass *class) {
    class->query_procedures = query;
    class->create_procedure = create;
    class->set_i18n = NULL;
}

static void driver_init(G_GNUC_UNUSED Driver *driver) {}

GIMP_MAIN(driver_get_type())

#else

static void query(void) {
    gimp_install_procedure("pixfuse-driver", "", "", "", "", "", NULL, NULL, GIMP_PLUGIN, 0, 0,
                           NULL, NULL);
}

static void run(G_GNUC_UNUSED const gchar *name, G_GNUC_UNUSED gint count,
                G_GNUC_UNUSED const GimpParam *arguments, gint *result_count, GimpParam **results) {
    static GimpParam success = {GIMP_PDB_STATUS, {.d_status = GIMP_PDB_SUCCESS}};
    run_script();
    *result_count = 1;
    *results = &success;
}

const GimpPlugInInfo PLUG_IN_INFO = {.query_proc = query, .run_proc = run};

MAIN()

#endif
