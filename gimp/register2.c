/* The procedures, as GIMP 2.10 registers and calls them. */
#include "scale.h"

static const GimpParamDef parameters[] = {
    {GIMP_PDB_INT32, "run-mode", "The run mode { RUN-INTERACTIVE (0), RUN-NONINTERACTIVE (1) }"},
    {GIMP_PDB_IMAGE, "image", "The image"},
    {GIMP_PDB_DRAWABLE, "drawable", "The layer; unused when the image is scaled"},
    {GIMP_PDB_INT32, "width", "The new width in pixels"},
    {GIMP_PDB_INT32, "height", "The new height in pixels"},
    {GIMP_PDB_STRING, "filter", FILTER_HELP},
    {GIMP_PDB_INT32, "linear-light", "Filter in linear light { FALSE (0), TRUE (1) }"},
};

static void query(void) {
    for (const procedure *next = procedures; next < procedures + PROCEDURE_COUNT; next++) {
        g_autofree char *label = g_strconcat(next->title, "...", NULL);
        gimp_install_procedure(next->name, next->blurb, next->blurb, "pixfuse", "MIT licence", "",
                               label, "*", GIMP_PLUGIN, G_N_ELEMENTS(parameters), 0, parameters,
                               NULL);
        gimp_plugin_menu_register(next->name, next->whole_image ? "<Image>/Image/Scale"
                                                                : "<Image>/Layer/Scale");
    }
}

static void run(const gchar *name, gint count, const GimpParam *arguments, gint *result_count,
                GimpParam **results) {
    static pf_error error = {.message = "give a width, a height, a filter and linear light"};
    static GimpParam result[] = {{.type = GIMP_PDB_STATUS},
                                 {.type = GIMP_PDB_STRING, .data.d_string = error.message}};
    GimpRunMode mode = arguments[0].data.d_int32;
    settings values = {.filter = "lanczos3", .device = "auto"};
    GimpPDBStatusType status = GIMP_PDB_SUCCESS;
    if (mode != GIMP_RUN_NONINTERACTIVE) {
        if (gimp_get_data_size(name) == sizeof values)
            gimp_get_data(name, &values);
    } else if (count == G_N_ELEMENTS(parameters) && arguments[5].data.d_string) {
        values.width = arguments[3].data.d_int32;
        values.height = arguments[4].data.d_int32;
        g_strlcpy(values.filter, arguments[5].data.d_string, sizeof values.filter);
        values.linear_light = arguments[6].data.d_int32 != 0;
    } else {
        status = GIMP_PDB_CALLING_ERROR;
    }
    if (status == GIMP_PDB_SUCCESS)
        status = run_procedure(find_procedure(name), mode, arguments[1].data.d_image,
                               arguments[2].data.d_drawable, &values, &error);
    if (status == GIMP_PDB_SUCCESS && mode != GIMP_RUN_NONINTERACTIVE)
        gimp_set_data(name, &values, sizeof values);
    result[0].data.d_status = status;
    *result_count = status == GIMP_PDB_SUCCESS || status == GIMP_PDB_CANCEL ? 1 : 2;
    *results = result;
}

const GimpPlugInInfo PLUG_IN_INFO = {.query_proc = query, .run_proc = run};

MAIN()
