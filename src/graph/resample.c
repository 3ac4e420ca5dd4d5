/* A masked image is resampled as two: its values with 0 for no-data, and its mask as 0 and 1, which
 * gives the share of each output's weight that is valid. */
#include "graph/resample.h"

#include "graph/mask.h"
#include "graph/warp.h"

/* A sum of weights that is exactly a half may be computed as a little less. */
#define LEAST_SHARE (0.5 - 1e-6)

/* So many channels and their masks fit one per-pixel program, and are resampled in one stage. */
enum { MOST_PAIRED = PF_MAX_BACKGROUND / 2 };

static pf_array *resampling_node(pf_array *image, const pf_resampling *resampling, pf_dtype dtype,
                                 pf_error *error) {
    if (!image)
        return NULL;
    if (resampling->warp)
        return pf_warp_node(image, resampling, dtype, error);
    pf_array pattern = pf_node_pattern(PF_NODE_RESAMPLE, image);
    pattern.dtype = dtype;
    pattern.shape[resampling->axes.y] = resampling->vertical.size;
    pattern.shape[resampling->axes.x] = resampling->horizontal.size;
    pattern.operands[0] = image;
    pattern.resampling = *resampling;
    pf_array_advance(&image, pf_node_create(&pattern, error));
    return image;
}

/* Gives a warp, whose copy goes in `changed`, the background of `count` channels of values followed
 * by `masks` of their mask. Either may be 0. */
static pf_resampling with_masks(pf_resampling resampling, int count, int masks,
                                pf_projection *changed) {
    const pf_projection *warp = resampling.warp;
    if (!warp)
        return resampling;
    *changed = *warp;
    changed->background_count = count + masks;
    for (int i = 0; i < count + masks; i++)
        changed->background[i] = warp->background_is_nodata ? 0
                                 : i < count                ? pf_background(warp, i)
                                                            : 1;
    resampling.warp = changed;
    return resampling;
}

/* The same for the values or the mask alone. */
static pf_array *resample_part(pf_array *part, bool is_mask, const pf_resampling *resampling,
                               pf_dtype dtype, pf_error *error) {
    const int count = resampling->warp && !is_mask ? resampling->warp->background_count : 0;
    pf_projection warp;
    const pf_resampling own = with_masks(*resampling, count, is_mask, &warp);
    return resampling_node(part, &own, dtype, error);
}

static pf_array *slice_on(pf_array *a, int axis, pf_index index, pf_error *error) {
    pf_index indices[PF_MAX_DIMS] = {0};
    indices[axis] = index;
    return pf_slice(a, indices, axis + 1, error);
}

/* Replaces both of `pair` by their resamplings, which are halves of one node's channels. */
static void resample_together(pf_array *pair[2], pf_resampling resampling, pf_error *error) {
    const bool grey = resampling.axes.channel < 0;
    const int axis = resampling.axes.channel = grey ? 2 : resampling.axes.channel;
    const int count = grey ? 1 : (int)pair[0]->shape[axis];
    pf_projection warp;
    resampling = with_masks(resampling, count, count, &warp);
    pf_array *channels[2 * MOST_PAIRED] = {0};
    for (int i = 0; i < 2 * count; i++) {
        const pf_index at = {.kind = PF_INDEX_AT, .start = i % count};
        channels[i] = grey ? pf_array_retain(pair[i]) : slice_on(pair[i / count], axis, at, error);
    }
    pf_array *both = resampling_node(pf_stack(channels, 2 * count, axis, error), &resampling,
                                     pair[0]->dtype, error);
    for (int i = 0; i < 2 * count; i++)
        pf_array_release(channels[i]);
    for (int64_t half = 0; half < 2; half++) {
        const pf_index range = {.kind = grey ? PF_INDEX_AT : PF_INDEX_RANGE,
                                .has_start = true,
                                .has_stop = true,
                                .start = half * count,
                                .stop = (half + 1) * count};
        pf_array_advance(&pair[half], slice_on(both, axis, range, error));
    }
    pf_array_release(both);
}

static pf_array *filter_masked(pf_array *image, const pf_resampling *resampling, pf_dtype dtype,
                               pf_error *error) {
    pf_array *pair[2] = {pf_cast(image, dtype, error), pf_cast(image->valid, dtype, error)};
    pf_array_advance(&pair[0], pf_fill_nodata(pair[0], 0, error));
    const int axis = resampling->axes.channel;
    if (pair[0] && pair[1] && (axis < 0 || image->shape[axis] <= MOST_PAIRED))
        resample_together(pair, *resampling, error);
    else
        for (int i = 0; i < 2; i++)
            pair[i] = resample_part(pair[i], i, resampling, dtype, error);
    pf_array_advance(&pair[0], pf_binary(PF_OP_DIVIDE, pair[0], pair[1], error));
    return pf_with_mask(pair[0], pf_with_constant(pair[1], PF_OP_GREATER, LEAST_SHARE, error),
                        error);
}

static pf_array *pick_masked(pf_array *image, const pf_resampling *resampling, pf_error *error) {
    pf_array *values =
        resample_part(pf_unmasked(image, error), false, resampling, image->dtype, error);
    pf_array *valid =
        resample_part(pf_array_retain(image->valid), true, resampling, PF_BOOL, error);
    return pf_with_mask(values, valid, error);
}

pf_array *pf_resample(pf_array *image, const pf_resampling *resampling, pf_dtype dtype,
                      pf_error *error) {
    if (!image || (!resampling->warp && (pf_axis_check(&resampling->vertical, error) != PF_OK ||
                                         pf_axis_check(&resampling->horizontal, error) != PF_OK))) {
        pf_array_release(image);
        return NULL;
    }
    if (!image->valid)
        return resampling_node(image, resampling, dtype, error);
    pf_array_advance(&image, resampling->vertical.filter == PF_FILTER_NEAREST
                                 ? pick_masked(image, resampling, error)
                                 : filter_masked(image, resampling, dtype, error));
    return image;
}
