/* What a resize means: tests/reference/resize_reference.py in C. It shares no code with the
 * library. All memory here is scratch; see harness.h. */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include "tensor.h"

/* Output i is the sum over k < count of weight[i * count + k] * source[index[i * count + k]]. */
typedef struct reference_taps {
    int64_t count;
    int64_t *index;
    double *weight;
} reference_taps;

/* Along y or x of a source that has `source_size` samples there. */
reference_taps reference_vertical_taps(int64_t source_size, const pf_resize_options *options);
reference_taps reference_horizontal_taps(int64_t source_size, const pf_resize_options *options);

double reference_srgb_to_linear(double value);
double reference_linear_to_srgb(double value);

/* To the terms in which a pixel is filtered, by the options' alpha and linear light, and back. */
void reference_decode_pixel(double *pixel, int64_t channels, double white,
                            const pf_resize_options *options);
void reference_encode_pixel(double *pixel, int64_t channels, double white,
                            const pf_resize_options *options);

/* The unrounded result in C order, for an (H, W), (H, W, C) or (N, H, W, C) tensor. The options
 * have both sides; their scale, fit, layout and type are ignored. */
double *reference_resize(tensor image, const pf_resize_options *options);

/* The extents of such a tensor. */
typedef struct image_extents {
    int64_t images, height, width, channels;
} image_extents;
image_extents extents_of(tensor image);

#endif
