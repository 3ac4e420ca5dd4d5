#include "graph/geometry.h"

#include "core/text.h"
#include "resample/filters.h"

#include <inttypes.h>
#include <string.h>

static const struct {
    const char *shape;
    int ndim;
    pf_image_axes axes;
} layouts[] = {
    [PF_LAYOUT_HWC] = {"(H, W) or (H, W, C)", 3, {-1, 0, 1, 2}},
    [PF_LAYOUT_CHW] = {"(H, W) or (C, H, W)", 3, {-1, 1, 2, 0}},
    [PF_LAYOUT_NHWC] = {"(N, H, W, C)", 4, {0, 1, 2, 3}},
    [PF_LAYOUT_NCHW] = {"(N, C, H, W)", 4, {0, 2, 3, 1}},
};

static pf_status check_choice(const char *name, int value, int last, pf_error *error) {
    if (value < 0 || value > last)
        return pf_fail(error, PF_ERROR_ARGUMENT, "unknown %s %d", name, value);
    return PF_OK;
}

pf_status pf_read_resize_options(pf_resize_options *options, const pf_resize_options *given,
                                 pf_error *error) {
    const size_t first_size = offsetof(pf_resize_options, linear_light) + sizeof(bool);
    PF_TRY(pf_read_options(options, sizeof *options, first_size, given, error));
    PF_TRY(check_choice("filter", (int)options->filter, PF_FILTER_COUNT - 1, error));
    PF_TRY(check_choice("fit", (int)options->fit, PF_FIT_COVER, error));
    PF_TRY(check_choice("alpha", (int)options->alpha, PF_ALPHA_PREMULTIPLIED, error));
    PF_TRY(check_choice("layout", (int)options->layout, PF_LAYOUT_NCHW, error));
    PF_TRY(check_choice("match", (int)options->match, PF_MATCH_PILLOW, error));
    PF_TRY(check_choice("dtype", (int)options->dtype, PF_DTYPE_COUNT - 1, error));
    if (options->width < 0 || options->height < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the %s is %" PRId64 "; it must be at least 1",
                       options->width < 0 ? "width" : "height",
                       options->width < 0 ? options->width : options->height);
    if (!isfinite(options->scale) || options->scale < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT, "the scale is %g; it must be a positive number",
                       options->scale);
    if (options->scale > 0 && (options->width || options->height))
        return pf_fail(error, PF_ERROR_ARGUMENT, "give a scale, or a width and height, not both");
    if (options->shorter < 0)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the shorter side is %" PRId64 "; it must be at least 1", options->shorter);
    if (options->shorter && (options->width || options->height || options->scale > 0))
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "give the shorter side, or a width, height or scale, not both");
    if ((options->crop_width || options->crop_height) &&
        pf_min(options->crop_width, options->crop_height) < 1)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the crop is %" PRId64 "x%" PRId64 "; both sides must be at least 1",
                       options->crop_width, options->crop_height);
    if (pf_max(options->crop_width, options->crop_height) > PF_MAX_SIDE)
        return pf_fail(error, PF_ERROR_LIMIT,
                       "the crop has a side of %" PRId64 " pixels; the limit is %" PRId64,
                       pf_max(options->crop_width, options->crop_height), PF_MAX_SIDE);
    return PF_OK;
}

pf_status pf_layout_axes(pf_layout layout, int ndim, const int64_t *shape, pf_image_axes *axes,
                         pf_error *error) {
    PF_TRY(check_choice("layout", (int)layout, PF_LAYOUT_NCHW, error));
    const bool grey = ndim == 2 && layouts[layout].ndim == 3;
    if (!grey && ndim != layouts[layout].ndim)
        return pf_fail(error, PF_ERROR_ARGUMENT, "an image in this layout is %s, not of shape %s",
                       layouts[layout].shape, pf_shape_name(ndim, shape).text);
    *axes = grey ? (pf_image_axes){-1, 0, 1, -1} : layouts[layout].axes;
    return PF_OK;
}

static double span(const pf_axis *axis) {
    return axis->stop - axis->start;
}

static pf_status set_box(const double box[4], pf_axis *x, pf_axis *y, pf_error *error) {
    const bool whole = box[0] == 0 && box[1] == 0 && box[2] == 0 && box[3] == 0;
    x->start = box[0];
    y->start = box[1];
    x->stop = whole ? (double)x->source_size : box[2];
    y->stop = whole ? (double)y->source_size : box[3];
    /* Written so that a NaN fails. */
    if (x->start >= 0 && y->start >= 0 && span(x) > 0 && span(y) > 0 &&
        x->stop <= (double)x->source_size && y->stop <= (double)y->source_size)
        return PF_OK;
    return pf_fail(error, PF_ERROR_ARGUMENT,
                   "the box %.15g,%.15g,%.15g,%.15g is empty, or not within the %" PRId64
                   "x%" PRId64 " image",
                   box[0], box[1], box[2], box[3], x->source_size, y->source_size);
}

/* Keeps the middle `length` of the axis's span. */
static void crop_to_middle(pf_axis *axis, double length, bool whole_pixels) {
    const double margin = (span(axis) - length) / 2;
    if (margin <= 0)
        return;
    axis->start += whole_pixels ? floor(margin) : margin;
    axis->stop = fmin(axis->stop, axis->start + length);
}

static double nearest_side(double side) {
    return fmax(floor(side + 0.5), 1);
}

/* Sets size[] to the output's width and height, which may be past the limit. Cover crops the box.
 */
static void fit(const pf_resize_options *options, pf_axis *x, pf_axis *y, double size[2]) {
    const double width = (double)options->width, height = (double)options->height;
    const double spans[2] = {span(x), span(y)};
    const bool both = width > 0 && height > 0;
    if (width == 0 && height == 0 && options->scale == 0) {
        const double shorter = (double)options->shorter, least = fmin(spans[0], spans[1]);
        const bool kept = shorter == 0 || (options->no_enlarge && shorter > least);
        for (int i = 0; i < 2; i++)
            size[i] =
                kept ? nearest_side(spans[i]) : fmax(floor(shorter * spans[i] / least), shorter);
        return;
    }
    if (both && options->fit == PF_FIT_STRETCH) {
        size[0] = options->no_enlarge ? fmin(width, nearest_side(spans[0])) : width;
        size[1] = options->no_enlarge ? fmin(height, nearest_side(spans[1])) : height;
        return;
    }
    /* The scale is a fraction, so that a side of exactly n + 1/2 is computed as that. */
    const bool cover = both && options->fit == PF_FIT_COVER;
    const bool by_width = both ? (width * spans[1] <= height * spans[0]) != cover : width > 0;
    double over = by_width ? width : height, under = spans[!by_width];
    if (options->scale > 0) {
        over = options->scale;
        under = 1;
    }
    const bool limited = options->no_enlarge && over > under;
    if (cover) {
        const double kept[2] = {width * under / over, height * under / over};
        size[0] = limited ? nearest_side(kept[0]) : width;
        size[1] = limited ? nearest_side(kept[1]) : height;
        crop_to_middle(by_width ? y : x, limited ? size[by_width] : kept[by_width], limited);
        return;
    }
    for (int i = 0; i < 2; i++)
        size[i] = nearest_side(limited ? spans[i] : spans[i] * over / under);
}

pf_status pf_resolve_geometry(const pf_array *image, const pf_resize_options *options,
                              pf_resampling *resampling, pf_error *error) {
    if (!pf_resize_has_size(options))
        return pf_fail(error, PF_ERROR_ARGUMENT, "a resize needs a width, a height or a scale");
    *resampling = (pf_resampling){0};
    PF_TRY(pf_layout_axes(options->layout, image->ndim, image->shape, &resampling->axes, error));
    pf_axis *x = &resampling->horizontal, *y = &resampling->vertical;
    *x = *y = (pf_axis){
        .filter = options->filter, .match = options->match, .antialias = !options->no_antialias};
    x->source_size = image->shape[resampling->axes.x];
    y->source_size = image->shape[resampling->axes.y];
    PF_TRY(set_box(options->box, x, y, error));

    double size[2];
    fit(options, x, y, size);
    const double longest =
        fmax(fmax(size[0], size[1]), (double)pf_max(x->source_size, y->source_size));
    if (longest > (double)PF_MAX_SIDE)
        return pf_fail(error, PF_ERROR_LIMIT,
                       "this resize has a side of %.15g pixels; the limit is %" PRId64, longest,
                       PF_MAX_SIDE);
    x->size = (int64_t)size[0];
    y->size = (int64_t)size[1];
    return PF_OK;
}

pf_status pf_resize_resolve(const pf_array *image, const pf_resize_options *options,
                            pf_resize_options *resolved, pf_error *error) {
    pf_resize_options own;
    pf_resampling resampling;
    if (!image || !resolved || resolved->struct_size < sizeof resolved->struct_size)
        return pf_fail(error, PF_ERROR_ARGUMENT,
                       "the image or the result is NULL, or the result has no struct_size");
    PF_TRY(pf_read_resize_options(&own, options, error));
    PF_TRY(pf_resolve_geometry(image, &own, &resampling, error));
    const pf_axis *x = &resampling.horizontal, *y = &resampling.vertical;
    own.struct_size = pf_min(resolved->struct_size, sizeof own);
    own.width = x->size;
    own.height = y->size;
    own.scale = 0;
    own.shorter = 0;
    own.fit = PF_FIT_STRETCH;
    own.no_enlarge = false;
    memcpy(own.box, (double[]){x->start, y->start, x->stop, y->stop}, sizeof own.box);
    memcpy(resolved, &own, own.struct_size);
    return PF_OK;
}
