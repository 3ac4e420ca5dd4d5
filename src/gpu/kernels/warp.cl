/* A warp, with any sampler. A block takes some tiles above each other, and one thread plans each:
 * it finds the anchor at the tile's middle, and the patches around that. The block fills those, and
 * samples them. Neighbouring threads take neighbouring pixels, and walk down the tile.
 *
 * Patches are only a short cut. Where they do not fit, near a horizon, or for a pixel that wants
 * another level than its tile's middle, pixels are sampled directly. */

#define PATCHES (BLENDS && LEVELS ? 2 : 1)
/* More than any error of a position, in a patch. */
#define LEEWAY 0x1p-6f

/* How a tile is computed. */
enum { DIRECTLY, AS_BACKGROUND, FROM_PATCHES, FROM_PATCHES_AT_AN_EDGE };

typedef struct {
    int manner;
    float m[8];
    Edges edges;
    Patch patches[PATCHES];
} Plan;

typedef char plan_fits[sizeof(Plan) <= PLAN_BYTES ? 1 : -1];
typedef char level_fits[sizeof(Level) <= LEVEL_BYTES ? 1 : -1];

/* Output pixels, x first. */
typedef struct {
    int start[2], stop[2], middle[2];
} Tile;

INLINE Tile find_tile(const Arguments *a, int column, int row) {
    const int left = a->x_start + (column << a->tile_shift), top = a->y_start + row * a->tile_rows;
    const int right = min(left + (1 << a->tile_shift), a->x_stop);
    const int bottom = min(top + a->tile_rows, a->y_stop);
    const Tile tile = {
        {left, top}, {right, bottom}, {left + (right - left) / 2, top + (bottom - top) / 2}};
    return tile;
}

/* For probes from `low` to `high` on the way from the anchor. Returns the manner that the patch
 * allows. Its sides are so short that floats place a probe in it to within 2^-12.5. */
INLINE int plan_patch(const Arguments *a, const Anchor *anchor, int level, const float *low,
                      const float *high, int *used, Patch *patch) {
    bool is_short = true, is_outside = false, is_inside = true;
    EACH (axis, 2) {
        const Spot spot = find_spot(a, anchor, level, axis);
        const float scale = level_scale(a, level, axis);
        const float origin = spot.fraction + (TIE_BREAK - TAPS / 2.0f);
        const float from = fma(low[axis], scale, origin), to = fma(high[axis], scale, origin);
        is_short &= from > -LONGEST_PATCH / 2 && to < LONGEST_PATCH / 2;
        if (!is_short)
            return DIRECTLY;
        const int unit = axis == U ? RUN : 1, side = level_side(a, level, axis);
        const int start = spot.index + (int)floor(from + (0.5f - LEEWAY)) & -unit;
        const int stop = spot.index + (int)floor(to + (0.5f + LEEWAY)) + TAPS + unit - 1 & -unit;
        is_outside |= stop <= 0 || start >= side;
        is_inside &= start >= 0 && stop <= side;
        patch->start[axis] = start;
        patch->size[axis] = stop - start;
        patch->origin[axis] = (float)(spot.index - start) + origin;
        patch->scales[axis] = scale;
    }
    if (is_outside && a->border == PF_FOLD_BACKGROUND)
        return AS_BACKGROUND;
    patch->pitch =
        (patch->size[U] - a->pitch_rest + a->pitch_unit - 1 & -a->pitch_unit) + a->pitch_rest;
    patch->offset = *used;
    const int pixel_bytes = (int)(is_packed(a, level) ? sizeof(Texel) : sizeof(Pixel));
    *used += patch->pitch * patch->size[V] * pixel_bytes + 15 & -16;
    if (*used > a->room_bytes)
        return DIRECTLY;
    patch->level = level;
    return is_inside ? FROM_PATCHES : FROM_PATCHES_AT_AN_EDGE;
}

INLINE Plan plan_tile(const Arguments *a, Tile tile) {
    const Anchor anchor = find_anchor(a, tile.middle[0], tile.middle[1]);
    Plan plan = {DIRECTLY};
    EACH (i, 8)
        plan.m[i] = i % 3 == 2 ? 0 : anchor.m[i];
    EACH (i, PATCHES)
        plan.patches[i].level = -1;
    plan.edges = find_edges(a, &anchor);
    const float tilt = fabs(plan.m[6]) * (float)(tile.middle[0] - tile.start[0]) +
                       fabs(plan.m[7]) * (float)(tile.middle[1] - tile.start[1]);
    if (!anchor.in_front || !(tilt < 0.25f))
        return plan;

    float low[] = {0, 0}, high[] = {0, 0}, way[2];
    const pf_footprint f = find_footprint(a, plan.m, low, 1);
    EACH (corner, 4) {
        const int x = corner % 2 ? tile.stop[0] - 1 : tile.start[0];
        const int y = corner / 2 ? tile.stop[1] - 1 : tile.start[1];
        find_way(plan.m, (float)(x - tile.middle[0]), (float)(y - tile.middle[1]), way);
        EACH (axis, 2) {
            /* NaN is kept, and makes the patch too long. */
            low[axis] = way[axis] > low[axis] ? low[axis] : way[axis];
            high[axis] = way[axis] < high[axis] ? high[axis] : way[axis];
        }
    }
    EACH (axis, PROBES ? 2 : 0) {
        /* Footprints grow towards the horizon. */
        const float spread =
            fma(probe_spread(f, axis) + pf_texel(f.level), 4 * tilt, probe_spread(f, axis));
        low[axis] -= spread;
        high[axis] += spread;
    }
    int used = 0;
    plan.manner = plan_patch(a, &anchor, f.level, low, high, &used, &plan.patches[0]);
    if (PATCHES > 1 && f.blend > 0) {
        const int next =
            plan_patch(a, &anchor, f.level + 1, low, high, &used, &plan.patches[PATCHES - 1]);
        plan.manner = next == plan.manner ? next : FROM_PATCHES_AT_AN_EDGE;
    }
    /* Other footprints than the middle's may reach the source. */
    if (FOOTPRINTS && PERSPECTIVE && plan.manner != DIRECTLY)
        plan.manner = FROM_PATCHES_AT_AN_EDGE;
    return plan;
}

/* Whether the patch has every tap of the footprint's probes of that level, around `centre`. */
INLINE bool patch_serves(const Patch *patch, int level, pf_footprint f, const float *centre) {
    bool serves = patch->level == level;
    EACH (axis, PERSPECTIVE && PROBES ? 2 : 0) {
        const float spread = probe_spread(f, axis) * patch->scales[axis];
        serves &= centre[axis] - spread > LEEWAY / 2 - 0.5f &&
                  centre[axis] + spread < (float)(patch->size[axis] - TAPS) + (0.5f - LEEWAY / 2);
    }
    return serves;
}

/* Samples the pixel (dx, dy) from the anchor, if the patches can. */
INLINE bool sample_patches(const Arguments *a, const Plan *plan, SHARED const u8 *room, float dx,
                           float dy, Pixel *pixel) {
    float way[2], centres[PATCHES][2];
    const float nearness = find_way(plan->m, dx, dy, way);
    const pf_footprint f = find_footprint(a, plan->m, way, nearness);
    if (plan->manner == FROM_PATCHES_AT_AN_EDGE && !sees_source(a, &plan->edges, way, f)) {
        *pixel = background(a);
        return true;
    }
    EACH (next, PATCHES) {
        const Patch *patch = &plan->patches[next];
        EACH (axis, 2)
            centres[next][axis] = fma(way[axis], patch->scales[axis], patch->origin[axis]);
        if (FOOTPRINTS && (!next || f.blend > 0) &&
            !patch_serves(patch, f.level + next, f, centres[next]))
            return false;
    }
    *pixel = no_pixel();
    EACH (next, PATCHES) {
        if (!next || f.blend > 0)
            add_probes(a, &plan->patches[next], room, f, centres[next], next, pixel);
    }
    return true;
}

/* A thread's pixels in a tile. */
typedef struct {
    i64 at[AXES];
    int x, top, step;
} Column;

INLINE Column find_column(const Arguments *a, const Source *source, Tile tile) {
    const int x = tile.start[0] + (THREAD & (1 << a->tile_shift) - 1);
    const int top = x < tile.stop[0] ? tile.start[1] + (THREAD >> a->tile_shift) : tile.stop[1];
    const Column column = {{source->at[IMAGE], source->at[PLANE], top, x, source->at[CHANNEL]},
                           x,
                           top,
                           THREADS >> a->tile_shift};
    return column;
}

/* For the samplers with one probe, whose patch serves all of the tile. */
INLINE void sample_tile_quickly(const Arguments *a, const Plan *plan, SHARED const u8 *room,
                                Tile tile, Column column) {
    const Patch *patch = &plan->patches[0];
    const float dx = (float)(column.x - tile.middle[0]), *m = plan->m;
    float dy = (float)(column.top - tile.middle[1]);
    _Pragma("unroll 4") for (int y = column.top; y < tile.stop[1]; y += column.step) {
        float position[2];
        find_way(m, dx, dy, position);
        EACH (axis, 2)
            position[axis] =
                PERSPECTIVE ? position[axis] + patch->origin[axis]
                            : fma(m[3 * axis + 1], dy, fma(m[3 * axis], dx, patch->origin[axis]));
        Pixel pixel = no_pixel();
#if PACKED
        u32 bytes[CHANNELS];
        u64 results[CHANNELS];
        sample_bytes(patch, room, position, bytes);
        EACH (c, CHANNELS) {
            results[c] = bytes[c];
            pixel.channels[c] = float_from_byte(bytes[c], 0);
        }
#else
        add_probe(patch, room, position, 1, &pixel);
#endif
#if STORES_BYTES
        store_write(a, column.at, 0, 1, results);
#else
        store_run(a, column.at, 0, 1, pixel.channels);
#endif
        column.at[Y] += column.step;
        dy += (float)column.step;
    }
}

INLINE void sample_tile(const Arguments *a, const Source *source, const Plan *plan,
                        SHARED const u8 *room, Tile tile) {
    Column column = find_column(a, source, tile);
    /* Rounded bytes of the background are exact anyway. */
    const bool is_quick =
        plan->manner == FROM_PATCHES || (PACKED && plan->manner == FROM_PATCHES_AT_AN_EDGE);
    if (!FOOTPRINTS && is_quick) {
        sample_tile_quickly(a, plan, room, tile, column);
        return;
    }
    if (plan->manner == AS_BACKGROUND) {
        const Pixel pixel = background(a);
        NO_UNROLL
        for (int y = column.top; y < tile.stop[1]; y += column.step, column.at[Y] += column.step)
            store_run(a, column.at, 0, 1, pixel.channels);
        return;
    }
    NO_UNROLL
    for (int y = column.top; y < tile.stop[1]; y += column.step, column.at[Y] += column.step) {
        Pixel pixel;
        if ((PACKED && !FOOTPRINTS) || plan->manner == DIRECTLY ||
            !sample_patches(a, plan, room, (float)(column.x - tile.middle[0]),
                            (float)(y - tile.middle[1]), &pixel))
            pixel = sample_directly(a, source, column.x, y);
        store_run(a, column.at, 0, 1, pixel.channels);
    }
}

INLINE void run_block(const Arguments *given, i64 block, SHARED u8 *shared) {
    /* A constant saves the stores their additions. */
    Arguments arguments = *given;
    arguments.lane_stride = LANE_STRIDE ? LANE_STRIDE : given->lane_stride;
    const Arguments *a = &arguments;

    SHARED Level *levels = (SHARED Level *)(shared + a->stack * PLAN_BYTES);
    SHARED u8 *room = shared + a->stack * PLAN_BYTES + LEVELS * LEVEL_BYTES;
    Source source = {{0}, levels};
    source.at[CHANNEL] = SPLITS_CHANNELS ? take_digit(&block, a->channel_groups) * CHANNELS : 0;
    const int column = (int)take_digit(&block, a->across);
    int first_row = (int)block * a->stack;
    if (block >= a->down) {
        first_row = (int)take_digit(&block, a->down) * a->stack;
        source.at[PLANE] = take_digit(&block, a->planes);
        source.at[IMAGE] = block;
    }
    const int count = min(a->stack, a->tiles_down - first_row);
    if (THREAD < count)
        *(SHARED Plan *)(shared + THREAD * PLAN_BYTES) =
            plan_tile(a, find_tile(a, column, first_row + THREAD));
    if (THREAD == THREADS - 1)
        note_levels(a, source.at, levels);

    NO_UNROLL
    for (int i = 0; i < count; i++) {
        BARRIER();
        SHARED const Plan *planned = (SHARED const Plan *)(shared + i * PLAN_BYTES);
        NO_UNROLL
        for (int next = 0; next < PATCHES; next++) {
            const Patch patch = planned->patches[next];
            if (patch.level >= 0)
                fill_patch(a, &source, &patch, room);
        }
        BARRIER();
        const Plan plan = *planned;
        sample_tile(a, &source, &plan, room, find_tile(a, column, first_row + i));
    }
}
