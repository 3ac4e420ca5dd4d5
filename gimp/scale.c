/* A plug-in cannot undo, so all the new pixels are computed before the image is touched. Items are
 * then resized in place, which keeps their identity and puts their old pixels on the undo stack. */
#include "scale.h"

#include <math.h>
#include <string.h>

#include "dialog.h"
#include "marks.h"
#include "spool.h"
#include "strips.h"

/* A tile is used once, and a small cache reuses its memory while that is still warm. */
#define TILE_CACHE_BYTES ((guint64)2 << 20)

#define ALIGNMENT 64
#define EDITED "the image was edited while it was being scaled"

const procedure procedures[PROCEDURE_COUNT] = {
    {"plug-in-pixfuse-scale", "Scale Image (pixfuse)",
     "Change the size of the image content, with a fast Lanczos or cubic filter", true},
    {"plug-in-pixfuse-scale-layer", "Scale Layer (pixfuse)",
     "Change the size of the layer content, with a fast Lanczos or cubic filter", false},
};

/* In the order in which they are changed. A group's mask follows the group's layers. */
typedef enum role { LAYER, MASK_OR_CHANNEL, GROUP_MASK, SELECTION, ROLE_COUNT } role;

typedef struct change {
    handle drawable;
    role role;
    const Babl *format;
    GeglRectangle from, to;
    size_t start; /* of the new pixels, in the spool */
} change;

typedef struct lock {
    handle item;
    gboolean content, position;
} lock;

typedef struct job {
    handle image, layer;    /* there is no layer if the whole image is scaled */
    GeglRectangle from, to; /* of the canvas, or of the one layer */
    GArray *changes, *locks;
    bool has_group_mask;
    double work, done, current; /* in pixels, for the progress bar */
} job;

static bool fail(pf_error *error, pf_status status, const char *message) {
    *error = (pf_error){.status = status};
    g_strlcpy(error->message, message, sizeof error->message);
    return false;
}

static double area(GeglRectangle bounds) {
    return (double)bounds.width * bounds.height;
}

/* Both edges are rounded, halves upwards as in GIMP, so layers that touch still do. None vanishes.
 * GIMP rounds again in each group, which shifts its layers against the others; this does not. */
static GeglRectangle scaled_bounds(const job *work, GeglRectangle old) {
    double x_factor = (double)work->to.width / work->from.width;
    double y_factor = (double)work->to.height / work->from.height;
    double x = old.x - work->from.x, y = old.y - work->from.y;
    double left = RINT(x * x_factor), top = RINT(y * y_factor);
    double limit = G_MAXINT / 4;
    return (GeglRectangle){
        work->to.x + CLAMP(left, -limit, limit),
        work->to.y + CLAMP(top, -limit, limit),
        CLAMP(RINT((x + old.width) * x_factor) - left, 1, limit),
        CLAMP(RINT((y + old.height) * y_factor) - top, 1, limit),
    };
}

static void add_change(job *work, handle drawable, role kind, GeglRectangle to) {
    const Babl *format = gimp_drawable_get_format(drawable);
    change added = {drawable, kind, format, bounds_of(drawable), to, 0};
    if (kind < GROUP_MASK && gegl_rectangle_equal(&added.from, &to))
        return;
    g_array_append_val(work->changes, added);
    work->work += area(added.from) + 2 * area(to);
    work->has_group_mask |= kind == GROUP_MASK;
}

static void note_lock(job *work, handle item) {
    lock held = {item, gimp_item_get_lock_content(item), gimp_item_get_lock_position(item)};
    if (held.content || held.position)
        g_array_append_val(work->locks, held);
}

/* Returns the layer's new bounds, which are empty for a group with no pixels. */
static GeglRectangle add_layer(job *work, handle layer) {
    GeglRectangle to = {0};
    gboolean is_group = gimp_item_is_group(layer);
    note_lock(work, layer);
    if (is_group) {
        g_autoptr(GArray) children = LIST(gimp_item_get_children, layer);
        for (guint i = 0; i < children->len; i++) {
            GeglRectangle child = add_layer(work, AT(children, i));
            gegl_rectangle_bounding_box(&to, &to, &child);
        }
    } else {
        to = scaled_bounds(work, bounds_of(layer));
        add_change(work, layer, LAYER, to);
    }
    handle mask = gimp_layer_get_mask(layer);
    if (exists(mask) && !is_group) {
        add_change(work, mask, MASK_OR_CHANNEL, to);
    } else if (exists(mask) && to.width) {
        /* Empty groups can make a group, and so its mask, larger than its layers. */
        GeglRectangle mask_to = scaled_bounds(work, bounds_of(mask));
        gegl_rectangle_bounding_box(&mask_to, &mask_to, &to);
        add_change(work, mask, GROUP_MASK, mask_to);
    }
    return to;
}

static void add_image(job *work) {
    g_autoptr(GArray) layers = LIST(gimp_image_get_layers, work->image);
    g_autoptr(GArray) channels = LIST(gimp_image_get_channels, work->image);
    g_autoptr(GArray) paths = LIST(gimp_image_get_paths, work->image);
    for (guint i = 0; i < layers->len; i++)
        add_layer(work, AT(layers, i));
    for (guint i = 0; i < channels->len; i++) {
        note_lock(work, AT(channels, i));
        add_change(work, AT(channels, i), MASK_OR_CHANNEL, work->to);
    }
    for (guint i = 0; i < paths->len; i++)
        note_lock(work, AT(paths, i));
}

/* The selection would clip what is written to a group's mask, so it is put aside for that too. */
static void add_selection(job *work) {
    bool whole_image = !exists(work->layer);
    if ((!whole_image && !work->has_group_mask) || gimp_selection_is_empty(work->image))
        return;
    handle selection = gimp_image_get_selection(work->image);
    add_change(work, selection, SELECTION, whole_image ? work->to : bounds_of(selection));
}

static GeglRectangle present_bounds(handle image, handle layer) {
    if (exists(layer))
        return bounds_of(layer);
    return (GeglRectangle){0, 0, gimp_image_get_width(image), gimp_image_get_height(image)};
}

static gint by_role(gconstpointer a, gconstpointer b) {
    return (gint)((const change *)a)->role - (gint)((const change *)b)->role;
}

static job survey(handle image, handle layer, int width, int height) {
    job work = {.image = image,
                .layer = layer,
                .from = present_bounds(image, layer),
                .to = {0, 0, width, height},
                .changes = g_array_new(FALSE, FALSE, sizeof(change)),
                .locks = g_array_new(FALSE, FALSE, sizeof(lock))};
    if (exists(layer)) {
        /* As in GIMP, half a pixel is dropped from the sum, towards zero. */
        work.to.x = work.from.x + (work.from.width - width) / 2.0;
        work.to.y = work.from.y + (work.from.height - height) / 2.0;
        add_layer(&work, layer);
    } else {
        add_image(&work);
    }
    add_selection(&work);
    g_array_sort(work.changes, by_role);
    return work;
}

static void clear_job(job *work) {
    g_array_unref(work->changes);
    g_array_unref(work->locks);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job, clear_job)

/* Gives each change its place. The spool has no memory if the new pixels are too many. */
static spool make_room(job *work, pf_error *error) {
    double bytes = 0;
    for (guint i = 0; i < work->changes->len; i++) {
        change *next = &g_array_index(work->changes, change, i);
        if (MAX(next->to.width, next->to.height) > GIMP_MAX_IMAGE_SIZE) {
            fail(error, PF_ERROR_LIMIT, "a layer would be larger than GIMP allows");
            return (spool){0};
        }
        next->start = bytes;
        bytes += area(next->to) * babl_format_get_bytes_per_pixel(next->format);
        bytes = ceil(bytes / ALIGNMENT) * ALIGNMENT;
    }
    return pf_memory_check(bytes, 0, error) == PF_OK ? spool_open(bytes, error) : (spool){0};
}

static void show_progress(void *context, double share) {
    const job *work = context;
    gimp_progress_update((work->done + share * work->current) / work->work);
}

static bool is_as_planned(GeglBuffer *buffer, const Babl *format, const GeglRectangle *bounds) {
    return buffer && gegl_buffer_get_format(buffer) == format &&
           gegl_buffer_get_width(buffer) == bounds->width &&
           gegl_buffer_get_height(buffer) == bounds->height;
}

static bool compute(job *work, char *pixels, strip_options chosen, pf_error *error) {
    for (guint i = 0; i < work->changes->len; i++) {
        const change *next = &g_array_index(work->changes, change, i);
        const GeglRectangle *from = &next->from, *to = &next->to;
        g_autoptr(GeglBuffer) old = gimp_drawable_get_buffer(next->drawable);
        if (!is_as_planned(old, next->format, from))
            return fail(error, PF_ERROR_IO, EDITED);
        strip_options options = chosen;
        if (from->width == to->width && from->height == to->height)
            options.filter = PF_FILTER_NEAREST;
        /* A channel holds coverage, though at 8 bits its format says that it is encoded. */
        options.linear_light &= next->role == LAYER;
        work->current = area(*from) + area(*to);
        if (resize_in_strips(old, to->width, to->height, pixels + next->start, &options, error))
            return false;
        work->done += work->current;
    }
    return true;
}

/* A resize gives a drawable new memory, which can be written directly. */
static bool put(const change *next, const char *pixels, const strip_options *options) {
    const GeglRectangle *from = &next->from, *to = &next->to;
    if (next->role == LAYER &&
        !gimp_layer_resize(next->drawable, to->width, to->height, from->x - to->x, from->y - to->y))
        return false;
    g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(next->drawable);
    if (!is_as_planned(buffer, next->format, to))
        return false;
    write_in_strips(pixels + next->start, *gegl_buffer_get_extent(buffer), buffer, options);
    return gimp_drawable_update(next->drawable, 0, 0, to->width, to->height);
}

/* A group's mask is never resized as such, so it goes through the shadow, which records an undo.
 * GIMP chooses its bounds, which can differ from the plan where the group has no pixels. */
static bool put_group_mask(const change *next, const char *pixels, const strip_options *options) {
    GeglRectangle now = bounds_of(next->drawable), place = next->to;
    place.x -= now.x;
    place.y -= now.y;
    g_autoptr(GeglBuffer) shadow = gimp_drawable_get_shadow_buffer(next->drawable);
    if (!is_as_planned(shadow, next->format, &now))
        return false;
    write_in_strips(pixels + next->start, place, shadow, options);
    return gimp_drawable_merge_shadow(next->drawable, TRUE) &&
           gimp_drawable_update(next->drawable, 0, 0, now.width, now.height);
}

static void set_locks(const job *work, gboolean locked) {
    for (guint i = 0; i < work->locks->len; i++) {
        const lock *held = &g_array_index(work->locks, lock, i);
        if (held->content)
            gimp_item_set_lock_content(held->item, locked);
        if (held->position)
            gimp_item_set_lock_position(held->item, locked);
    }
}

static bool apply(job *work, const char *pixels, const strip_options *options, pf_error *error) {
    gimp_image_undo_group_start(work->image);
    set_locks(work, FALSE);
    if (work->has_group_mask)
        gimp_selection_none(work->image);
    bool ok = exists(work->layer) ||
              resize_canvas_and_marks(work->image, work->to.width, work->to.height);
    for (guint i = 0; ok && i < work->changes->len; i++) {
        const change *next = &g_array_index(work->changes, change, i);
        work->current = area(next->to);
        ok = (next->role == GROUP_MASK ? put_group_mask : put)(next, pixels, options);
        work->done += work->current;
    }
    set_locks(work, TRUE);
    gimp_image_undo_group_end(work->image);
    return ok || fail(error, PF_ERROR_IO, "GIMP refused a change; Undo restores the image");
}

static bool same_changes(const job *a, const job *b) {
    bool same = a->changes->len == b->changes->len && gegl_rectangle_equal(&a->from, &b->from);
    for (guint i = 0; same && i < a->changes->len; i++) {
        const change *first = &g_array_index(a->changes, change, i);
        const change *second = &g_array_index(b->changes, change, i);
        same = first->drawable == second->drawable && first->format == second->format &&
               gegl_rectangle_equal(&first->from, &second->from) &&
               gegl_rectangle_equal(&first->to, &second->to);
    }
    return same;
}

static bool scale(job *work, strip_options options, pf_error *error) {
    options.progress = show_progress;
    options.context = work;
    g_auto(spool) pixels = make_room(work, error);
    if (!pixels.memory || !compute(work, pixels.memory, options, error))
        return false;
    /* GIMP lets the user go on working meanwhile. */
    g_auto(job) now = survey(work->image, work->layer, work->to.width, work->to.height);
    if (!same_changes(work, &now))
        return fail(error, PF_ERROR_IO, EDITED);
    g_array_unref(work->locks);
    work->locks = g_array_ref(now.locks);
    return apply(work, pixels.memory, &options, error);
}

static bool is_locked(handle layer) {
    for (; exists(layer); layer = gimp_item_get_parent(layer))
        if (gimp_item_get_lock_content(layer) || gimp_item_get_lock_position(layer))
            return true;
    return false;
}

static bool is_in_image(handle layer, handle image) {
    for (handle parent; exists(parent = gimp_item_get_parent(layer));)
        layer = parent;
    g_autoptr(GArray) layers = LIST(gimp_image_get_layers, image);
    for (guint i = 0; i < layers->len; i++)
        if (AT(layers, i) == layer)
            return true;
    return false;
}

static bool find_layer(handle image, handle *drawable, pf_error *error) {
    if (exists(*drawable) && gimp_item_is_layer_mask(*drawable))
        *drawable = gimp_layer_from_mask(*drawable);
    if (!exists(*drawable) || !gimp_item_is_layer(*drawable))
        return fail(error, PF_ERROR_ARGUMENT, "choose one layer to scale");
    if (!is_in_image(*drawable, image))
        return fail(error, PF_ERROR_ARGUMENT, "the layer is not in the image");
    return !is_locked(*drawable) || fail(error, PF_ERROR_ARGUMENT, "the layer is locked");
}

static bool read_settings(const settings *values, strip_options *options, pf_error *error) {
    if (MIN(values->width, values->height) < 1 ||
        MAX(values->width, values->height) > GIMP_MAX_IMAGE_SIZE)
        return fail(error, PF_ERROR_ARGUMENT,
                    "the width and height must be from 1 to " G_STRINGIFY(GIMP_MAX_IMAGE_SIZE));
    *options = (strip_options){.linear_light = values->linear_light};
    return pf_filter_parse(values->filter, &options->filter, error) == PF_OK &&
           pf_device_parse(values->device, &options->device, error) == PF_OK;
}

/* Loading GEGL's operations and searching for babl's best conversions take longer than most
 * scalings, and pixels that keep their format need neither. This runs before main(), since libgimp
 * may start both itself. */
__attribute__((constructor)) static void start_quickly(void) {
    g_setenv("GEGL_PATH", "", TRUE);
    g_setenv("BABL_INHIBIT_CACHE", "1", TRUE);
    g_setenv("BABL_PATH_LENGTH", "1", TRUE);
}

const procedure *find_procedure(const char *name) {
    return &procedures[strcmp(name, procedures[0].name) != 0];
}

GimpPDBStatusType run_procedure(const procedure *which, GimpRunMode mode, handle image,
                                handle drawable, settings *values, pf_error *error) {
    gegl_init(NULL, NULL);
    g_object_set(gegl_config(), "tile-cache-size", TILE_CACHE_BYTES, NULL);
    handle layer = which->whole_image ? NO_ITEM : drawable;
    if (!exists(image)) {
        fail(error, PF_ERROR_ARGUMENT, "choose an image to scale");
        return GIMP_PDB_CALLING_ERROR;
    }
    if (!which->whole_image && !find_layer(image, &layer, error))
        return GIMP_PDB_CALLING_ERROR;
    if (mode == GIMP_RUN_INTERACTIVE || (mode == GIMP_RUN_WITH_LAST_VALS && !values->width)) {
        GeglRectangle shown = present_bounds(image, layer);
        values->width = shown.width;
        values->height = shown.height;
        /* The user may close the image, or delete the layer, while the dialog is open. */
        if (!run_dialog(which->title, image, values) || !gimp_image_is_valid(image) ||
            (exists(layer) && !gimp_item_is_valid(layer)))
            return GIMP_PDB_CANCEL;
    }
    strip_options options;
    if (!read_settings(values, &options, error))
        return GIMP_PDB_CALLING_ERROR;
    g_auto(job) work = survey(image, layer, values->width, values->height);
    if (gegl_rectangle_equal(&work.from, &work.to))
        return GIMP_PDB_SUCCESS;

    gimp_progress_init("Scaling");
    bool ok = scale(&work, options, error);
    gimp_progress_end();
    if (mode != GIMP_RUN_NONINTERACTIVE)
        gimp_displays_flush();
    return ok ? GIMP_PDB_SUCCESS : GIMP_PDB_EXECUTION_ERROR;
}
