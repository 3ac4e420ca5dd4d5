/* A resize as a small graph: one resampling node, between ordinary nodes for linear light, alpha
 * weighting and rounding. The planner fuses them into one stage. */
#include "graph/resize.h"

#include "graph/frame.h"
#include "graph/geometry.h"
#include "graph/mask.h"
#include "graph/ops.h"
#include "graph/pillow.h"
#include "graph/resample.h"
#include "resample/filters.h"

/* What the nodes around the resampling need to know of the image. */
typedef struct colour_model {
    int channel_axis;
    double white;
    bool linear_light;
    bool premultiplied;
    pf_array *is_alpha; /* true on the alpha channel; NULL without one */
} colour_model;

/* Each of these steps takes over the reference to its first argument. */

static pf_array *scaled(pf_array *a, double factor, pf_error *error) {
    return factor == 1 ? a : pf_with_constant(a, PF_OP_MULTIPLY, factor, error);
}

/* The last channel, with the channel axis kept so that it broadcasts over the others. */
static pf_array *alpha_of(pf_array *image, int channel_axis, pf_error *error) {
    pf_array like = pf_node_pattern(PF_NODE_VIEW, image);
    pf_map map = pf_map_identity(image->ndim, image->shape);
    map.terms[channel_axis] = pf_term_constant(image->shape[channel_axis] - 1);
    like.shape[channel_axis] = 1;
    return pf_view(image, like.ndim, like.shape, &map, error);
}

static pf_array *alpha_mask(const pf_array *image, int channel_axis, pf_error *error) {
    const int64_t channels = image->shape[channel_axis];
    pf_array *index = pf_axis_indices(image->ndim, channel_axis, channels, PF_FLOAT32, error);
    return pf_with_constant(index, PF_OP_EQUAL, (double)(channels - 1), error);
}

static pf_array *divide_by_alpha(pf_array *image, int channel_axis, pf_error *error) {
    pf_array *alpha = alpha_of(image, channel_axis, error);
    pf_array *zero = alpha ? pf_constant(0, error) : NULL;
    pf_array *visible = pf_binary(PF_OP_GREATER, alpha, zero, error);
    pf_array_advance(&image, pf_binary(PF_OP_DIVIDE, image, alpha, error));
    pf_array_advance(&image, pf_where(visible, image, zero, error));
    pf_array_release(visible);
    pf_array_release(zero);
    pf_array_release(alpha);
    return image;
}

static pf_array *times_alpha(pf_array *colour, pf_array *image, int channel_axis, pf_error *error) {
    pf_array *alpha = colour ? alpha_of(image, channel_axis, error) : NULL;
    pf_array_advance(&colour, pf_binary(PF_OP_MULTIPLY, colour, alpha, error));
    pf_array_release(alpha);
    return colour;
}

/* Colour as it is to be filtered. Alpha keeps its own scale, which the division cancels. */
static pf_array *prepare_colour(pf_array *image, const colour_model *model, pf_error *error) {
    pf_array *colour = pf_array_retain(image);
    if (colour && model->linear_light) {
        colour = model->premultiplied ? divide_by_alpha(colour, model->channel_axis, error)
                                      : scaled(colour, 1 / model->white, error);
        pf_array_advance(&colour, pf_unary(PF_OP_SRGB_TO_LINEAR, colour, error));
    }
    if (colour && model->is_alpha) {
        colour = times_alpha(colour, image, model->channel_axis, error);
        pf_array_advance(&colour, pf_where(model->is_alpha, image, colour, error));
    }
    pf_array_release(image);
    return colour;
}

/* The same for a warp's background. */
static void prepare_background(pf_projection *warp, const colour_model *model, int64_t channels) {
    const double alpha = model->is_alpha ? pf_background(warp, channels - 1) : 1;
    if (model->is_alpha && alpha != 0) /* pf_warp() has seen that there is room */
        for (int i = warp->background_count; i < channels; i++)
            warp->background[warp->background_count++] = alpha;
    for (int i = 0; i < warp->background_count - (model->is_alpha != NULL); i++) {
        double colour = warp->background[i];
        if (model->linear_light) {
            colour = !model->premultiplied ? colour / model->white : alpha > 0 ? colour / alpha : 0;
            colour = pf_op_value(PF_OP_SRGB_TO_LINEAR, colour, 0);
        }
        warp->background[i] = colour * alpha;
    }
}

static pf_array *restore_colour(pf_array *filtered, const colour_model *model, pf_error *error) {
    pf_array *colour = pf_array_retain(filtered);
    if (colour && model->is_alpha)
        colour = divide_by_alpha(colour, model->channel_axis, error);
    if (model->linear_light) {
        pf_array_advance(&colour, pf_unary(PF_OP_LINEAR_TO_SRGB, colour, error));
        colour = model->premultiplied ? times_alpha(colour, filtered, model->channel_axis, error)
                                      : scaled(colour, model->white, error);
    }
    if (model->is_alpha)
        pf_array_advance(&colour, pf_where(model->is_alpha, filtered, colour, error));
    pf_array_release(filtered);
    return colour;
}

/* Pillow weights colour by alpha in bytes. The product is rounded to nearest, and is never a tie.
 */
static pf_array *premultiply_bytes(pf_array *image, const colour_model *model, pf_error *error) {
    pf_array *colour = times_alpha(pf_array_retain(image), image, model->channel_axis, error);
    colour = scaled(colour, 1.0 / 255, error);
    pf_array_advance(&colour, pf_where(model->is_alpha, image, colour, error));
    pf_array_advance(&colour, pf_cast(colour, PF_UINT8, error));
    pf_array_release(image);
    return colour;
}

/* The quotient is rounded down, and colour under no alpha is kept. */
static pf_array *unpremultiply_bytes(pf_array *image, const colour_model *model, pf_error *error) {
    pf_array *alpha = image ? alpha_of(image, model->channel_axis, error) : NULL;
    pf_array *clear = pf_with_constant(pf_array_retain(alpha), PF_OP_EQUAL, 0, error);
    pf_array *colour = scaled(pf_array_retain(image), 255, error);
    pf_array_advance(&colour, pf_binary(PF_OP_DIVIDE, colour, alpha, error));
    pf_array_advance(&colour, pf_unary(PF_OP_FLOOR, colour, error));
    pf_array_advance(&colour, pf_where(clear, image, colour, error));
    pf_array_advance(&colour, pf_where(model->is_alpha, image, colour, error));
    pf_array_advance(&colour, pf_cast(colour, PF_UINT8, error));
    pf_array_release(clear);
    pf_array_release(alpha);
    pf_array_release(image);
    return colour;
}

/* Like filter(), but gives Pillow's bytes. */
static pf_array *filter_as_pillow(pf_array *image, const pf_resampling *resampling, pf_alpha alpha,
                                  pf_array **resampled, pf_error *error) {
    colour_model model = {.channel_axis = resampling->axes.channel};
    if (alpha == PF_ALPHA_STRAIGHT &&
        !(model.is_alpha = alpha_mask(image, model.channel_axis, error)))
        return NULL;
    pf_array *result = pf_array_retain(image);
    if (model.is_alpha)
        result = premultiply_bytes(result, &model, error);
    result = *resampled = pf_resample(result, resampling, PF_FLOAT32, error);
    pf_array_advance(&result, pf_cast(result, PF_UINT8, error));
    if (model.is_alpha)
        result = unpremultiply_bytes(result, &model, error);
    pf_array_release(model.is_alpha);
    return result;
}

/* The resize before its rounding to `dtype`. Lends its resampling node to `resampled`. */
static pf_array *filter(pf_array *image, const pf_resampling *resampling,
                        const pf_resize_options *options, pf_dtype dtype, pf_array **resampled,
                        pf_error *error) {
    const pf_dtype precision = dtype == PF_FLOAT64 ? dtype : pf_arithmetic_dtype(image->dtype);
    colour_model model = {resampling->axes.channel, pf_dtype_white(image->dtype),
                          options->linear_light, false, NULL};
    /* Premultiplied colour needs nothing, unless it must be divided to pass through the curve. */
    model.premultiplied = options->alpha == PF_ALPHA_PREMULTIPLIED && options->linear_light;
    if (options->alpha == PF_ALPHA_STRAIGHT || model.premultiplied) {
        if (model.channel_axis < 0 || image->shape[model.channel_axis] == 1)
            model.linear_light = false; /* alpha is all there is */
        else if (!(model.is_alpha = alpha_mask(image, model.channel_axis, error)))
            return NULL;
    }
    /* Plain samples keep their type, so that a back end can see that they are bytes. */
    const bool plain = !model.is_alpha && !model.linear_light;
    pf_array *result = pf_cast(image, plain ? image->dtype : precision, error);
    result = prepare_colour(result, &model, error);
    pf_resampling prepared = *resampling;
    pf_projection warp;
    if (resampling->warp) {
        warp = *resampling->warp;
        prepare_background(&warp, &model, model.is_alpha ? image->shape[model.channel_axis] : 1);
        prepared.warp = &warp;
    }
    result = *resampled = pf_resample(result, &prepared, precision, error);
    result = restore_colour(result, &model, error);
    pf_array_release(model.is_alpha);

    const pf_dtype_info *source = &pf_dtypes[image->dtype];
    if (!source->is_float && dtype != image->dtype) {
        result = pf_with_constant(result, PF_OP_MAXIMUM, source->lowest, error);
        result = pf_with_constant(result, PF_OP_MINIMUM, source->highest, error);
    }
    return result;
}

static bool only_crops(const pf_axis *axis) {
    return !pf_filters[axis->filter].blurs && axis->start == floor(axis->start) &&
           axis->stop - axis->start == (double)axis->size;
}

/* Pillow takes colour through alpha and back even for a crop, unless that is the whole image. */
bool pf_resize_only_crops(const pf_resampling *resampling, const pf_resize_options *options) {
    const pf_axis *x = &resampling->horizontal, *y = &resampling->vertical;
    const bool whole = x->size == x->source_size && y->size == y->source_size;
    const bool reweights = options->match == PF_MATCH_PILLOW &&
                           options->alpha == PF_ALPHA_STRAIGHT &&
                           options->filter != PF_FILTER_NEAREST;
    return only_crops(x) && only_crops(y) && (whole || !reweights);
}

static pf_array *crop(pf_array *image, const pf_resampling *resampling, pf_error *error) {
    const pf_image_axes axes = resampling->axes;
    pf_array like = pf_node_pattern(PF_NODE_VIEW, image);
    like.shape[axes.y] = resampling->vertical.size;
    like.shape[axes.x] = resampling->horizontal.size;
    pf_map map = pf_map_identity(like.ndim, like.shape);
    map.terms[axes.y].offset = (int64_t)resampling->vertical.start;
    map.terms[axes.x].offset = (int64_t)resampling->horizontal.start;
    return pf_view(image, like.ndim, like.shape, &map, error);
}

static pf_array *masked(pf_array *image, const pf_resize_options *options, pf_error *error) {
    if (options->nodata)
        pf_array_advance(&image, pf_mask_nodata(image, *options->nodata, error));
    return image;
}

pf_status pf_resize_settle(const pf_array *image, const pf_resize_options *options,
                           pf_resampling *resampling, pf_error *error) {
    PF_TRY(pf_resolve_geometry(image, options, resampling, error));
    return options->match == PF_MATCH_PILLOW ? pf_check_pillow(image, options, resampling, error)
                                             : PF_OK;
}

pf_array *pf_resize_settled(pf_array *image, pf_resampling resampling, pf_resize_options given,
                            pf_error *error) {
    const pf_dtype dtype = given.dtype ? given.dtype : image->dtype;
    if (dtype != image->dtype && !pf_dtypes[dtype].is_float)
        return pf_refuse(error, "a resize of %s gives that type or a float type, not %s",
                         pf_dtype_name(image->dtype), pf_dtype_name(dtype));
    if (dtype == PF_BOOL && given.filter != PF_FILTER_NEAREST)
        return pf_refuse(error, "a bool image needs the filter nearest, or a float dtype");

    /* Samples that are only copied can be masked afterwards, and need no mask to go with them. */
    const bool crops =
        !resampling.list && !resampling.warp && pf_resize_only_crops(&resampling, &given);
    const bool copies = crops || given.filter == PF_FILTER_NEAREST;
    pf_array *result = pf_array_retain(image), *resampled = NULL;
    if (!copies && !(result = masked(result, &given, error)))
        return NULL;
    if (crops)
        pf_array_advance(&result, crop(result, &resampling, error));
    else if (copies)
        result = resampled = pf_resample(result, &resampling, image->dtype, error);
    else if (given.match == PF_MATCH_PILLOW)
        pf_array_advance(&result,
                         filter_as_pillow(result, &resampling, given.alpha, &resampled, error));
    else
        pf_array_advance(&result, filter(result, &resampling, &given, dtype, &resampled, error));
    const bool plain = !pf_array_is_masked(result); /* else its mask leads past the result */
    if (copies)
        result = masked(result, &given, error);

    const bool keeps_nodata = given.nodata && pf_nodata_fits(*given.nodata, image->dtype);
    const double *nodata = given.out_nodata || !keeps_nodata ? given.out_nodata : given.nodata;
    pf_array_advance(&result, nodata ? pf_cast_with_nodata(result, dtype, *nodata, error)
                                     : pf_cast(result, dtype, error));
    if (result && resampled && plain)
        resampled->finished = result;
    return result;
}

pf_array *pf_resize(pf_array *image, const pf_resize_options *options, pf_error *error) {
    pf_resize_options given;
    pf_resampling resampling;
    if (!image || pf_read_resize_options(&given, options, error) != PF_OK ||
        pf_resize_settle(image, &given, &resampling, error) != PF_OK)
        return NULL;
    return pf_crop_and_flip(pf_resize_settled(image, resampling, given, error), resampling.axes,
                            &given, error);
}
