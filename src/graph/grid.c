#include "graph/grid.h"

#include "core/text.h"
#include "graph/node.h"

#include <math.h>
#include <string.h>

static const pf_grid_side lost = {.state = PF_SIDE_LOST};

static pf_grid_side along(int axis, int64_t extent, double scale, double offset) {
    return (pf_grid_side){extent > 1 ? PF_SIDE_ALONG : PF_SIDE_FIXED, extent > 1 ? axis : -1, scale,
                          .offset = offset};
}

/* A slanted side is the sum of a side along each of its axes. */
static pf_grid_side part_of(pf_grid_side side, bool cross) {
    return cross ? along(side.cross, 2, side.shear, 0)
                 : along(side.axis, 2, side.scale, side.offset);
}

static pf_grid_side sum_of(pf_grid_side a, pf_grid_side b) {
    if (a.state != PF_SIDE_ALONG || b.state != PF_SIDE_ALONG || a.axis == b.axis)
        return lost;
    const pf_grid_side *early = a.axis < b.axis ? &a : &b, *late = a.axis < b.axis ? &b : &a;
    return (pf_grid_side){PF_SIDE_SLANTED,     early->axis, early->scale,
                          a.offset + b.offset, late->axis,  late->scale};
}

/* Within what a few roundings leave. */
static bool is_near(double a, double b) {
    return fabs(a - b) <= 1e-12 * (1 + fabs(a));
}

/* One row that is broadcast over many is in their place. */
static pf_grid_side meet(pf_grid_side a, pf_grid_side b) {
    if (a.state == PF_SIDE_LOST || b.state == PF_SIDE_LOST)
        return lost;
    if (a.state == PF_SIDE_FREE || b.state == PF_SIDE_FREE)
        return a.state == PF_SIDE_FREE ? b : a;
    if (a.state != b.state && a.state != PF_SIDE_SLANTED && b.state != PF_SIDE_SLANTED)
        return b.state == PF_SIDE_ALONG ? b : a;
    const bool same = a.state == b.state && a.axis == b.axis && a.cross == b.cross &&
                      is_near(a.scale, b.scale) && is_near(a.offset, b.offset) &&
                      is_near(a.shear, b.shear);
    return same ? a : lost;
}

static pf_grid_side combine(const pf_array *node, int side) {
    pf_grid_side result = {0};
    for (size_t i = 0; i < PF_COUNT(node->operands) && node->operands[i]; i++) {
        pf_grid_side own = node->operands[i]->grid.sides[side];
        if (own.state == PF_SIDE_ALONG || own.state == PF_SIDE_SLANTED)
            own.axis += node->ndim - node->operands[i]->ndim;
        if (own.state == PF_SIDE_SLANTED)
            own.cross += node->ndim - node->operands[i]->ndim;
        result = meet(result, own);
    }
    return result;
}

/* A view forgets which of its axes of one element is which. Where an image's side is such an axis,
 * and the other side of the grid is not on it, a fixed side is taken to be. */
static pf_grid on_image_axes(const pf_array *image, int y, int x) {
    pf_grid grid = image->grid;
    for (int side = 0; side < 2; side++) {
        const pf_grid_side *other = &grid.sides[!side];
        const int usual = side == 0 ? y : x;
        const bool taken = other->state == PF_SIDE_ALONG && other->axis == usual;
        const int axis = taken ? y + x - usual : usual;
        if (grid.sides[side].state == PF_SIDE_FIXED && image->shape[axis] == 1) {
            grid.sides[side].state = PF_SIDE_ALONG;
            grid.sides[side].axis = axis;
        }
    }
    return grid;
}

static pf_grid_side resized(const pf_resampling *r, pf_grid_side own) {
    if (own.state != PF_SIDE_ALONG || (own.axis != r->axes.y && own.axis != r->axes.x))
        return own;
    const pf_axis *axis = own.axis == r->axes.y ? &r->vertical : &r->horizontal;
    return along(own.axis, axis->size, own.scale * (axis->stop - axis->start) / (double)axis->size,
                 own.offset + own.scale * axis->start);
}

static pf_grid_side warped(const pf_array *node, pf_grid_side own) {
    const pf_projection *warp = node->warp;
    const pf_image_axes axes = node->resampling.axes;
    if (own.state == PF_SIDE_FREE)
        return own;
    if (!pf_is_affine(warp) || (own.state != PF_SIDE_ALONG && own.state != PF_SIDE_SLANTED))
        return lost;
    double row[3] = {0};
    for (int i = 0; i < 1 + (own.state == PF_SIDE_SLANTED); i++) {
        const pf_grid_side part = part_of(own, i);
        if (part.axis != axes.x && part.axis != axes.y)
            return lost;
        /* The operand may be a level of the pyramid. */
        const double scale =
            part.scale * (double)node->operands[0]->shape[part.axis] /
            (double)(part.axis == axes.x ? warp->source_width : warp->source_height);
        for (int k = 0; k < 3; k++)
            row[k] += scale * warp->inverse[(part.axis == axes.x ? 0 : 3) + k];
    }
    const double offset = own.offset + row[2];
    if (row[0] == 0 || row[1] == 0) {
        const int axis = row[0] == 0 ? axes.y : axes.x;
        return along(axis, node->shape[axis], row[0] + row[1], offset);
    }
    return sum_of(along(axes.x, warp->width, row[0], offset),
                  along(axes.y, warp->height, row[1], 0));
}

static pf_grid_side resampled(const pf_array *node, int side) {
    const pf_resampling *r = &node->resampling;
    const pf_grid_side own = on_image_axes(node->operands[0], r->axes.y, r->axes.x).sides[side];
    if (node->warp)
        return warped(node, own);
    return own.state == PF_SIDE_SLANTED
               ? sum_of(resized(r, part_of(own, false)), resized(r, part_of(own, true)))
               : resized(r, own);
}

static pf_grid_side side_of(const pf_array *node, int side) {
    if (!node->operands[0])
        return (pf_grid_side){0};
    const pf_grid_side own = node->operands[0]->grid.sides[side];
    switch (node->kind) {
    case PF_NODE_CAST:
    case PF_NODE_OP:
    case PF_NODE_WHERE: return combine(node, side);
    case PF_NODE_WARP:
    case PF_NODE_RESAMPLE: return resampled(node, side);
    case PF_NODE_REDUCE:
        if (own.state == PF_SIDE_SLANTED &&
            (node->shape[own.axis] == 1 || node->shape[own.cross] == 1))
            return (pf_grid_side){0};
        if (own.state == PF_SIDE_ALONG ? node->shape[own.axis] == 1
                                       : own.state == PF_SIDE_LOST && pf_node_elements(node) == 1)
            return (pf_grid_side){0};
        return own;
    default: return own.state == PF_SIDE_FREE ? own : lost;
    }
}

pf_grid pf_grid_of(const pf_array *node) {
    return (pf_grid){{side_of(node, 0), side_of(node, 1)}};
}

static pf_grid_side viewed(pf_grid_side side, const pf_map *map) {
    /* Each new pixel is `step` wide, around the centre of the one that it copies. */
    const pf_term term = map->terms[side.axis];
    const double step = term.step ? (double)term.step : 1;
    return along((int)term.axis, term.step ? 2 : 1, side.scale * step,
                 side.offset + side.scale * ((double)term.offset + (1 - step) / 2));
}

pf_grid pf_grid_of_view(const pf_array *source, const pf_map *map) {
    pf_grid grid = source->grid;
    for (pf_grid_side *side = grid.sides; side < grid.sides + 2; side++) {
        if (side->state == PF_SIDE_ALONG)
            *side = viewed(*side, map);
        else if (side->state == PF_SIDE_SLANTED)
            *side = sum_of(viewed(part_of(*side, false), map), viewed(part_of(*side, true), map));
    }
    return grid;
}

pf_array *pf_mark_grid(pf_array *image, pf_error *error) {
    if (!image)
        return NULL;
    if (image->ndim != 2 && image->ndim != 3)
        return pf_refuse(error, "an image on a grid is (H, W) or (H, W, C), not of shape %s",
                         pf_shape_name(image->ndim, image->shape).text);
    pf_array *marked = pf_alias(image, image->valid, error);
    for (int side = 0; marked && side < 2; side++)
        marked->grid.sides[side] = along(side, image->shape[side], 1, 0);
    return marked;
}

bool pf_array_grid_map(const pf_array *result, double map[6]) {
    if (!result || !map || (result->ndim != 2 && result->ndim != 3))
        return false;
    const pf_grid grid = on_image_axes(result, 0, 1);
    double found[6] = {0};
    for (size_t i = 0; i < 2; i++) {
        const pf_grid_side side = grid.sides[!i];
        if ((side.state != PF_SIDE_ALONG && side.state != PF_SIDE_SLANTED) || side.axis > 1 ||
            side.cross > 1)
            return false;
        found[3 * i] = side.offset;
        found[3 * i + 1] = side.shear;
        found[3 * i + 2 - (size_t)side.axis] = side.scale;
    }
    if (found[1] * found[5] == found[2] * found[4])
        return false;
    memcpy(map, found, sizeof found);
    return true;
}
