/* Where a result's pixels lie on the image that it came from, so that a georeference can follow
 * them through arithmetic, slices, flips, transposes, resizes and affine warps. */
#ifndef PIXFUSE_GRID_H
#define PIXFUSE_GRID_H

#include "array.h"

/* The same (H, W) or (H, W, C) image, marked as lying on the grid. All the marked images in a graph
 * are taken to share one grid. See array.h for the rules of references and errors. */
PF_API pf_array *pf_mark_grid(pf_array *image, pf_error *error);

/* Gives the affine map from the pixels of an (H, W) or (H, W, C) result to those of the grid, in
 * coordinates in which pixel i covers [i, i + 1):
 *
 *     column = map[0] + map[1] * x + map[2] * y;  row = map[3] + map[4] * x + map[5] * y
 *
 * False if there is none: nothing was marked, a side was reduced or reshaped away, or the result
 * combines pixels from different places. What is the same along a side, such as a mean over it, has
 * no place on that side, and combines with anything. */
PF_API bool pf_array_grid_map(const pf_array *result, double map[6]);

#endif
