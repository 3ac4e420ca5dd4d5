/* From resize options to the output's size and the source's box. */
#ifndef PF_GRAPH_GEOMETRY_H
#define PF_GRAPH_GEOMETRY_H

#include "graph/node.h"

/* Reads a caller's options, and checks what does not depend on the image. */
pf_status pf_read_resize_options(pf_resize_options *options, const pf_resize_options *given,
                                 pf_error *error);

static inline bool pf_resize_has_size(const pf_resize_options *options) {
    return options->width || options->height || options->scale != 0 || options->shorter ||
           options->crop_width;
}

/* The axes of an array in `layout`. */
pf_status pf_layout_axes(pf_layout layout, int ndim, const int64_t *shape, pf_image_axes *axes,
                         pf_error *error);

pf_status pf_resolve_geometry(const pf_array *image, const pf_resize_options *options,
                              pf_resampling *resampling, pf_error *error);

#endif
