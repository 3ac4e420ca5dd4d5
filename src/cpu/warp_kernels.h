/* The inner loops of a warp. Each takes a span of pixels as arrays, and has no edges to mind:
 *
 *     project   output pixels -> positions in the source
 *     measure   positions -> footprints; trilinear and anisotropic only
 *     stray     positions -> those of one probe; anisotropic only
 *     place     positions on one axis -> spots on a level, under the border rule
 *     bound     spots -> the patch that they need
 *     sample    spots and their patch -> pixels
 *     average, mix   probes -> pixels
 *
 * The contract, beyond that of kernels.h:
 *  - A span has 1 or more pixels, and may start anywhere in its arrays. Every array may be read for
 *    PF_SPAN_SLACK bytes past the span, where its values are of no meaning: an index there must not
 *    be followed. Nothing past the span may be written.
 *  - project, place and bound give the very results of their plain twins, so they fuse no
 *    multiplication with an addition. The others may round otherwise, within the bounds of
 *    pixfuse/warp.h; samples that come out as bytes may use fixed point.
 *  - A pixel's result depends on neither its place in the span nor where the patch begins. */
#ifndef PF_CPU_WARP_KERNELS_H
#define PF_CPU_WARP_KERNELS_H

#include "warp/projection.h"

enum {
    PF_SPAN_SLACK = 64,
    PF_PATCH_SLACK = 16, /* so many bytes after any pixel of a patch may be read */
    PF_PLACE_MARGIN = 3, /* positions are clamped to within this of the level */
};

/* Source positions, in pixels of level 0. `nearness` is one over the third coordinate, and is 0
 * behind the camera, where u and v are anything. An affine map leaves it alone. */
typedef struct pf_positions {
    double *u, *v;
    float *nearness;
} pf_positions;

/* The fields of pf_footprint. Those of one `kind` have the same levels and counts of probes. */
typedef struct pf_footprints {
    int32_t *kind;
    float *blend, *along_u, *along_v, *across_u, *across_v;
} pf_footprints;

#define PF_FOOTPRINT_KIND(level, along, across, blends)                                            \
    ((level) | (along) << 8 | (across) << 16 | (blends) << 24)

/* How positions lie on one side of a level. */
typedef struct pf_place_rule {
    double scale, size;
    double shift; /* 0 for the sampler point, and else a half */
    pf_border border;
} pf_place_rule;

/* A spot lies the fractions, from 0 to 1 inclusive, past the centre of pixel (x, y) of a level. Its
 * taps are that pixel for point, 0 to 1 after it for bilinear, and -1 to 2 for cubic. */
typedef struct pf_spots {
    int32_t *x, *y;
    float *x_fraction, *y_fraction;
} pf_spots;

/* Memory that holds every tap of a span, the border rule applied. A pixel's channels, and a row's
 * pixels, are side by side at any alignment. Pixel (x, y) is at the offset
 *
 *     (y - top) * pitch + (x - left) * pixel_bytes
 *
 * from `data`, which, like each of its terms, fits 32 bits with a sign. */
typedef struct pf_patch {
    const char *data;
    int32_t left, top, pitch, pixel_bytes, channels;
} pf_patch;

/* Writes `count` pixels side by side. */
typedef void pf_sample_kernel(void *pixels, const pf_patch *patch, const pf_spots *spots,
                              int count);

/* The types of a patch and of what is sampled from it. Bytes come out rounded and saturated. */
typedef enum pf_sampling {
    PF_BYTES_TO_BYTES,
    PF_BYTES_TO_FLOAT32,
    PF_FLOAT32_TO_FLOAT32,
    PF_FLOAT64_TO_FLOAT64,
    PF_SAMPLING_COUNT,
} pf_sampling;

typedef struct pf_warp_kernels {
    /* The pixels from (x, y) rightwards; by whether the map is a perspective one. */
    void (*project[2])(const pf_positions *positions, const double *inverse, int x, int y,
                       int count);
    /* By the sampler, which is anisotropic or trilinear. */
    void (*measure[2])(const pf_footprints *footprints, const pf_positions *positions,
                       const pf_projection *warp, int count);
    /* out[i] = at[i] + steps * along[i] + sidesteps * across[i] */
    void (*stray)(double *out, const double *at, const float *along, const float *across,
                  float steps, float sidesteps, int count);
    /* A position that is not finite lands somewhere within the margin too. */
    void (*place)(int32_t *indices, float *fractions, const double *at, const pf_place_rule *rule,
                  int count);
    /* Widens `range` to the least and the greatest index. */
    void (*bound)(int32_t range[2], const int32_t *indices, int count);

    pf_sample_kernel *point; /* copies pixels of any type */
    pf_sample_kernel *bilinear[PF_SAMPLING_COUNT], *cubic[PF_SAMPLING_COUNT];

    /* Both by whether values are float64. The first gives the mean of `probes` rows of `count`
     * values, each row after the one before. The second moves pixels their `blend` of the way to
     * `others`. */
    void (*average[2])(void *values, const void *rows, int probes, int count);
    void (*mix[2])(void *pixels, const void *others, const float *blend, int channels, int count);
} pf_warp_kernels;

#endif
