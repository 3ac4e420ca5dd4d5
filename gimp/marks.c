#include "marks.h"

/* A sample point, or a guide, whose other coordinate is then negative. */
typedef struct mark {
    gint x, y;
} mark;

/* Removes them, since a smaller canvas would drop some and keep others. */
static GArray *take_marks(handle image) {
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(mark));
    for (gint guide; (guide = gimp_image_find_next_guide(image, 0)) > 0;) {
        gint at = gimp_image_get_guide_position(image, guide);
        gboolean across =
            gimp_image_get_guide_orientation(image, guide) == GIMP_ORIENTATION_HORIZONTAL;
        mark taken = {across ? -1 : MAX(at, 0), across ? MAX(at, 0) : -1};
        if (!gimp_image_delete_guide(image, guide))
            break;
        g_array_append_val(marks, taken);
    }
    for (gint point; (point = gimp_image_find_next_sample_point(image, 0)) > 0;) {
        mark taken;
        taken.x = gimp_image_get_sample_point_position(image, point, &taken.y);
        if (!gimp_image_delete_sample_point(image, point))
            break;
        g_array_append_val(marks, taken);
    }
    return marks;
}

/* Whole paths are transformed, since scaling a stroke puts its whole path on the undo stack. */
static gboolean scale_paths(handle image, double x_factor, double y_factor) {
    gboolean ok = TRUE;
    g_autoptr(GArray) paths = LIST(gimp_image_get_paths, image);
    gimp_context_push();
    gimp_context_set_transform_direction(GIMP_TRANSFORM_FORWARD);
    for (guint i = 0; ok && i < paths->len; i++) {
        handle path = AT(paths, i);
        gboolean was_linked = set_linked(path, FALSE);
        ok = exists(gimp_item_transform_matrix(path, x_factor, 0, 0, 0, y_factor, 0, 0, 0, 1));
        set_linked(path, was_linked);
    }
    gimp_context_pop();
    return ok;
}

gboolean resize_canvas_and_marks(handle image, int width, int height) {
    gint64 old_width = gimp_image_get_width(image), old_height = gimp_image_get_height(image);
    g_autoptr(GArray) marks = take_marks(image);
    gboolean ok = gimp_image_resize(image, width, height, 0, 0);
    for (guint i = 0; i < marks->len; i++) {
        mark old = g_array_index(marks, mark, i);
        gint x = MIN(old.x, old_width) * width / old_width;
        gint y = MIN(old.y, old_height) * height / old_height;
        if (old.x < 0)
            gimp_image_add_hguide(image, y);
        else if (old.y < 0)
            gimp_image_add_vguide(image, x);
        else
            gimp_image_add_sample_point(image, x, y);
    }
    return ok && scale_paths(image, (double)width / old_width, (double)height / old_height);
}
