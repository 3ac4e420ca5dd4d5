/* From warp options to the output's size and a matrix. */
#ifndef PF_WARP_OPTIONS_H
#define PF_WARP_OPTIONS_H

#include <pixfuse/warp.h>

/* Reads a caller's options, and checks what is the warp's own and does not depend on the image. */
pf_status pf_read_warp_options(pf_warp_options *options, const pf_warp_options *given,
                               pf_error *error);

/* Sizes are a width and a height. The matrix has not been checked. */
pf_status pf_warp_geometry(const pf_warp_options *options, const int64_t source[2], int64_t size[2],
                           double matrix[9], pf_error *error);

#endif
