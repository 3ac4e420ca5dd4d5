#include "gpu/warp_tiles.h"

#include "core/status.h"
#include "warp/footprint.h"

enum {
    GRID = 3, /* a perspective map is tried at so many points on each side of the rectangle */
    BANKS = 32,
    LONGEST_SIDE = 64, /* of a tile */
    /* Patches shrink to the first size while tiles can, so that many blocks hide each other's
     * waits. Past the second, sampling directly is quicker. */
    AMPLE_BYTES = 26 << 10,
    MOST_BYTES = 44 << 10,
    BLOCKS_TO_FILL = 8, /* a multiprocessor */
};

/* What the map does around a point. */
typedef struct sample {
    pf_slopes slopes;
    pf_footprint footprint;
} sample;

/* Returns false where patches are of no use: outside the source, or if taps are sparse. */
static bool take_sample(const pf_projection *warp, double x, double y, sample *taken) {
    const double *m = warp->inverse, w = m[6] * x + m[7] * y + m[8];
    if (!(w > 0x1p-60))
        return false;
    const double u = (m[0] * x + m[1] * y + m[2]) / w, v = (m[3] * x + m[4] * y + m[5]) / w;
    const pf_slopes s = {
        pf_tame((float)((m[0] - u * m[6]) / w)), pf_tame((float)((m[1] - u * m[7]) / w)),
        pf_tame((float)((m[3] - v * m[6]) / w)), pf_tame((float)((m[4] - v * m[7]) / w))};
    *taken = (sample){s, {.along = 1, .across = 1}};
    if (pf_has_footprints(warp)) {
        taken->footprint = warp->sampler == PF_SAMPLER_TRILINEAR
                               ? pf_trilinear_footprint(s, warp->first_level, warp->last_level)
                               : pf_anisotropic_footprint(s, warp->first_level, warp->last_level);
        return true;
    }
    const int taps = pf_sampler_taps(warp->sampler);
    return fabsf(s.ux * s.vy - s.uy * s.vx) <= (float)((pf_is_affine(warp) ? 2 : 12) + taps * taps);
}

static double grid_line(int64_t start, int64_t stop, int index, int count) {
    const double share = count == 1 ? 0.5 : 0.05 + 0.9 * index / (count - 1);
    return (double)start + (double)(stop - start) * share;
}

static int take_samples(const pf_job *job, sample *samples) {
    const pf_projection *warp = job->stage->warp;
    const pf_box box = pf_region_box(&job->region);
    const int side = pf_is_affine(warp) ? 1 : GRID;
    int count = 0;
    for (int i = 0; i < side; i++)
        for (int j = 0; j < side; j++)
            count += take_sample(warp, grid_line(box.left, box.right, i, side),
                                 grid_line(box.top, box.bottom, j, side), &samples[count]);
    return count;
}

/* At least what plan_patch() in the kernel comes to, if the map were affine. */
static int64_t patch_bytes(const pf_projection *warp, const sample *at,
                           const pf_gpu_warp_tiles *tiles, pf_gpu_patch_format format) {
    const pf_footprint f = at->footprint;
    const float across = (float)(tiles->width - 1), down = (float)(tiles->height - 1);
    const float along = (float)(f.along - 1), sideways = (float)(f.across - 1);
    const float u = fabsf(at->slopes.ux) * across + fabsf(at->slopes.uy) * down +
                    fabsf(f.along_u) * along + fabsf(f.across_u) * sideways;
    const float v = fabsf(at->slopes.vx) * across + fabsf(at->slopes.vy) * down +
                    fabsf(f.along_v) * along + fabsf(f.across_v) * sideways;
    int64_t bytes = 0;
    for (int level = f.level; level <= f.level + (f.blend > 0); level++) {
        const double taps = pf_sampler_taps(warp->sampler) + 1.125;
        const double columns =
            u * (double)pf_level_side(warp->source_width, level) / (double)warp->source_width;
        const double rows =
            v * (double)pf_level_side(warp->source_height, level) / (double)warp->source_height;
        if (fmax(columns, rows) > 0.8 * PF_GPU_LONGEST_PATCH)
            return INT64_MAX;
        const int64_t width = pf_round_up((int64_t)(columns + taps) + format.run - 1, format.run);
        const int64_t pitch = pf_round_up(pf_max(width - tiles->pitch_rest, 0), tiles->pitch_unit) +
                              tiles->pitch_rest;
        const int size = level == warp->first_level ? format.first_bytes : format.later_bytes;
        bytes += pf_round_up(pitch * (int64_t)(rows + taps) * size, 16);
    }
    return bytes;
}

/* Neighbouring threads should read different banks. While they keep to a row or so, that takes rows
 * which start in the same bank, and else rows which do not. */
static void choose_pitch(const pf_slopes *slopes, pf_gpu_patch_format format,
                         pf_gpu_warp_tiles *tiles) {
    const int words = format.first_bytes / 4;
    const bool is_level = fabsf(slopes->vx) < 0.5F * fabsf(slopes->ux) && fabsf(slopes->ux) <= 1;
    tiles->pitch_unit =
        is_level ? (int)pf_max(BANKS / pf_min(words & -words, 4), format.run) : 2 * format.run;
    tiles->pitch_rest = is_level ? 0 : format.run;
}

static int64_t count_tiles(const pf_job *job, const pf_gpu_warp_tiles *tiles) {
    const pf_box box = pf_region_box(&job->region);
    return pf_divide_up(box.right - box.left, tiles->width) *
           pf_divide_up(box.bottom - box.top, tiles->height) * job->region.stop[PF_AXIS_IMAGE] *
           job->region.stop[PF_AXIS_PLANE];
}

/* Halves the tile's longer side, as the source sees it. Stores want rows of some length. */
static void halve(pf_gpu_warp_tiles *tiles, const pf_slopes *s) {
    const float across = (fabsf(s->ux) + fabsf(s->vx)) * (float)tiles->width;
    const float down = (fabsf(s->uy) + fabsf(s->vy)) * (float)tiles->height;
    if (tiles->height == 1 ||
        (tiles->width > 8 && across > (tiles->width > 32 ? 1.0F : 3.0F) * down))
        tiles->width /= 2;
    else
        tiles->height /= 2;
}

pf_gpu_warp_tiles pf_gpu_choose_warp_tiles(const pf_gpu_kernel *kernel, pf_gpu_patch_format format,
                                           int64_t most_bytes) {
    const pf_job *job = kernel->job;
    const pf_projection *warp = job->stage->warp;
    sample samples[GRID * GRID];
    int count = take_samples(job, samples);
    const int64_t full = (int64_t)BLOCKS_TO_FILL * kernel->target->multiprocessors;
    const int64_t most = pf_min(most_bytes, MOST_BYTES);
    const int64_t ample = pf_min(most, AMPLE_BYTES);
    const pf_slopes slopes = count ? samples[count / 2].slopes : (pf_slopes){1, 0, 0, 1};
    pf_gpu_warp_tiles tiles = {.width = (int)pf_min(LONGEST_SIDE, kernel->threads),
                               .height = LONGEST_SIDE};
    choose_pitch(&slopes, format, &tiles);
    for (;; halve(&tiles, &slopes)) {
        const int pixels = tiles.width * tiles.height;
        int64_t largest = 0;
        tiles.room_bytes = 0;
        for (int i = 0; i < count; i++) {
            const int64_t bytes = patch_bytes(warp, &samples[i], &tiles, format);
            largest = pf_max(largest, bytes);
            tiles.room_bytes = bytes <= most ? pf_max(tiles.room_bytes, bytes) : tiles.room_bytes;
        }
        const bool is_small = pixels <= 2 * kernel->threads;
        if (pixels <= kernel->threads || (is_small && largest <= most) ||
            (count && largest <= ample && count_tiles(job, &tiles) >= full))
            break;
    }
    if (!pf_is_affine(warp))
        tiles.room_bytes = pf_min(most, tiles.room_bytes * 9 / 8);
    return tiles;
}
