/* Rotations, and affine and perspective warps.
 *
 * Pixel i covers [i, i + 1), x runs to the right and y downwards. An output pixel is the source as
 * sampled where its centre comes from, and taps outside the source take the border rule. On every
 * device point, bilinear and cubic keep the bounds of resize.h, at some position within 2^-12 of a
 * source pixel of the exact one. Types, alpha and linear light are as in a resize.
 *
 * Quarter turns, flips and shifts by whole pixels copy samples exactly with every sampler, colour
 * under zero alpha included.
 *
 * A perspective map has a horizon, and shows only what is in front of the camera; the rest of the
 * output is background, whatever the border rule. The front is the side with the source's centre,
 * unless only the other side of the source lands on the output. So a matrix and any multiple of it,
 * negative too, give one picture. */
#ifndef PIXFUSE_WARP_H
#define PIXFUSE_WARP_H

#include "resize.h"

/* The most channels that may each have a background of their own. */
#define PF_MAX_BACKGROUND 16

/* The first two filter as much as the map shrinks, with a mip pyramid of which only the levels in
 * use are built. Where it does not shrink they are bilinear. The others alias where it does. */
typedef enum pf_sampler {
    /* Up to 16 x 3 bilinear probes, laid over what the output pixel covers of the source. */
    PF_SAMPLER_ANISOTROPIC = 0,
    PF_SAMPLER_TRILINEAR, /* blends two levels, chosen by the direction that shrinks most */
    PF_SAMPLER_POINT,     /* copies samples of any type exactly */
    PF_SAMPLER_BILINEAR,
    PF_SAMPLER_CUBIC, /* the Catmull-Rom spline */
} pf_sampler;

/* What lies outside the source. */
typedef enum pf_border {
    PF_BORDER_BACKGROUND = 0,
    PF_BORDER_CLAMP,  /* a a | a b c | c c */
    PF_BORDER_REPEAT, /* b c | a b c | a b */
    PF_BORDER_MIRROR, /* b a | a b c | c b */
} pf_border;

/* The names that users type, such as "bilinear" and "clamp", or NULL for a value that is none. */
PF_API const char *pf_sampler_name(pf_sampler sampler);
PF_API pf_status pf_sampler_parse(const char *name, pf_sampler *sampler, pf_error *error);
PF_API const char *pf_border_name(pf_border border);
PF_API pf_status pf_border_parse(const char *name, pf_border *border, pf_error *error);

/* Give a matrix, a rotation or corners; none is the identity. What the pointers lead to is read
 * during the call alone. */
typedef struct pf_warp_options {
    size_t struct_size;
    /* `matrix_count` numbers, 6 or 9: the rows of a 2x3 or 3x3 map from source to output
     * coordinates. One that is singular or not finite is refused. The output has the source's size
     * by default. */
    const double *matrix;
    int matrix_count;
    /* Degrees clockwise. The source's centre goes to the output's, which by default is just large
     * enough for all of it. A quarter turn stays exact at any size: where the centres are half a
     * pixel apart, the picture lies that much to the left or top. */
    double rotate;
    /* 8 numbers: x and y in the source of the points that become the output's top left, top right,
     * bottom right and bottom left corners. They must make a convex quadrilateral. By default a
     * side of the output is the longer of its two edges, rounded to nearest, and one side that is
     * given alone keeps that aspect. */
    const double *corners;
    int64_t width, height; /* of the output, up to PF_MAX_SIDE; 0 for the default */
    pf_sampler sampler;
    pf_border border;
    /* `background_count` numbers, in the image's own units and encoding: one for each channel, or
     * one for all. With alpha they may leave that channel out, and are then opaque. They must lie
     * within an integer type's range, and are rounded to it. The default is zero, which is
     * transparent where there is alpha. */
    const double *background;
    int background_count;
    pf_alpha alpha;
    pf_layout layout; /* all the images of a batch get the same warp */
    pf_dtype dtype;   /* as for a resize */
    bool linear_light;
    /* As for a resize; either may be NULL. With one of them, or for a masked image, the default
     * background is no-data. */
    const double *nodata, *out_nodata;
} pf_warp_options;

/* A lazy warp; see array.h for the rules of references and errors. pf_array_shape() gives its size.
 * An affine warp keeps the image's place on a grid (grid.h), and a perspective one loses it. */
PF_API pf_array *pf_warp(pf_array *image, const pf_warp_options *options, pf_error *error);

/* Checks the options, and gives the output's width and height, and the 3x3 map from source to
 * output coordinates, whose last row is 0, 0, 1 if it is affine. Either may be NULL. */
PF_API pf_status pf_warp_resolve(const pf_array *image, const pf_warp_options *options,
                                 int64_t size[2], double matrix[9], pf_error *error);

/* Warps one buffer into another. The output's size and type stand for the options' own, unless
 * those are given. */
PF_API pf_status pf_warp_buffer(const pf_buffer *input, const pf_buffer *output,
                                const pf_warp_options *options, const pf_run_options *run,
                                pf_error *error);

#endif
