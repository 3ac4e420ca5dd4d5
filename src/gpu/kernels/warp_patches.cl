/* A patch is the rectangle of a level that a tile's taps need, in shared memory, with the load
 * program and the border rule applied. If PACKED, a pixel of the first level is a word of bytes,
 * and its taps are summed in integers. */

typedef struct {
    int level; /* -1 if there is no patch */
    int start[2], size[2];
    int pitch, offset; /* in pixels, and in bytes of the block's room for patches */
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

typedef struct __attribute__((aligned(RUN_ALIGNMENT))) {
    Texel texels[RUN];
} Run;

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
    EACH (i, RUN) {
        const int byte = i * BYTE_PITCH;
        run.texels[i] = funnel_shift(raw->words0[byte / 4], raw->words0[(byte + CHANNELS - 1) / 4],
                                     8 * (byte % 4));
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

/* Fills that part of a patch of the first level, by whole runs. A thread keeps to one column. */
INLINE void fill_by_runs(const Arguments *a, const Source *source, const Patch *patch,
                         const int *start, const int *stop, SHARED u8 *room) {
    const Walk walk = start_walk((stop[U] - start[U]) / RUN);
    const int x = start[U] + walk.column * RUN;
    if (walk.row >= walk.down)
        return;
    SHARED Texel *column = (SHARED Texel *)(room + patch->offset) + (x - patch->start[U]);
    NO_UNROLL
    for (int top = start[V] + walk.row; top < stop[V]; top += BATCH * walk.down) {
        load_raw raw[BATCH];
        EACH (i, BATCH)
            fetch_first(a, source, x, min(top + i * walk.down, stop[V] - 1), true, &raw[i]);
        EACH (i, BATCH) {
            const int y = top + i * walk.down;
            if (y < stop[V])
                *(SHARED Run *)(column + (y - patch->start[V]) * patch->pitch) =
                    compute_run(a, source, x, y, &raw[i]);
        }
    }
}

/* Fills all of a patch but that part, pixel by pixel. */
INLINE void fill_by_pixels(const Arguments *a, const Source *source, const Patch *patch,
                           bool is_first, const int *start, const int *stop, SHARED u8 *room) {
    enum { AT_ONCE = BATCH > 2 ? 2 : BATCH };
    const Level level = find_level(a, source, patch->level, is_first);
    NO_UNROLL
    for (Walk walk = start_walk(patch->size[U]); walk.row < patch->size[V];) {
        int places[AT_ONCE], columns[AT_ONCE], rows[AT_ONCE], any = -1;
        EACH (i, AT_ONCE) {
            const int x = patch->start[U] + walk.column, y = patch->start[V] + walk.row;
            const bool filled = x >= start[U] && x < stop[U] && y >= start[V] && y < stop[V];
            places[i] =
                filled || walk.row >= patch->size[V] ? -1 : walk.row * patch->pitch + walk.column;
            columns[i] = x;
            rows[i] = y;
            any &= places[i];
            step_walk(&walk);
        }
        if (any < 0)
            continue;
        EACH (i, AT_ONCE) {
            columns[i] = pf_fold(columns[i], level_side(a, patch->level, U), a->border);
            rows[i] = pf_fold(rows[i], level_side(a, patch->level, V), a->border);
        }
        Pixel pixels[AT_ONCE];
        EACH (i, AT_ONCE)
            pixels[i] = read_pixel(a, source, &level, is_first, columns[i], rows[i]);
        EACH (i, AT_ONCE) {
            if (places[i] >= 0 && is_first)
                ((SHARED Texel *)(room + patch->offset))[places[i]] = texel_of(pixels[i]);
            else if (places[i] >= 0)
                ((SHARED Pixel *)(room + patch->offset))[places[i]] = pixels[i];
        }
    }
}

INLINE void fill_patch(const Arguments *a, const Source *source, const Patch *patch,
                       SHARED u8 *room) {
    const int right = patch->start[U] + patch->size[U], bottom = patch->start[V] + patch->size[V];
    int start[] = {max(patch->start[U], a->left + run_margin(false) + RUN - 1 & -RUN),
                   max(patch->start[V], a->top)};
    int stop[] = {min(right, a->right - run_margin(true) & -RUN), min(bottom, a->bottom)};
    stop[U] = is_first_level(a, patch->level) ? min(stop[U], start[U] + RUN * THREADS) : start[U];
    if (start[U] < stop[U])
        fill_by_runs(a, source, patch, start, stop, room);
    if (!is_first_level(a, patch->level))
        fill_by_pixels(a, source, patch, false, start, stop, room);
    else if (start[U] > patch->start[U] || start[V] > patch->start[V] || stop[U] < right ||
             stop[V] < bottom)
        fill_by_pixels(a, source, patch, true, start, stop, room);
}

/* Returns the place of a position's first tap, and gives how far it is past the middle of its taps.
 */
INLINE int find_taps(const Patch *patch, const float *position, float *past) {
    u32 bits[2];
    EACH (axis, 2) {
        const float rounded = position[axis] + ROUNDER;
        bits[axis] = float_bits(rounded);
        past[axis] = position[axis] - (rounded - ROUNDER);
    }
    const u32 pitch = (u32)patch->pitch;
    return (int)(bits[V] * pitch + bits[U] - float_bits(ROUNDER) * (pitch + 1));
}

INLINE void add_probe(const Patch *patch, SHARED const u8 *room, const float *position, real share,
                      Pixel *sum) {
    float past[2];
    SHARED const Pixel *taps =
        (SHARED const Pixel *)(room + patch->offset) + find_taps(patch, position, past);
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
    SHARED const u32 *taps =
        (SHARED const u32 *)(room + patch->offset) + find_taps(patch, position, past);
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
    SHARED const u32 *words = (SHARED const u32 *)(room + patch->offset);
    EACH (c, CHANNELS)
        bytes[c] = TAPS == 1   ? words[find_taps(patch, position, past)] >> 8 * c & 255
                   : TAPS == 2 ? (u32)sums[c] >> WEIGHT_BITS
                               : (u32)min(max(sums[c] >> WEIGHT_BITS, 0), 255);
}
#endif

/* Adds the footprint's probes of its level, or of the `next`, around `centre`. */
INLINE void add_probes(const Arguments *a, const Patch *patch, SHARED const u8 *room,
                       pf_footprint f, const float *centre, bool next, Pixel *sum) {
    const real share = probe_share(f, next);
    float position[2];
#if PACKED
    if (!next && is_packed(a, patch->level)) {
        int sums[CHANNELS] = {0};
        NO_UNROLL
        for (int j = 0; j < f.across; j++) {
            NO_UNROLL
            for (int i = 0; i < f.along; i++) {
                place_probe(f, centre, patch->scales, i, j, position);
                add_packed_probe(patch, room, position, sums);
            }
        }
        EACH (c, CHANNELS)
            sum->channels[c] = (float)sums[c] * (share * (1 / WHOLE_WEIGHT));
        return;
    }
#endif
    NO_UNROLL
    for (int j = 0; j < f.across; j++) {
        NO_UNROLL
        for (int i = 0; i < f.along; i++) {
            place_probe(f, centre, patch->scales, i, j, position);
            add_probe(patch, room, position, share, sum);
        }
    }
}
