/* The plug-in's two procedures, for any version of GIMP. */
#ifndef PIXFUSE_GIMP_SCALE_H
#define PIXFUSE_GIMP_SCALE_H

#include <pixfuse/pixfuse.h>

#include "versions.h"

typedef struct procedure {
    const char *name, *title, *blurb;
    bool whole_image;
} procedure;

enum { PROCEDURE_COUNT = 2 };
extern const procedure procedures[PROCEDURE_COUNT];

#define FILTER_HELP "lanczos3, lanczos2, cubic, mitchell, bspline, linear, area or nearest"

/* Plain data, so that GIMP can remember it. */
typedef struct settings {
    int width, height;
    char filter[32], device[32];
    gboolean linear_light;
} settings;

const procedure *find_procedure(const char *name);

/* Scales the image, or the layer that `drawable` is or masks. An interactive run first lets the
 * user change `values`. `error` is filled unless the result is success or a cancellation. */
GimpPDBStatusType run_procedure(const procedure *which, GimpRunMode mode, handle image,
                                handle drawable, settings *values, pf_error *error);

#endif
