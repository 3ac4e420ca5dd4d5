/* A patch is the rectangle of a level that a tile's taps need, in shared memory, with the load
 * program and the border rule applied. If PACKED, a pixel of the first level is a word of bytes,
 * and its taps are summed in integers. */

typedef struct {
    int level; /* -1 if there is no patch */
    int start[2], size[2];
    int pitch, offset; /* in pixels, and in bytes of the block's room for patches */
    u32 bias;          /* the offset, less what ROUNDER adds to a tap's */
    /* The anchor in the patch, less half the taps: a position so counted rounds to its first tap.
     */
    float origin[2];
    float scales[2];
} Patch;

#if PACKED
typedef u32 Texel;
#else
typedef Pixel Texel;
#endif

typedef struct {
    Texel texels[RUN];
} Run;

/* Compilers would write it word by word, and the threads' words share banks. */
INLINE void put_run(SHARED u8 *to, Run run) {
    enum { VECTORS = sizeof(Run) % 16 ? 0 : sizeof(Run) / 16 };
    union {
        Run run;
        uint4 vectors[VECTORS + 1];
    } both;
    both.run = run;
    EACH (i, VECTORS)
        ((SHARED uint4 *)to)[i] = both.vectors[i];
    if (VECTORS == 0)
        *(SHARED Run *)to = run;
}

INLINE bool is_packed(const Arguments *a, int level) {
    return PACKED && is_first_level(a, level);
}

INLINE Texel texel_of(Pixel pixel) {
#if PACKED
    u32 word = 0;
    EACH (c, CHANNELS)
        word = permute_bytes(word, float_bits(pixel.channels[c] + ROUNDER),
                             0x3210 + ((4 - c) << 4 * c));
    return word;
#else
    return pixel;
#endif
}

/* Where the load program only fetches bytes that lie side by side, they need no arithmetic. */
INLINE Run compute_run(const Arguments *a, const Source *source, int x, int y,
                       const load_raw *raw) {
    Run run;
#if BYTE_PITCH
    u32 words[RUN * BYTE_PITCH / 4];
    settle_words(words, raw->words0, RUN * BYTE_PITCH / 4, sizeof raw->words0 > sizeof words);
    EACH (i, RUN) {
        const int byte = i * BYTE_PITCH;
        run.texels[i] =
            funnel_shift(words[byte / 4], words[(byte + CHANNELS - 1) / 4], 8 * (byte % 4));
    }
#else
    Pixel pixels[RUN];
    compute_first(a, source, x, y, raw, pixels);
    EACH (i, RUN)
        run.texels[i] = texel_of(pixels[i]);
#endif
    return run;
}

/* A thread's way through the cells of a rectangle, THREADS at a step. */
typedef struct {
    int column, row, columns, right, down;
} Walk;

/* Floats divide numbers as small as these exactly enough. */
INLINE Walk start_walk(int columns) {
    const float per_column = quick_reciprocal((float)columns);
    const int row = (int)(((float)THREAD + 0.5f) * per_column);
    const int down = (int)((THREADS + 0.5f) * per_column);
    const Walk walk = {THREAD - row * columns, row, columns, THREADS - down * columns, down};
    return walk;
}

INLINE void step_walk(Walk *walk) {
    const bool wraps = walk->column + walk->right >= walk->columns;
    walk->column += walk->right - (wraps ? walk->columns : 0);
    walk->row += walk->down + wraps;
}

/* The pixels that must exist before and after a run for it to be fetched whole. */
INLINE int run_margin(bool after) {
    int margin = 0;
    EACH (i, 8)
        margin += after ? !load_is_inside(-8, RUN + i) : !load_is_inside(-i, RUN + 8);
    return margin;
}

/* Of a level. */
typedef struct {
    int start[2], stop[2];
} Part;

/* Fills a part that may be read as it lies, and has BATCH rows or more. A thread fetches so many
 * runs above each other at once. The last ones are moved up, and write some bytes again. */
INLINE void fill_by_runs(const Arguments *a, const Source *source, const Patch *patch,
                         bool is_first, Part part, SHARED u8 *room) {
    const Level level = find_level(a, source, patch->level, is_first);
    const u32 run = is_first ? RUN : 1;
    const int size = (int)(is_first ? sizeof(Texel) : sizeof(Pixel));
    NO_UNROLL
    for (Walk walk = start_walk((int)((u32)(part.stop[U] - part.start[U]) / run));
         part.start[V] + walk.row * BATCH < part.stop[V]; step_walk(&walk)) {
        const int x = part.start[U] + walk.column * (int)run;
        const int top = min(part.start[V] + walk.row * BATCH, part.stop[V] - BATCH);
        const int place = (top - patch->start[V]) * patch->pitch + x - patch->start[U];
        SHARED u8 *to = room + (patch->offset + place * size);
        if (is_first) {
            load_raw raw[BATCH];
            EACH (i, BATCH)
                fetch_first(a, source, x, (i64)top + i, true, &raw[i]);
            EACH (i, BATCH)
                put_run(to + i * patch->pitch * size, compute_run(a, source, x, top + i, &raw[i]));
        } else {
            Pixel pixels[BATCH];
            EACH (i, BATCH)
                pixels[i] = read_later(&level, x, (i64)top + i);
            EACH (i, BATCH)
                *(SHARED Pixel *)(to + i * patch->pitch * size) = pixels[i];
        }
    }
}

INLINE void put_pixel(const Patch *patch, bool is_first, int place, Pixel pixel, SHARED u8 *room) {
    if (is_first)
        ((SHARED Texel *)(room + patch->offset))[place] = texel_of(pixel);
    else
        ((SHARED Pixel *)(room + patch->offset))[place] = pixel;
}

INLINE void surround_with_background(const Arguments *a, const Patch *patch, bool is_first,
                                     Part part, SHARED u8 *room) {
    NO_UNROLL
    for (Walk walk = start_walk(patch->size[U]); walk.row < patch->size[V]; step_walk(&walk)) {
        const int x = patch->start[U] + walk.column, y = patch->start[V] + walk.row;
        if (x < part.start[U] || x >= part.stop[U] || y < part.start[V] || y >= part.stop[V])
            put_pixel(patch, is_first, walk.row * patch->pitch + walk.column, background(a), room);
    }
}

/* Fills any part of a patch, pixel by pixel. */
INLINE void fill_by_pixels(const Arguments *a, const Source *source, const Patch *patch,
                           bool is_first, Part part, SHARED u8 *room) {
    enum { AT_ONCE = BATCH > 2 ? 2 : BATCH };
    const Level level = find_level(a, source, patch->level, is_first);
    const int rows = part.stop[V] - part.start[V];
    NO_UNROLL
    for (Walk walk = start_walk(part.stop[U] - part.start[U]); walk.row < rows;) {
        int places[AT_ONCE];
        Tap taps[AT_ONCE][2];
        EACH (i, AT_ONCE) {
            const int x = part.start[U] + walk.column, y = part.start[V] + min(walk.row, rows - 1);
            places[i] =
                walk.row < rows ? (y - patch->start[V]) * patch->pitch + x - patch->start[U] : -1;
            taps[i][U] = find_tap(a, &level, U, x);
            taps[i][V] = find_tap(a, &level, V, y);
            step_walk(&walk);
        }
        Pixel pixels[AT_ONCE];
        EACH (i, AT_ONCE)
            pixels[i] = read_pixel(a, source, &level, is_first, taps[i][U], taps[i][V]);
        EACH (i, AT_ONCE) {
            if (places[i] >= 0)
                put_pixel(patch, is_first, places[i], pixels[i], room);
        }
    }
}

/* Fills the patch's core, which may be read as it lies, and then the four sides around that. */
INLINE void fill_patch(const Arguments *a, const Source *source, const Patch *patch, bool is_first,
                       SHARED u8 *room) {
    const Level level = find_level(a, source, patch->level, is_first);
    Part all, core;
    bool is_cut = false;
    EACH (axis, 2) {
        all.start[axis] = patch->start[axis];
        all.stop[axis] = patch->start[axis] + patch->size[axis];
        if (a->border == PF_FOLD_BACKGROUND) {
            /* Even within the level, no tap lies on what may not be read. */
            is_cut |= all.start[axis] < level.start[axis] || all.stop[axis] > level.stop[axis];
            all.start[axis] = max(all.start[axis], level.start[axis]);
            all.stop[axis] = min(all.stop[axis], level.stop[axis]);
        }
        const bool by_runs = is_first && axis == U;
        const int unit = by_runs ? RUN : 1;
        const int first = level.start[axis] + (by_runs ? run_margin(false) : 0) + unit - 1 & -unit;
        const int last = level.stop[axis] - (by_runs ? run_margin(true) : 0) & -unit;
        core.start[axis] = min(max(all.start[axis], first), all.stop[axis]);
        core.stop[axis] = max(min(all.stop[axis], last), core.start[axis]);
    }
    if (core.stop[V] - core.start[V] < BATCH)
        core.stop[V] = core.start[V];
    if (is_cut)
        surround_with_background(a, patch, is_first, all, room);
    if (core.start[U] < core.stop[U])
        fill_by_runs(a, source, patch, is_first, core, room);
    if (core.stop[U] - core.start[U] == patch->size[U] &&
        core.stop[V] - core.start[V] == patch->size[V])
        return;
    NO_UNROLL
    for (int side = 0; side < 4; side++) {
        const Part part = {{side == 3 ? core.stop[U] : all.start[U], side == 0   ? all.start[V]
                                                                     : side == 1 ? core.stop[V]
                                                                                 : core.start[V]},
                           {side == 2 ? core.start[U] : all.stop[U], side == 0   ? core.start[V]
                                                                     : side == 1 ? all.stop[V]
                                                                                 : core.stop[V]}};
        if (part.start[U] < part.stop[U] && part.start[V] < part.stop[V])
            fill_by_pixels(a, source, patch, is_first, part, room);
    }
}

INLINE void place_in_patch(const Patch *patch, const float *way, float *position) {
    EACH (axis, 2)
        position[axis] = fma(way[axis], patch->scales[axis], patch->origin[axis]);
}

/* Returns a position's first tap, and gives how far it is past the middle of its taps. */
INLINE SHARED const u8 *find_taps(const Patch *patch, SHARED const u8 *room, u32 size,
                                  const float *position, float *past) {
    u32 bits[2];
    EACH (axis, 2) {
        const float rounded = position[axis] + ROUNDER;
        bits[axis] = float_bits(rounded);
        past[axis] = position[axis] - (rounded - ROUNDER);
    }
    return room + (int)(bits[V] * ((u32)patch->pitch * size) + (bits[U] * size + patch->bias));
}

INLINE void add_probe(const Patch *patch, SHARED const u8 *room, const float *position, real share,
                      Pixel *sum) {
    float past[2];
    SHARED const Pixel *taps =
        (SHARED const Pixel *)find_taps(patch, room, sizeof(Pixel), position, past);
    EACH (j, TAPS) {
        const real weight = share * tap_weight(j, past[V] + 0.5f);
        EACH (i, TAPS)
            add_pixel(sum, taps[j * patch->pitch + i], weight * tap_weight(i, past[U] + 0.5f));
    }
}

#if PACKED
/* Weights have 16 bits, of which the cubic's need one for their sign. Their errors come to less
 * than 0.02 levels for four taps, and 0.08 for sixteen. */
#define WEIGHT_BITS (TAPS == 4 ? 15 : 16)
#define WHOLE_WEIGHT ((1 << WEIGHT_BITS) - 1.0f)

/* Adds the probe, times WHOLE_WEIGHT, to each channel's sum. */
INLINE void add_packed_probe(const Patch *patch, SHARED const u8 *room, const float *position,
                             int *sums) {
    float past[2], across[TAPS];
    SHARED const u32 *taps = (SHARED const u32 *)find_taps(patch, room, 4, position, past);
    EACH (i, TAPS)
        across[i] = TAPS == 2 ? fma(past[U], i ? WHOLE_WEIGHT : -WHOLE_WEIGHT, WHOLE_WEIGHT / 2)
                              : WHOLE_WEIGHT * tap_weight(i, past[U] + 0.5f);
    EACH (j, TAPS) {
        const float down =
            TAPS == 2 ? 0.5f + (j ? past[V] : -past[V]) : tap_weight(j, past[V] + 0.5f);
        SHARED const u32 *row = taps + j * patch->pitch;
        EVERY (i, TAPS - 1, 2) {
            const u32 weights =
                permute_bytes(float_bits(fma(across[i], down, ROUNDER)),
                              float_bits(fma(across[i + 1], down, ROUNDER)), 0x5410);
            EACH (c, CHANNELS) {
                const u32 pairs = permute_bytes(row[i], row[i + 1], c < 2 ? 0x5140 : 0x7362);
                sums[c] = add_pair(sums[c], weights, TAPS == 4, pairs, c % 2);
            }
        }
    }
}

/* The rounded bytes of one probe. */
INLINE void sample_bytes(const Patch *patch, SHARED const u8 *room, const float *position,
                         u32 *bytes) {
    int sums[CHANNELS];
    EACH (c, CHANNELS)
        sums[c] = 1 << (WEIGHT_BITS - 1);
    add_packed_probe(patch, room, position, sums);
    float past[2];
    SHARED const u32 *word = (SHARED const u32 *)find_taps(patch, room, 4, position, past);
    EACH (c, CHANNELS)
        bytes[c] = TAPS == 1   ? *word >> 8 * c & 255
                   : TAPS == 2 ? (u32)sums[c] >> WEIGHT_BITS
                               : (u32)min(max(sums[c] >> WEIGHT_BITS, 0), 255);
}
#endif

/* Adds the footprint's probes of its level, or of the `next`, to the sums of `count` pixels, which
 * lie those ways from the anchor. */
INLINE void add_probes(const Arguments *a, const Patch *patch, SHARED const u8 *room,
                       pf_footprint f, const float *ways, int count, bool next, Pixel *pixels) {
    const real share = probe_share(f, next);
    float centres[ROWS][2], position[2];
    EACH (i, count)
        place_in_patch(patch, ways + 2 * i, centres[i]);
#if PACKED
    if (!next && is_packed(a, patch->level)) {
        int sums[ROWS][CHANNELS] = {{0}};
        EACH_PROBE(sidesteps, f.across) {
            EACH_PROBE(steps, f.along) {
                EACH (i, count) {
                    place_probe(f, centres[i], patch->scales, steps, sidesteps, position);
                    add_packed_probe(patch, room, position, sums[i]);
                }
            }
        }
        EACH (i, count) {
            EACH (c, CHANNELS)
                pixels[i].channels[c] = (float)sums[i][c] * (share * (1 / WHOLE_WEIGHT));
        }
        return;
    }
#endif
    EACH_PROBE(sidesteps, f.across) {
        EACH_PROBE(steps, f.along) {
            EACH (i, count) {
                place_probe(f, centres[i], patch->scales, steps, sidesteps, position);
                add_probe(patch, room, position, share, &pixels[i]);
            }
        }
    }
}
