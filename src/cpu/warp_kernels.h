/* The inner loops of a warp. Each takes a span of pixels as arrays, and has no edges to mind:
 *
 *     project   output pixels -> positions in the source
 *     measure   positions -> footprints; trilinear and anisotropic only
 *     hide      positions and footprints -> which pixels see nothing
 *     place     positions on one axis -> spots on a level
 *     spread    the same spots for a tile of an affine map, without any of the above
 *     stray     spots -> those of one probe; anisotropic only
 *     confine   spots -> those in or beside the level that have the same taps
 *     bound     spots -> the patch that they need
 *     locate    spots -> offsets in the patch
 *     sample    offsets and fractions -> pixels
 *     mix       pixels of two levels -> pixels; trilinear only
 *
 * The contract, beyond that of kernels.h:
 *  - A span has 1 or more pixels, and may start anywhere in its arrays.
 *  - Locating and sampling may read and write up to PF_SPAN_SLACK pixels past the span.
 *  - Samplers may round otherwise than their plain twins. The others give the very same results.
 *  - A pixel's result depends on neither its place in the span nor where the patch begins. */
#ifndef PF_CPU_WARP_KERNELS_H
#define PF_CPU_WARP_KERNELS_H

#include "warp/footprint.h"
#include "warp/projection.h"

enum {
    PF_SPAN_SLACK = 32,
    PF_PATCH_SLACK = 32,    /* so many bytes after any pixel of a patch may be read */
    PF_CONFINED_MARGIN = 3, /* spots this far outside a level have no tap within it */
    PF_LATTICE_FRACTION_BITS = 20,
    PF_FEW_CHANNELS = 4, /* up to so many, each count has its own kernels */
    PF_HIDDEN = -1,      /* in place of a footprint's kind */
};

/* A pixel whose third coordinate is no greater is behind the camera. */
#define PF_LEAST_DEPTH 0x1p-60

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

static inline pf_footprint pf_footprint_of_kind(int32_t kind) {
    return (pf_footprint){kind & 255, kind >> 8 & 255, kind >> 16 & 255,
                          .blend = (float)(kind >> 24)};
}

/* Of 2 or 4 taps, for a spot whose fraction is `t`. */
#define PF_TAP_WEIGHT(taps, tap, t)                                                                \
    ((taps) == 4 ? PF_CUBIC_WEIGHT(tap, t) : (tap) ? 1 * (t) : 1 - (t))

/* How positions lie on one side of a level. */
typedef struct pf_place_rule {
    double scale, size;
    double shift; /* 0 for the sampler point, and else a half */
    pf_border border;
} pf_place_rule;

/* On one axis, spot i lies its fraction, from 0 to 1 inclusive, past the centre of the pixel of its
 * index. Its taps are that pixel for point, 0 to 1 after it for bilinear, and -1 to 2 for cubic. */
typedef struct pf_spots {
    int32_t *indices;
    float *fractions;
} pf_spots;

static inline pf_spots pf_spots_from(pf_spots spots, int first) {
    return (pf_spots){spots.indices + first, spots.fractions + first};
}

/* The spots of an affine map on one axis. That of column i and row j is fraction + columns[i] +
 * rows[j], in fixed point, past the centre of pixel `index`. Both tables are monotonic. */
typedef struct pf_lattice {
    int32_t index, fraction;
    const int32_t *columns, *rows;
} pf_lattice;

static inline int32_t pf_lattice_index(const pf_lattice *lattice, int column, int row) {
    const int32_t distance = lattice->fraction + lattice->rows[row] + lattice->columns[column];
    return lattice->index + (distance >> PF_LATTICE_FRACTION_BITS);
}

/* Pixels to sample, each of which is the mean of its probes. A patch is memory that holds every
 * tap, the border rule applied. A pixel's channels, and a row's pixels, are side by side at any
 * alignment. */
typedef struct pf_sampling {
    const char *patch;
    int32_t pitch, pixel_bytes, channels;
    /* Each has a row for each probe, `stride` apart. Offsets are those of the first taps. */
    const int32_t *offsets;
    const float *x_fractions, *y_fractions;
    int probes, stride; /* only bilinear takes several */
    /* Of the pixels: float64 if the patch is, and else float32, or uint8 or uint16 by a cast. */
    pf_dtype dtype;
} pf_sampling;

/* Writes `count` pixels side by side. */
typedef void pf_sample_kernel(void *pixels, const pf_sampling *sampling, int count);

typedef enum pf_patch_type {
    PF_PATCH_UINT8,
    PF_PATCH_UINT16,
    PF_PATCH_FLOAT32,
    PF_PATCH_FLOAT64,
    PF_PATCH_TYPE_COUNT,
} pf_patch_type;

/* For 1 to PF_FEW_CHANNELS channels, and for more. */
typedef pf_sample_kernel *pf_sample_kernels[PF_FEW_CHANNELS + 1];

typedef struct pf_span_kernels {
    /* The pixels from (x, y) rightwards; by whether the map is a perspective one. */
    void (*project[2])(const pf_positions *positions, const double *inverse, int x, int y,
                       int count);
    /* By the sampler, which is anisotropic or trilinear. */
    void (*measure[2])(const pf_footprints *footprints, const pf_positions *positions,
                       const pf_projection *warp, int count);
    /* Copies the footprints' kinds, but gives PF_HIDDEN where a pixel is just the background. */
    void (*hide)(int32_t *kinds, const pf_footprints *footprints, const pf_positions *positions,
                 const pf_projection *warp, int count);
    /* Any position, finite or not, gets an index that leaves room to stray or spread. */
    void (*place)(pf_spots spots, const double *at, const pf_place_rule *rule, int count);
    void (*spread)(pf_spots spots, const pf_lattice *lattice, int width, int height);
    /* Moves each centre by steps * along[i] + sidesteps * across[i]. */
    void (*stray)(pf_spots spots, pf_spots centres, const float *along, const float *across,
                  float steps, float sidesteps, int count);
    /* Leaves alone any spot whose index is within the level. */
    void (*confine)(pf_spots spots, const pf_place_rule *rule, int count);
    /* Widens `range` to the least and the greatest index. */
    void (*bound)(int32_t range[2], const int32_t *indices, int count);
    /* offsets[i] = (y[i] - top) * pitch + (x[i] - left) * pixel_bytes, and 0 in the slack. */
    void (*locate)(int32_t *offsets, const int32_t *x, const int32_t *y, int32_t left, int32_t top,
                   const pf_sampling *sampling, int count);
    /* Both spread and locate, for one row of lattices whose indices count from the patch. */
    void (*locate_row)(int32_t *offsets, float *x_fractions, float *y_fractions,
                       const pf_lattice lattices[2], int row, const pf_sampling *sampling,
                       int count);
    /* Moves pixels their `blend` of the way to `others`; by whether they are float64. */
    void (*mix[2])(void *pixels, const void *others, const float *blend, int channels, int count);
} pf_span_kernels;

typedef struct pf_warp_kernels {
    pf_span_kernels spans;
    pf_sample_kernel *point; /* copies pixels of any type */
    pf_sample_kernels bilinear[PF_PATCH_TYPE_COUNT], cubic[PF_PATCH_TYPE_COUNT];
} pf_warp_kernels;

#endif
