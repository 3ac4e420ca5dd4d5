/* A warp, with any sampler. A block takes tiles that lie far apart, and one thread plans each: it
 * finds the anchor at the tile's middle, and the patches around that. The block then fills and
 * samples one tile's after another. Neighbouring threads take neighbouring pixels, and walk down.
 *
 * Patches are only a short cut. Where they do not fit, near a horizon, or for a pixel that wants
 * another level than its tile's middle, pixels are sampled directly. */

#define PATCHES (BLENDS && LEVELS ? 2 : 1)
/* More than any error of a position, in a patch. */
#define LEEWAY 0x1p-6f

/* How a tile is computed. */
enum { DIRECTLY, AS_BACKGROUND, FROM_PATCHES, FROM_PATCHES_AT_AN_EDGE };

/* Output pixels, x first. */
typedef struct {
    int start[2], stop[2], middle[2];
} Tile;

typedef struct {
    i64 image, plane, channel;
    Tile tile;
    int manner;
    int is_quick;           /* whether the patches serve every pixel, with the middle's footprint */
    pf_footprint footprint; /* the middle's */
    float m[8];
    Edges edges;
    Patch patches[PATCHES];
} Plan;

typedef char plan_fits[sizeof(Plan) <= PLAN_BYTES ? 1 : -1];
typedef char level_fits[sizeof(Level) <= LEVEL_BYTES ? 1 : -1];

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
    patch->bias = (u32)*used - float_bits(ROUNDER) * (u32)((patch->pitch + 1) * pixel_bytes);
    *used += patch->pitch * patch->size[V] * pixel_bytes + 15 & -16;
    if (*used > a->room_bytes)
        return DIRECTLY;
    patch->level = level;
    return is_inside ? FROM_PATCHES : FROM_PATCHES_AT_AN_EDGE;
}

/* The least and the greatest ways from the anchor to a tile's pixels, and at least the longest
 * stretch of any. NaN is kept, and makes a patch too long. */
typedef struct {
    float low[2], high[2], stretch;
} Extent;

/* Slopes times the divisor are linear in the position, so the corners bound them too. */
INLINE Extent find_extent(const float *m, Tile tile) {
    Extent extent = {{0, 0}, {0, 0}, 0};
    float nearest = 1, way[2];
    EACH (corner, 4) {
        const int x = corner % 2 ? tile.stop[0] - 1 : tile.start[0];
        const int y = corner / 2 ? tile.stop[1] - 1 : tile.start[1];
        nearest = fmax(nearest,
                       find_way(m, (float)(x - tile.middle[0]), (float)(y - tile.middle[1]), way));
        EACH (axis, 2) {
            extent.low[axis] = way[axis] > extent.low[axis] ? extent.low[axis] : way[axis];
            extent.high[axis] = way[axis] < extent.high[axis] ? extent.high[axis] : way[axis];
        }
        extent.stretch = fmax(extent.stretch, longest_stretch(pf_slopes_at(m, way[U], way[V], 1)));
    }
    extent.stretch *= nearest;
    return extent;
}

/* With any footprint that the tile's pixels may have. */
INLINE bool may_see_source(const Arguments *a, const Edges *edges, const Extent *extent) {
    const float reach = fma(2.0f, extent->stretch, pf_texel(a->first_level));
    bool is_outside = false;
    EACH (axis, 2)
        is_outside |= extent->high[axis] + reach < edges->low[axis] ||
                      extent->low[axis] - reach > edges->high[axis];
    return !is_outside || a->border != PF_FOLD_BACKGROUND;
}

INLINE Plan plan_tile(const Arguments *a, i64 index) {
    Plan plan = {0};
    plan.channel = SPLITS_CHANNELS ? take_digit(&index, a->channel_groups) * CHANNELS : 0;
    const int column = (int)take_digit(&index, a->across);
    int row = (int)index;
    if (index >= a->down) {
        row = (int)take_digit(&index, a->down);
        plan.plane = take_digit(&index, a->planes);
        plan.image = index;
    }
    /* Each row begins somewhere else, so that no block has only corners, which cost less. */
    const u32 turn = (u32)row * 0x9e3779b1 >> 16;
    const Tile tile = plan.tile = find_tile(a, (int)((column + turn) % (u32)a->across), row);
    const Anchor anchor = find_anchor(a, tile.middle[0], tile.middle[1]);
    plan.manner = DIRECTLY;
    EACH (i, 8)
        plan.m[i] = i % 3 == 2 ? 0 : anchor.m[i];
    EACH (i, PATCHES)
        plan.patches[i].level = -1;
    plan.edges = find_edges(a, &anchor);
    const float tilt = fabs(plan.m[6]) * (float)(tile.middle[0] - tile.start[0]) +
                       fabs(plan.m[7]) * (float)(tile.middle[1] - tile.start[1]);
    if (!(tilt < 0.25f))
        return plan;
    plan.manner = AS_BACKGROUND;
    if (!anchor.in_front)
        return plan;

    const float here[] = {0, 0};
    const pf_footprint f = plan.footprint = find_footprint(a, plan.m, here, 1);
    Extent extent = find_extent(plan.m, tile);
    if (FOOTPRINTS && PERSPECTIVE && !may_see_source(a, &plan.edges, &extent))
        return plan;
    float *low = extent.low, *high = extent.high;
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
    if (FOOTPRINTS && PERSPECTIVE && plan.manner == AS_BACKGROUND)
        plan.manner = FROM_PATCHES_AT_AN_EDGE;
    const bool is_even = !FOOTPRINTS || !PERSPECTIVE || (extent.stretch <= 1 && f.level == 0);
    const bool has_patches =
        plan.patches[0].level >= 0 && (f.blend == 0 || plan.patches[PATCHES - 1].level >= 0);
    /* Rounded bytes of the background are exact anyway. */
    plan.is_quick = is_even && has_patches && (PACKED || plan.manner == FROM_PATCHES);
    return plan;
}

/* Whether the patch has every tap of the footprint's probes of that level, at that way. */
INLINE bool patch_serves(const Patch *patch, int level, pf_footprint f, const float *way) {
    bool serves = patch->level == level;
    float centre[2];
    place_in_patch(patch, way, centre);
    EACH (axis, PERSPECTIVE && PROBES ? 2 : 0) {
        const float spread = probe_spread(f, axis) * patch->scales[axis];
        serves &= centre[axis] - spread > LEEWAY / 2 - 0.5f &&
                  centre[axis] + spread < (float)(patch->size[axis] - TAPS) + (0.5f - LEEWAY / 2);
    }
    return serves;
}

/* For `count` pixels with one footprint, which the patches serve. */
INLINE void sample_footprints(const Arguments *a, const Plan *plan, SHARED const u8 *room,
                              pf_footprint f, const float *ways, int count, Pixel *pixels) {
    EACH (i, count)
        pixels[i] = no_pixel();
    EACH (next, PATCHES) {
        if (!next || f.blend > 0)
            add_probes(a, &plan->patches[next], room, f, ways, count, next, pixels);
    }
}

/* Samples the pixel (dx, dy) from the anchor, if the patches can. */
INLINE bool sample_patches(const Arguments *a, const Plan *plan, SHARED const u8 *room, float dx,
                           float dy, Pixel *pixel) {
    float way[2];
    const float nearness = find_way(plan->m, dx, dy, way);
    const pf_footprint f =
        FOOTPRINTS && !PERSPECTIVE ? plan->footprint : find_footprint(a, plan->m, way, nearness);
    if (plan->manner == FROM_PATCHES_AT_AN_EDGE && !sees_source(a, &plan->edges, way, f)) {
        *pixel = background(a);
        return true;
    }
    EACH (next, FOOTPRINTS ? PATCHES : 0) {
        if ((!next || f.blend > 0) && !patch_serves(&plan->patches[next], f.level + next, f, way))
            return false;
    }
    sample_footprints(a, plan, room, f, way, 1, pixel);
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

/* Samples and stores `count` pixels of a column, and moves down. */
#if FOOTPRINTS && !PERSPECTIVE
INLINE void sample_quickly(const Arguments *a, const Plan *plan, SHARED const u8 *room, float dx,
                           float *dy, int count, Column *column) {
    float ways[2 * ROWS];
    EACH (i, count) {
        find_way(plan->m, dx, *dy, ways + 2 * i);
        *dy += (float)column->step;
    }
    Pixel pixels[ROWS];
    sample_footprints(a, plan, room, plan->footprint, ways, count, pixels);
    EACH (i, count) {
        store_run(a, column->at, 0, 1, pixels[i].channels);
        column->at[Y] += column->step;
    }
}
#else
/* Each takes one probe of level 0. */
INLINE void sample_quickly(const Arguments *a, const Plan *plan, SHARED const u8 *room, float dx,
                           float *dy, int count, Column *column) {
    const Patch *patch = &plan->patches[0];
    const float *m = plan->m;
#if PACKED
    u32 bytes[ROWS][CHANNELS];
#else
    Pixel pixels[ROWS];
#endif
    EACH (i, count) {
        float position[2];
        find_way(m, dx, *dy, position);
        EACH (axis, 2)
            position[axis] =
                PERSPECTIVE ? position[axis] + patch->origin[axis]
                            : fma(m[3 * axis + 1], *dy, fma(m[3 * axis], dx, patch->origin[axis]));
        *dy += (float)column->step;
#if PACKED
        sample_bytes(patch, room, position, bytes[i]);
#else
        pixels[i] = no_pixel();
        add_probe(patch, room, position, 1, &pixels[i]);
#endif
    }
    EACH (i, count) {
#if STORES_BYTES
        u64 results[CHANNELS];
        EACH (c, CHANNELS)
            results[c] = bytes[i][c];
        store_write(a, column->at, 0, 1, results);
#elif PACKED
        float values[CHANNELS];
        EACH (c, CHANNELS)
            values[c] = float_from_byte(bytes[i][c], 0);
        store_run(a, column->at, 0, 1, values);
#else
        store_run(a, column->at, 0, 1, pixels[i].channels);
#endif
        column->at[Y] += column->step;
    }
}
#endif

INLINE void sample_tile_quickly(const Arguments *a, const Plan *plan, SHARED const u8 *room,
                                Tile tile, Column column) {
    const float dx = (float)(column.x - tile.middle[0]);
    float dy = (float)(column.top - tile.middle[1]);
    int left = tile.stop[1] - column.top;
    NO_UNROLL
    for (; left > (ROWS - 1) * column.step; left -= ROWS * column.step)
        sample_quickly(a, plan, room, dx, &dy, ROWS, &column);
    NO_UNROLL
    for (; ROWS > 1 && left > 0; left -= column.step)
        sample_quickly(a, plan, room, dx, &dy, 1, &column);
}

INLINE void sample_tile(const Arguments *a, const Source *source, const Plan *plan,
                        SHARED const u8 *room, Tile tile) {
    Column column = find_column(a, source, tile);
    if (plan->is_quick) {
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
        if ((PACKED && !(FOOTPRINTS && PERSPECTIVE) && !BLENDS) || plan->manner == DIRECTLY ||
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
    const int count = a->stack - (block >= a->full_blocks);
    if (THREAD < count)
        *(SHARED Plan *)(shared + THREAD * PLAN_BYTES) = plan_tile(a, block + THREAD * a->blocks);
    if (THREAD == THREADS - 1)
        note_levels(a, levels);

    NO_UNROLL
    for (int i = 0; i < count; i++) {
        BARRIER();
        SHARED const Plan *planned = (SHARED const Plan *)(shared + i * PLAN_BYTES);
        const Source source = {
            {planned->image, planned->plane, 0, 0, SPLITS_CHANNELS ? planned->channel : 0}, levels};
        NO_UNROLL
        for (int next = 0; next < PATCHES; next++) {
            const Patch patch = planned->patches[next];
            if (patch.level >= 0) {
                if (is_first_level(a, patch.level))
                    fill_patch(a, &source, &patch, true, room);
                else
                    fill_patch(a, &source, &patch, false, room);
            }
        }
        BARRIER();
        const Plan plan = *planned;
        sample_tile(a, &source, &plan, room, plan.tile);
    }
}
