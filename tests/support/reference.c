#include "reference.h"

#include <math.h>

static double cubic(double b, double c, double x) {
    x = fabs(x);
    double cube = pow(x, 3), square = x * x;
    double near = (12 - 9 * b - 6 * c) * cube + (-18 + 12 * b + 6 * c) * square + (6 - 2 * b);
    double far =
        (-b - 6 * c) * cube + (6 * b + 30 * c) * square - (12 * b + 48 * c) * x + 8 * b + 24 * c;
    if (x >= 2)
        return 0;
    return (x < 1 ? near : far) / 6;
}

static double sinc(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double lanczos(int lobes, double x) {
    bool crossing = x == rint(x) && x != 0;
    return fabs(x) < lobes && !crossing ? sinc(x) * sinc(x / lobes) : 0;
}

static double kernel(pf_filter filter, double x) {
    switch (filter) {
    case PF_FILTER_LINEAR: return fmax(0, 1 - fabs(x));
    case PF_FILTER_CUBIC: return cubic(0, 0.5, x);
    case PF_FILTER_MITCHELL: return cubic(1.0 / 3, 1.0 / 3, x);
    case PF_FILTER_BSPLINE: return cubic(1, 0, x);
    case PF_FILTER_LANCZOS2: return lanczos(2, x);
    default: return lanczos(3, x);
    }
}

static double radius(pf_filter filter) {
    switch (filter) {
    case PF_FILTER_LINEAR: return 1;
    case PF_FILTER_LANCZOS3: return 3;
    default: return 2;
    }
}

static double covered_share(double index, double centre, double scale) {
    double share = fmin(index + 1, centre + scale / 2) - fmax(index, centre - scale / 2);
    return share < 1e-9 * fmin(scale, 1) ? 0 : share;
}

/* `axis` is 0 for x and 1 for y, as in a box. */
static reference_taps taps_along(int axis, int64_t source_size, const pf_resize_options *options) {
    pf_filter filter = options->filter;
    int64_t size = axis ? options->height : options->width;
    bool boxed = options->box[2] != 0;
    double start = options->box[axis], stop = boxed ? options->box[axis + 2] : (double)source_size;
    double scale = (stop - start) / (double)size;
    double stretch = options->no_antialias ? 1 : fmax(scale, 1);
    double reach = filter == PF_FILTER_AREA ? scale / 2 + 0.5 : radius(filter) * stretch;

    reference_taps taps = {.count = filter == PF_FILTER_NEAREST ? 1 : (int64_t)(2 * reach) + 2};
    taps.index = scratch_alloc(size * taps.count, sizeof *taps.index);
    taps.weight = scratch_alloc(size * taps.count, sizeof *taps.weight);
    for (int64_t i = 0; i < size; i++) {
        int64_t *index = taps.index + i * taps.count;
        double *weight = taps.weight + i * taps.count;
        double centre = start + (double)(2 * i + 1) * (stop - start) / (double)(2 * size);
        if (filter == PF_FILTER_NEAREST) {
            index[0] = (int64_t)fmin(centre, (double)source_size - 1);
            weight[0] = 1;
            continue;
        }
        double sum = 0;
        for (int64_t k = 0; k < taps.count; k++) {
            double at = floor(centre - reach) + (double)k;
            index[k] = (int64_t)fmin(fmax(at, 0), (double)source_size - 1);
            if ((double)index[k] != at)
                continue;
            weight[k] = filter == PF_FILTER_AREA ? covered_share(at, centre, scale)
                                                 : kernel(filter, (at + 0.5 - centre) / stretch);
            sum += weight[k];
        }
        for (int64_t k = 0; k < taps.count; k++)
            weight[k] /= sum;
    }
    return taps;
}

reference_taps reference_vertical_taps(int64_t source_size, const pf_resize_options *options) {
    return taps_along(1, source_size, options);
}

reference_taps reference_horizontal_taps(int64_t source_size, const pf_resize_options *options) {
    return taps_along(0, source_size, options);
}

/* (outer, source_size, inner) to (outer, size, inner). */
static double *filter_axis(const double *source, int64_t outer, int64_t source_size, int64_t size,
                           int64_t inner, reference_taps taps) {
    double *result = scratch_alloc(outer * size * inner, sizeof *result);
    for (int64_t o = 0; o < outer; o++) {
        for (int64_t i = 0; i < size; i++) {
            double *to = result + (o * size + i) * inner;
            for (int64_t tap = i * taps.count; tap < (i + 1) * taps.count; tap++) {
                const double *from = source + (o * source_size + taps.index[tap]) * inner;
                double weight = taps.weight[tap];
                if (weight == 0) /* it must not spread a NaN */
                    continue;
                for (int64_t j = 0; j < inner; j++)
                    to[j] += from[j] * weight;
            }
        }
    }
    return result;
}

double reference_srgb_to_linear(double value) {
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

double reference_linear_to_srgb(double value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

void reference_decode_pixel(double *pixel, int64_t channels, double white,
                            const pf_resize_options *options) {
    int64_t colours = options->alpha ? channels - 1 : channels;
    for (int64_t c = 0; c < channels; c++)
        pixel[c] /= white;
    for (int64_t c = 0; c < colours; c++) {
        if (options->linear_light)
            pixel[c] = reference_srgb_to_linear(pixel[c]);
        if (options->alpha)
            pixel[c] *= pixel[colours];
    }
}

void reference_encode_pixel(double *pixel, int64_t channels, double white,
                            const pf_resize_options *options) {
    int64_t colours = options->alpha ? channels - 1 : channels;
    for (int64_t c = 0; c < colours; c++) {
        if (options->alpha)
            pixel[c] = pixel[colours] > 0 ? pixel[c] / pixel[colours] : 0;
        if (options->linear_light)
            pixel[c] = reference_linear_to_srgb(pixel[c]);
    }
    for (int64_t c = 0; c < channels; c++)
        pixel[c] *= white;
}

image_extents extents_of(tensor image) {
    const int64_t *shape = image.buffer.shape;
    if (image.buffer.ndim == 4)
        return (image_extents){shape[0], shape[1], shape[2], shape[3]};
    return (image_extents){1, shape[0], shape[1], image.buffer.ndim == 3 ? shape[2] : 1};
}

double *reference_resize(tensor image, const pf_resize_options *options) {
    image_extents in = extents_of(image);
    pf_dtype dtype = image.buffer.dtype;
    double white = dtype_white(dtype), *pixels = tensor_read(image);
    for (int64_t i = 0, count = tensor_count(image); i < count; i += in.channels)
        reference_decode_pixel(pixels + i, in.channels, white, options);

    int64_t rows = in.images * options->height, count = rows * options->width * in.channels;
    pixels = filter_axis(pixels, in.images, in.height, options->height, in.width * in.channels,
                         reference_vertical_taps(in.height, options));
    pixels = filter_axis(pixels, rows, in.width, options->width, in.channels,
                         reference_horizontal_taps(in.width, options));

    for (int64_t i = 0; i < count; i += in.channels)
        reference_encode_pixel(pixels + i, in.channels, white, options);
    double lowest = dtype_lowest(dtype), highest = dtype_highest(dtype);
    for (int64_t i = 0; i < count; i++) {
        if (pixels[i] < lowest)
            pixels[i] = lowest;
        if (pixels[i] > highest)
            pixels[i] = highest;
    }
    return pixels;
}
