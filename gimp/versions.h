/* One spelling, GIMP 3's, for the calls that differ in GIMP 2.10. */
#ifndef PIXFUSE_GIMP_VERSIONS_H
#define PIXFUSE_GIMP_VERSIONS_H

#include <libgimp/gimp.h>

/* A handle is an image or any item in one. A list is a GArray of them, which the caller unrefs. */
#if GIMP_MAJOR_VERSION >= 3

typedef void *handle;
#define NO_ITEM NULL

static inline GArray *list_of(void *terminated) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(handle));
    for (handle *item = terminated; item && *item; item++)
        g_array_append_val(list, *item);
    g_free(terminated);
    return list;
}
#define LIST(getter, owner) list_of(getter(owner))

static inline gboolean set_linked(G_GNUC_UNUSED handle item, G_GNUC_UNUSED gboolean linked) {
    return FALSE;
}

#else

typedef gint32 handle;
#define NO_ITEM (-1)

static inline GArray *list_of(gint *(*getter)(gint32, gint *), handle owner) {
    gint count = 0;
    gint *ids = getter(owner, &count);
    GArray *list = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(handle)), ids, count);
    g_free(ids);
    return list;
}
#define LIST(getter, owner) list_of(getter, owner)

/* Only here does a transform spread to linked items. Returns whether the item was linked. */
static inline gboolean set_linked(handle item, gboolean linked) {
    gboolean was = gimp_item_get_linked(item);
    if (was != linked)
        gimp_item_set_linked(item, linked);
    return was;
}

#define gimp_drawable_get_height gimp_drawable_height
#define gimp_drawable_get_offsets gimp_drawable_offsets
#define gimp_drawable_get_width gimp_drawable_width
#define gimp_image_get_height gimp_image_height
#define gimp_image_get_paths gimp_image_get_vectors
#define gimp_image_get_width gimp_image_width

#endif

#define AT(list, i) g_array_index(list, handle, i)

static inline gboolean exists(handle item) {
    return (gintptr)item > 0;
}

static inline GeglRectangle bounds_of(handle drawable) {
    GeglRectangle bounds = {0, 0, gimp_drawable_get_width(drawable),
                            gimp_drawable_get_height(drawable)};
    gimp_drawable_get_offsets(drawable, &bounds.x, &bounds.y);
    return bounds;
}

#endif
