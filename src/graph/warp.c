/* A warp is a resize with another node in the middle, so the two share their types, alpha, linear
 * light and no-data. Its mip levels are ordinary resizes. */
#include "graph/warp.h"

#include "core/text.h"
#include "graph/geometry.h"
#include "graph/mask.h"
#include "graph/resample.h"
#include "graph/resize.h"
#include "warp/options.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static pf_axis whole_side(int64_t source_size, int64_t size, pf_filter filter) {
    return (pf_axis){source_size, size, 0, (double)source_size, filter, .antialias = true};
}

/* Takes over the reference to `level`. */
static pf_array *next_level(pf_array *level, pf_image_axes axes, pf_dtype dtype, pf_error *error) {
    if (!level)
        return NULL;
    const int64_t height = level->shape[axes.y], width = level->shape[axes.x];
    const pf_resampling halving = {
        .axes = axes,
        .vertical = whole_side(height, pf_level_side(height, 1), PF_FILTER_AREA),
        .horizontal = whole_side(width, pf_level_side(width, 1), PF_FILTER_AREA)};
    return pf_resample(level, &halving, dtype, error);
}

pf_array *pf_warp_node(pf_array *image, const pf_resampling *resampling, pf_dtype dtype,
                       pf_error *error) {
    const pf_projection *warp = resampling->warp;
    pf_array pattern = pf_node_pattern(PF_NODE_WARP, image);
    for (int i = 0; i < warp->first_level; i++)
        image = next_level(image, resampling->axes, dtype, error);
    pf_array *last = pf_array_retain(image), *node = NULL;
    for (int i = warp->first_level; i < warp->last_level; i++)
        last = next_level(last, resampling->axes, dtype, error);
    pattern.dtype = dtype;
    pattern.shape[resampling->axes.y] = warp->height;
    pattern.shape[resampling->axes.x] = warp->width;
    pattern.operands[0] = image;
    pattern.operands[1] = last == image ? NULL : last;
    pattern.resampling = *resampling;
    pattern.resampling.warp = pattern.warp = last ? malloc(sizeof *warp) : NULL;
    if (pattern.warp) {
        *pattern.warp = *warp;
        node = pf_node_create(&pattern, error);
    } else if (last) {
        (void)pf_out_of_memory(error);
    }
    if (!node)
        free(pattern.warp);
    pf_array_release(last);
    pf_array_release(image);
    return node;
}

/* A warp whose options have been checked. */
typedef struct settled_warp {
    pf_resize_options shared; /* what it has in common with a resize */
    pf_image_axes axes;
    pf_projection projection;
    double matrix[9];
} settled_warp;

static pf_status read_background(const pf_array *image, const pf_warp_options *options,
                                 int64_t channels, pf_projection *warp, pf_error *error) {
    const int count = options->background_count;
    const bool adds_alpha = options->alpha != PF_ALPHA_NONE && count < channels;
    warp->background_count = 1;
    if (!options->background)
        return PF_OK;
    if (count < 1 || (count != 1 && count + adds_alpha != channels))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the background has %d numbers, and the image %" PRId64
                       " channel%s; give one number, or one for each",
                       count, channels, channels == 1 ? "" : "s");
    const bool varies = count > 1 || adds_alpha;
    if (varies && channels > PF_MAX_BACKGROUND)
        return pf_fail(error, PF_ERROR_LIMIT,
                       "a background that differs between channels takes up to %d, not %" PRId64,
                       PF_MAX_BACKGROUND, channels);
    const pf_dtype_info *type = &pf_dtypes[image->dtype];
    const int values = varies ? (int)channels : 1;
    for (int i = 0; i < values; i++) {
        const double value = adds_alpha && i == values - 1 ? pf_dtype_white(image->dtype)
                                                           : options->background[count > 1 ? i : 0];
        if (!type->is_float && !(value >= type->lowest && value <= type->highest))
            return pf_fail(error, PF_ERROR_ARGUMENT, "%s cannot hold the background %g", type->name,
                           value);
        warp->background[i] = pf_cast_value(value, image->dtype);
        if (warp->background[i] != warp->background[0])
            warp->background_count = values;
    }
    return PF_OK;
}

static pf_status settle(const pf_array *image, const pf_warp_options *given, settled_warp *settled,
                        pf_error *error) {
    pf_warp_options options;
    PF_TRY(pf_read_warp_options(&options, given, error));
    const pf_resize_options shared = {.struct_size = sizeof shared,
                                      .width = options.width,
                                      .height = options.height,
                                      .alpha = options.alpha,
                                      .layout = options.layout,
                                      .dtype = options.dtype,
                                      .linear_light = options.linear_light,
                                      .nodata = options.nodata,
                                      .out_nodata = options.out_nodata};
    PF_TRY(pf_read_resize_options(&settled->shared, &shared, error));
    pf_image_axes *axes = &settled->axes;
    PF_TRY(pf_layout_axes(options.layout, image->ndim, image->shape, axes, error));
    const pf_dtype dtype = options.dtype ? options.dtype : image->dtype;
    if (dtype != image->dtype && !pf_dtypes[dtype].is_float)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "a warp of %s gives that type or a float type, not %s",
                       pf_dtype_name(image->dtype), pf_dtype_name(dtype));
    const int64_t source[] = {image->shape[axes->x], image->shape[axes->y]};
    int64_t size[2];
    PF_TRY(pf_warp_geometry(&options, source, size, settled->matrix, error));
    pf_projection *warp = &settled->projection;
    *warp = (pf_projection){.source_width = source[0],
                            .source_height = source[1],
                            .width = size[0],
                            .height = size[1],
                            .sampler = options.sampler,
                            .border = options.border};
    PF_TRY(pf_projection_invert(warp, settled->matrix, error));
    PF_TRY(read_background(image, &options, axes->channel < 0 ? 1 : image->shape[axes->channel],
                           warp, error));
    const double first = warp->background[0];
    const bool names_nodata =
        warp->background_count == 1 && options.nodata &&
        pf_nodata_fits(*options.nodata, image->dtype) &&
        (isnan(first) || first == pf_cast_value(*options.nodata, image->dtype));
    const bool has_nodata = image->valid || options.out_nodata ||
                            (options.nodata && pf_nodata_fits(*options.nodata, image->dtype));
    warp->background_is_nodata = has_nodata && (!options.background || names_nodata);
    return PF_OK;
}

pf_status pf_warp_resolve(const pf_array *image, const pf_warp_options *options, int64_t size[2],
                          double matrix[9], pf_error *error) {
    if (!image)
        return pf_earlier_failure(error);
    settled_warp settled;
    PF_TRY(settle(image, options, &settled, error));
    if (size) {
        size[0] = settled.projection.width;
        size[1] = settled.projection.height;
    }
    const double divisor = pf_is_affine(&settled.projection) ? settled.matrix[8] : 1;
    for (int i = 0; matrix && i < 9; i++)
        matrix[i] = settled.matrix[i] / divisor + 0.0;
    return PF_OK;
}

/* For a map of whole pixels: the view that it is, unless it reaches outside the source. */
static bool find_view(const pf_array *image, const settled_warp *settled, pf_array *like,
                      pf_map *map) {
    const pf_projection *warp = &settled->projection;
    const int axes[] = {settled->axes.x, settled->axes.y};
    *like = pf_node_pattern(PF_NODE_VIEW, image);
    like->shape[axes[0]] = warp->width;
    like->shape[axes[1]] = warp->height;
    *map = pf_map_identity(like->ndim, like->shape);
    for (size_t i = 0; i < 2; i++) {
        const double *row = &warp->inverse[3 * i];
        const int along = axes[row[0] == 0];
        const int64_t extent = like->shape[along];
        const bool reversed = row[0] + row[1] < 0;
        const int64_t start = (int64_t)row[2] - (reversed ? extent : 0);
        if (start < 0 || start + extent > image->shape[axes[i]])
            return false;
        map->terms[axes[i]] = pf_term_along(along, extent, reversed);
        map->terms[axes[i]].offset += start;
    }
    return true;
}

/* Takes over the reference to `image`, and lets the background be no-data. Copies can carry the
 * no-data value itself; else the image needs a mask, even one that hides nothing. */
static pf_array *admit_nodata(pf_array *image, settled_warp *settled, pf_error *error) {
    pf_projection *warp = &settled->projection;
    const double *nodata = settled->shared.nodata;
    const bool fits = nodata && pf_nodata_fits(*nodata, image->dtype);
    if (fits && warp->sampler == PF_SAMPLER_POINT)
        warp->background[0] = pf_cast_value(*nodata, image->dtype);
    if (fits || image->valid)
        return image;
    return pf_with_mask(image, pf_binary(PF_OP_EQUAL, image, image, error), error);
}

pf_array *pf_warp(pf_array *image, const pf_warp_options *options, pf_error *error) {
    settled_warp settled;
    if (!image || settle(image, options, &settled, error) != PF_OK)
        return NULL;
    pf_projection *warp = &settled.projection;
    pf_array like;
    pf_map map;
    const bool is_view = pf_projection_simplify(warp) && find_view(image, &settled, &like, &map);
    const bool copies = warp->sampler == PF_SAMPLER_POINT;
    if (image->dtype == PF_BOOL && !pf_dtypes[settled.shared.dtype].is_float && !copies)
        return pf_refuse(error, "a bool image needs the sampler point, or a float dtype");
    image = is_view ? pf_view(image, like.ndim, like.shape, &map, error) : pf_array_retain(image);
    if (!is_view && warp->background_is_nodata)
        image = admit_nodata(image, &settled, error);
    if (!image)
        return NULL;
    const pf_filter filter = settled.shared.filter = copies ? PF_FILTER_NEAREST : PF_FILTER_LINEAR;
    const pf_resampling resampling = {.axes = settled.axes,
                                      .vertical = whole_side(warp->height, warp->height, filter),
                                      .horizontal = whole_side(warp->width, warp->width, filter),
                                      .warp = is_view ? NULL : warp};
    pf_array_advance(&image, pf_resize_settled(image, resampling, settled.shared, error));
    return image;
}
