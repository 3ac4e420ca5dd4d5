/* Keeps to the calls that GTK 2 and 3 share. */
#include "dialog.h"

#include <libgimp/gimpui.h>
#include <math.h>
#include <string.h>

#if GIMP_MAJOR_VERSION >= 3
#define PIXELS gimp_unit_pixel()
#define start_ui(name) gimp_ui_init(name)
#define new_column() gtk_box_new(GTK_ORIENTATION_VERTICAL, 6)
#define new_row() gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 6)
#define align_left(label) gtk_label_set_xalign(GTK_LABEL(label), 0)
#else
#define PIXELS GIMP_UNIT_PIXEL
#define start_ui(name) gimp_ui_init(name, FALSE)
#define new_column() gtk_vbox_new(FALSE, 6)
#define new_row() gtk_hbox_new(FALSE, 6)
#define align_left(label) gtk_misc_set_alignment(GTK_MISC(label), 0, 0.5F)
#endif

enum { RESPONSE_RESET = 1 };

static GtkWidget *pack(GtkWidget *box, GtkWidget *child) {
    gtk_box_pack_start(GTK_BOX(box), child, FALSE, FALSE, 0);
    return child;
}

static GtkWidget *add_section(GtkWidget *dialog, const char *title) {
    GtkWidget *frame = pack(gtk_dialog_get_content_area(GTK_DIALOG(dialog)), gimp_frame_new(title));
    GtkWidget *column = new_column();
    gtk_container_set_border_width(GTK_CONTAINER(frame), 12);
    gtk_container_add(GTK_CONTAINER(frame), column);
    return column;
}

static GtkComboBoxText *add_menu(GtkWidget *section, GtkSizeGroup *labels, const char *text) {
    GtkWidget *row = pack(section, new_row());
    GtkWidget *label = pack(row, gtk_label_new_with_mnemonic(text));
    GtkWidget *menu = gtk_combo_box_text_new();
    align_left(label);
    gtk_size_group_add_widget(labels, label);
    gtk_label_set_mnemonic_widget(GTK_LABEL(label), menu);
    gtk_box_pack_start(GTK_BOX(row), menu, TRUE, TRUE, 0);
    return GTK_COMBO_BOX_TEXT(menu);
}

static void add_choice(GtkComboBoxText *menu, int index, const char *name, const char *chosen) {
    gtk_combo_box_text_append_text(menu, name);
    if (index == 0 || strcmp(name, chosen) == 0)
        gtk_combo_box_set_active(GTK_COMBO_BOX(menu), index);
}

static void read_choice(GtkComboBoxText *menu, char *name, size_t size) {
    g_autofree char *text = gtk_combo_box_text_get_active_text(menu);
    g_strlcpy(name, text, size);
}

bool run_dialog(const char *title, handle image, settings *values) {
    start_ui("pixfuse-scale");
    GtkWidget *dialog =
        gimp_dialog_new(title, "pixfuse-scale", NULL, 0, NULL, NULL, "_Reset", RESPONSE_RESET,
                        "_Cancel", GTK_RESPONSE_CANCEL, "_Scale", GTK_RESPONSE_OK, NULL);
    gtk_dialog_set_default_response(GTK_DIALOG(dialog), GTK_RESPONSE_OK);
    gimp_window_set_transient(GTK_WINDOW(dialog));
    gtk_window_set_resizable(GTK_WINDOW(dialog), FALSE);

    gdouble x_resolution, y_resolution;
    gimp_image_get_resolution(image, &x_resolution, &y_resolution);
    GtkWidget *size = gimp_coordinates_new(
        PIXELS, "%a", TRUE, TRUE, 10, GIMP_SIZE_ENTRY_UPDATE_SIZE, TRUE, TRUE,
        "_Width:", values->width, x_resolution, 1, GIMP_MAX_IMAGE_SIZE, 0, values->width,
        "H_eight:", values->height, y_resolution, 1, GIMP_MAX_IMAGE_SIZE, 0, values->height);
    pack(add_section(dialog, "Size"), size);
    g_object_set(size, "column-spacing", 4, "row-spacing", 2, NULL);
    gimp_size_entry_set_activates_default(GIMP_SIZE_ENTRY(size), TRUE);

    GtkWidget *quality = add_section(dialog, "Quality");
    GtkSizeGroup *labels = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL);
    GtkComboBoxText *filter = add_menu(quality, labels, "_Filter:");
    for (int i = 0; pf_filter_name(i); i++)
        add_choice(filter, i, pf_filter_name(i), values->filter);
    GtkComboBoxText *device = add_menu(quality, labels, "_Device:");
    for (int i = 0; pf_backend_name(i); i++)
        add_choice(device, i, pf_backend_name(i), values->device);
    g_object_unref(labels);
    GtkToggleButton *linear = GTK_TOGGLE_BUTTON(
        pack(quality, gtk_check_button_new_with_mnemonic("Filter in _linear light")));
    gtk_toggle_button_set_active(linear, values->linear_light);

    gtk_widget_show_all(gtk_dialog_get_content_area(GTK_DIALOG(dialog)));
    gimp_size_entry_grab_focus(GIMP_SIZE_ENTRY(size));
    gint response;
    while ((response = gimp_dialog_run(GIMP_DIALOG(dialog))) == RESPONSE_RESET) {
        GimpChainButton *chain = GIMP_COORDINATES_CHAINBUTTON(size);
        gimp_chain_button_set_active(chain, FALSE);
        gimp_size_entry_set_unit(GIMP_SIZE_ENTRY(size), PIXELS);
        gimp_size_entry_set_refval(GIMP_SIZE_ENTRY(size), 0, values->width);
        gimp_size_entry_set_refval(GIMP_SIZE_ENTRY(size), 1, values->height);
        gimp_chain_button_set_active(chain, TRUE);
        gtk_combo_box_set_active(GTK_COMBO_BOX(filter), 0);
        gtk_combo_box_set_active(GTK_COMBO_BOX(device), 0);
        gtk_toggle_button_set_active(linear, FALSE);
    }
    /* A number that is still being typed counts once its field loses the focus. */
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(dialog));
    if (GTK_IS_SPIN_BUTTON(focus))
        gtk_spin_button_update(GTK_SPIN_BUTTON(focus));
    values->width = lround(gimp_size_entry_get_refval(GIMP_SIZE_ENTRY(size), 0));
    values->height = lround(gimp_size_entry_get_refval(GIMP_SIZE_ENTRY(size), 1));
    read_choice(filter, values->filter, sizeof values->filter);
    read_choice(device, values->device, sizeof values->device);
    values->linear_light = gtk_toggle_button_get_active(linear);
    gtk_widget_destroy(dialog);
    gdk_display_flush(gdk_display_get_default());
    return response == GTK_RESPONSE_OK;
}
