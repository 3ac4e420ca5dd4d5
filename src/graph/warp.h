/* The warping node. */
#ifndef PF_GRAPH_WARP_H
#define PF_GRAPH_WARP_H

#include "graph/node.h"

/* What pf_resample() makes of an unmasked image if the resampling has a warp. Its first operand is
 * the first level in use. Its second, unless there is just that level, is the last, from which
 * first operands lead back through the others. */
pf_array *pf_warp_node(pf_array *image, const pf_resampling *resampling, pf_dtype dtype,
                       pf_error *error);

#endif
