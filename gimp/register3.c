/* The procedures, as GIMP 3 registers and calls them. */
#include "scale.h"

typedef GimpPlugIn PixfuseScale;
typedef GimpPlugInClass PixfuseScaleClass;
G_DEFINE_TYPE(PixfuseScale, pixfuse_scale, GIMP_TYPE_PLUG_IN)

static GimpValueArray *run(GimpProcedure *called, GimpRunMode mode, GimpImage *image,
                           GimpDrawable **drawables, GimpProcedureConfig *config, gpointer which) {
    settings values = {0};
    g_autofree char *filter = NULL;
    g_autofree char *device = NULL;
    g_object_get(config, "width", &values.width, "height", &values.height, "filter", &filter,
                 "linear-light", &values.linear_light, "device", &device, NULL);
    g_strlcpy(values.filter, filter ? filter : "", sizeof values.filter);
    g_strlcpy(values.device, device ? device : "auto", sizeof values.device);
    handle drawable = drawables && drawables[0] && !drawables[1] ? drawables[0] : NULL;

    pf_error error;
    GError *failure = NULL;
    GimpPDBStatusType status = run_procedure(which, mode, image, drawable, &values, &error);
    if (status == GIMP_PDB_SUCCESS)
        g_object_set(config, "width", values.width, "height", values.height, "filter",
                     values.filter, "linear-light", values.linear_light, "device", values.device,
                     NULL);
    else if (status != GIMP_PDB_CANCEL)
        failure = g_error_new_literal(GIMP_PLUG_IN_ERROR, 0, error.message);
    return gimp_procedure_new_return_values(called, status, failure);
}

static GList *query_procedures(GimpPlugIn *plug_in) {
    (void)plug_in;
    GList *names = NULL;
    for (int i = 0; i < PROCEDURE_COUNT; i++)
        names = g_list_append(names, g_strdup(procedures[i].name));
    return names;
}

static GimpProcedure *create_procedure(GimpPlugIn *plug_in, const gchar *name) {
    const procedure *which = find_procedure(name);
    GimpProcedure *made = gimp_image_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, run,
                                                   (gpointer)which, NULL);
    g_autofree char *label = g_strconcat(which->title, "...", NULL);
    gimp_procedure_set_image_types(made, "*");
    gimp_procedure_set_sensitivity_mask(
        made, GIMP_PROCEDURE_SENSITIVE_DRAWABLE |
                  (which->whole_image
                       ? GIMP_PROCEDURE_SENSITIVE_DRAWABLES | GIMP_PROCEDURE_SENSITIVE_NO_DRAWABLES
                       : 0));
    gimp_procedure_set_menu_label(made, label);
    /* Beside GIMP's own entry. */
    gimp_procedure_add_menu_path(made, which->whole_image ? "<Image>/Image/[Scale]"
                                                          : "<Image>/Layer/[Crop]");
    gimp_procedure_set_documentation(made, which->blurb, NULL, NULL);
    gimp_procedure_set_attribution(made, "pixfuse", "MIT licence", "");
    gimp_procedure_add_int_argument(made, "width", "Width", "The new width in pixels", 0,
                                    GIMP_MAX_IMAGE_SIZE, 0, G_PARAM_READWRITE);
    gimp_procedure_add_int_argument(made, "height", "Height", "The new height in pixels", 0,
                                    GIMP_MAX_IMAGE_SIZE, 0, G_PARAM_READWRITE);
    gimp_procedure_add_string_argument(made, "filter", "Filter", FILTER_HELP, "lanczos3",
                                       G_PARAM_READWRITE);
    gimp_procedure_add_boolean_argument(made, "linear-light", "Linear light",
                                        "Filter in linear light", FALSE, G_PARAM_READWRITE);
    gimp_procedure_add_string_aux_argument(made, "device", "Device", "The dialog's device", "auto",
                                           G_PARAM_READWRITE);
    return made;
}

static void pixfuse_scale_class_init(PixfuseScaleClass *class) {
    class->query_procedures = query_procedures;
    class->create_procedure = create_procedure;
    class->set_i18n = NULL;
}

static void pixfuse_scale_init(PixfuseScale *plug_in) {
    (void)plug_in;
}

GIMP_MAIN(pixfuse_scale_get_type())
