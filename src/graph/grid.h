/* The place of each node on the grid of a marked image. */
#ifndef PF_GRAPH_GRID_H
#define PF_GRAPH_GRID_H

#include <pixfuse/grid.h>

#include "core/shape.h"

typedef enum pf_side_state {
    PF_SIDE_FREE = 0, /* nothing ties the node to a place along this side of the grid */
    PF_SIDE_ALONG,    /* one of its axes runs along it */
    PF_SIDE_FIXED,    /* all of it lies in one pixel of it, as if along an axis of one element */
    PF_SIDE_SLANTED,  /* two of its axes do, after a warp */
    PF_SIDE_LOST,
} pf_side_state;

/* Position p on `axis` is offset + scale * p on the grid, where pixel i covers [i, i + 1). On
 * a slanted side, position q on the later axis `cross` adds shear * q. */
typedef struct pf_grid_side {
    pf_side_state state;
    int axis;
    double scale, offset;
    int cross;
    double shear;
} pf_grid_side;

typedef struct pf_grid {
    pf_grid_side sides[2]; /* rows, then columns */
} pf_grid;

/* For a node of any kind but a view, from its operands. */
pf_grid pf_grid_of(const pf_array *node);

pf_grid pf_grid_of_view(const pf_array *source, const pf_map *map);

#endif
