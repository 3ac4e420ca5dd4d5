/* A warp as stages see it: the way from the output back to the source, and what that needs. */
#ifndef PF_WARP_PROJECTION_H
#define PF_WARP_PROJECTION_H

#include <pixfuse/warp.h>

/* Level 0 is the source, and each level has half the sides of the one before, rounded up. All cover
 * the same ground, so every border rule holds at any size. */
enum { PF_MAX_LEVELS = 31 };

/* Has no padding, so it may be compared as bytes. */
typedef struct pf_projection {
    /* From output to source coordinates. The third is positive in front of the camera, and at most
     * 1 on the output. An affine map's last row is 0, 0, 1. */
    double inverse[9];
    int64_t source_width, source_height, width, height;
    pf_sampler sampler;
    pf_border border;
    /* The levels in use. The load program reads the first. */
    int32_t first_level, last_level;
    /* In the terms of the load program's results. With a count of 1 all channels share it. */
    double background[PF_MAX_BACKGROUND];
    int32_t background_count;
    int32_t background_is_nodata;
} pf_projection;

static inline bool pf_is_affine(const pf_projection *warp) {
    return warp->inverse[6] == 0 && warp->inverse[7] == 0;
}

static inline bool pf_has_footprints(const pf_projection *warp) {
    return warp->sampler == PF_SAMPLER_ANISOTROPIC || warp->sampler == PF_SAMPLER_TRILINEAR;
}

/* On a side of one sample or probe. */
static inline int pf_sampler_taps(pf_sampler sampler) {
    return sampler == PF_SAMPLER_POINT ? 1 : sampler == PF_SAMPLER_CUBIC ? 4 : 2;
}

static inline int64_t pf_level_side(int64_t side, int level) {
    return ((side - 1) >> level) + 1;
}

static inline double pf_background(const pf_projection *warp, int64_t channel) {
    return warp->background[warp->background_count > 1 ? channel : 0];
}

/* Given the sizes, sets the inverse of the map from the source to the output, or refuses that. */
pf_status pf_projection_invert(pf_projection *warp, const double matrix[9], pf_error *error);

/* Given the inverse, sets the levels, and replaces the sampler by the plainest that gives the same
 * picture. For a quarter turn, flip or shift by whole pixels, it returns true. */
bool pf_projection_simplify(pf_projection *warp);

/* Rows and columns, each from its start to its stop. */
typedef struct pf_box {
    int64_t left, right, top, bottom;
} pf_box;

/* True only if every pixel of that part of the output clearly takes one probe of level 0. */
bool pf_projection_enlarges(const pf_projection *warp, pf_box part);

/* What that part of the output may read of a level; never empty. Unless NULL, `is_seen` tells
 * whether it may be anything but background. */
pf_box pf_projection_needs(const pf_projection *warp, int level, pf_box part, bool *is_seen);

/* The mean number of probes that a pixel takes, roughly. */
double pf_projection_probes(const pf_projection *warp);

#endif
