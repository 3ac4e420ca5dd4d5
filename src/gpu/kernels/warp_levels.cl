/* Reading the source and its pyramid from global memory, under the border rule. The first level
 * comes through the load program, and the LEVELS after it lie ready. */

/* Samples are summed as these. The sampler point only copies, perhaps integers. */
#if TAPS > 1
typedef filtered_value real;
#else
typedef float real;
#endif

typedef struct __attribute__((aligned(PIXEL_ALIGNMENT))) {
    filtered_value channels[CHANNELS];
} Pixel;

typedef struct {
    GLOBAL const u8 *memory; /* this and the next two are for later levels */
    i64 offset, strides[AXES];
    int start[2], stop[2]; /* of what may be read */
    int sides[2];
} Level;

/* What a block's threads share. */
typedef struct {
    i64 at[AXES]; /* the image, the plane and the first channel */
    SHARED const Level *levels;
} Source;

INLINE Pixel background(const Arguments *a) {
    const i64 bits[] = {a->background0,  a->background1,  a->background2,  a->background3,
                        a->background4,  a->background5,  a->background6,  a->background7,
                        a->background8,  a->background9,  a->background10, a->background11,
                        a->background12, a->background13, a->background14, a->background15};
    Pixel pixel;
    EACH (c, CHANNELS) {
        union {
            i64 bits;
            filtered_value value;
        } both;
        both.bits = bits[c];
        pixel.channels[c] = both.value;
    }
    return pixel;
}

#define NOTE_LEVEL(i)                                                                              \
    if (i < a->last_level - a->first_level) {                                                      \
        const Level level = {a->level##i##_memory,                                                 \
                             a->level_offset##i,                                                   \
                             {a->level_images##i, a->level_planes##i, a->level_rows##i,            \
                              a->level_columns##i, a->level_channels##i},                          \
                             {(int)a->level_start##i, (int)(a->level_start##i >> 32)},             \
                             {(int)a->level_stop##i, (int)(a->level_stop##i >> 32)}};              \
        levels[i] = level;                                                                         \
    }
#define NOTE_LEVELS(i, j, k) NOTE_LEVEL(i) NOTE_LEVEL(j) NOTE_LEVEL(k)

/* Arguments cannot be indexed, so the later levels' are copied to a table. */
INLINE void note_levels(const Arguments *a, SHARED Level *levels) {
    /* clang-format off */
#if LEVELS > 0
    NOTE_LEVELS(0, 1, 2)
#endif
#if LEVELS > 3
    NOTE_LEVELS(3, 4, 5) NOTE_LEVELS(6, 7, 8) NOTE_LEVELS(9, 10, 11) NOTE_LEVELS(12, 13, 14)
#endif
#if LEVELS > 15
    NOTE_LEVELS(15, 16, 17) NOTE_LEVELS(18, 19, 20) NOTE_LEVELS(21, 22, 23)
    NOTE_LEVELS(24, 25, 26) NOTE_LEVELS(27, 28, 29)
#endif
    /* clang-format on */
}

INLINE bool is_first_level(const Arguments *a, int level) {
    return !LEVELS || level == a->first_level;
}

/* `is_first` is a constant wherever it is passed, so that loads are not kept apart by branches. */
INLINE Level find_level(const Arguments *a, const Source *source, int level, bool is_first) {
    Level found = {0, 0, {0}, {a->left, a->top}, {a->right, a->bottom}};
    if (!is_first) {
        found = source->levels[level - a->first_level - 1];
        found.offset += source->at[IMAGE] * found.strides[IMAGE] +
                        source->at[PLANE] * found.strides[PLANE] +
                        source->at[CHANNEL] * found.strides[CHANNEL];
    }
    EACH (axis, 2)
        found.sides[axis] = level_side(a, level, axis);
    return found;
}

INLINE Pixel read_later(const Level *level, int x, i64 y) {
    const i64 offset = level->offset + x * level->strides[X] + y * level->strides[Y];
    Pixel pixel;
    EACH (c, CHANNELS)
        pixel.channels[c] = *(
            GLOBAL const filtered_value *)(level->memory + (offset + c * level->strides[CHANNEL]));
    return pixel;
}

/* Fetches the run that starts at (x, y) of the first level, or only its first pixel. */
INLINE void fetch_first(const Arguments *a, const Source *source, int x, i64 y, bool whole,
                        load_raw *raw) {
    const i64 at[] = {source->at[IMAGE], source->at[PLANE], y, x, source->at[CHANNEL]};
    load_fetch(a, at, 0, whole ? RUN : 1, whole || load_is_inside(0, 1), raw);
}

INLINE void compute_first(const Arguments *a, const Source *source, int x, int y,
                          const load_raw *raw, Pixel *pixels) {
    const i64 at[] = {source->at[IMAGE], source->at[PLANE], y, x, source->at[CHANNEL]};
    load_value values[RUN * CHANNELS];
    load_compute(a, at, raw, values);
    EACH (i, RUN * CHANNELS)
        pixels[i / CHANNELS].channels[i % CHANNELS] = (filtered_value)values[i];
}

/* A column or row that may be read, and whether the background stands in its place. */
typedef struct {
    int index;
    bool is_outside;
} Tap;

/* No pixel has any use for what may not be read. */
INLINE Tap find_tap(const Arguments *a, const Level *level, int axis, int index) {
    const int folded = pf_fold(index, level->sides[axis], a->border);
    const Tap tap = {min(max(folded, level->start[axis]), level->stop[axis] - 1), folded < 0};
    return tap;
}

INLINE void find_neighbours(const Arguments *a, const Level *level, int axis, int first, int count,
                            Tap *taps) {
    EACH (i, count) {
        taps[i].index = first + i;
        taps[i].is_outside = false;
    }
    if (first < level->start[axis] || first + count > level->stop[axis]) {
        EACH (i, count)
            taps[i] = find_tap(a, level, axis, first + i);
    }
}

INLINE Pixel read_pixel(const Arguments *a, const Source *source, const Level *level, bool is_first,
                        Tap column, Tap row) {
    const int x = column.index, y = row.index;
    Pixel pixels[RUN];
    if (is_first) {
        load_raw raw;
        fetch_first(a, source, x, y, false, &raw);
        compute_first(a, source, x, y, &raw, pixels);
    } else {
        pixels[0] = read_later(level, x, y);
    }
    const Pixel outside = background(a);
    EACH (c, CHANNELS)
        pixels[0].channels[c] =
            column.is_outside | row.is_outside ? outside.channels[c] : pixels[0].channels[c];
    return pixels[0];
}

/* Of tap 0 to TAPS - 1, for a position `t` past the centre of the last tap before it. */
INLINE real tap_weight(int tap, real t) {
    if (TAPS == 2)
        return tap ? t : 1 - t;
    const real s = tap < 2 ? t : 1 - t;
    return tap % 3 ? fma(fma(s, (real)1.5f, (real)-2.5f), s * s, (real)1)
                   : fma(s, (real)0.5f, (real)-0.5f) * fma(-s, s, s);
}

INLINE Pixel no_pixel(void) {
    Pixel pixel;
    EACH (c, CHANNELS)
        pixel.channels[c] = 0;
    return pixel;
}

INLINE void add_pixel(Pixel *sum, Pixel pixel, real weight) {
    EACH (c, CHANNELS) {
#if TAPS > 1
        sum->channels[c] = fma(weight, pixel.channels[c], sum->channels[c]);
#else
        sum->channels[c] = pixel.channels[c];
#endif
    }
}

/* Adds a `share` of the probe that lies `past` the spots. */
INLINE void add_direct_probe(const Arguments *a, const Source *source, const Level *level,
                             bool is_first, const Spot *spots, const float *past, real share,
                             Pixel *sum) {
    int first[2];
    float t[2];
    EACH (axis, 2) {
        const float position = past[axis] + (TAPS > 1 ? -0.5f : TIE_BREAK), whole = floor(position);
        first[axis] = spots[axis].index + (int)whole - (TAPS - 1) / 2;
        t[axis] = position - whole;
    }
    Tap columns[TAPS], rows[2];
    find_neighbours(a, level, U, first[U], TAPS, columns);
    /* Sixteen copies of a load program would take long to compile. */
    NO_UNROLL
    for (int top = 0; top < TAPS; top += 2) {
        find_neighbours(a, level, V, first[V] + top, TAPS > 1 ? 2 : 1, rows);
        EACH (j, TAPS > 1 ? 2 : 1) {
            const real weight = share * tap_weight(top + j, t[V]);
            EACH (i, TAPS)
                add_pixel(sum, read_pixel(a, source, level, is_first, columns[i], rows[j]),
                          weight * tap_weight(i, t[U]));
        }
    }
}

/* Counts a footprint's probes in one direction, from their middle. There is at least one. */
#define EACH_PROBE(steps, count)                                                                   \
    NO_UNROLL                                                                                      \
    for (float last = 0.5f * (float)(PROBES ? (count)-1 : 0), steps = -last, more = 1; more > 0;   \
         more = PROBES && steps < last ? 1.0f : 0.0f, steps++)

/* Gives the position of a probe, where the footprint's middle is at `centre`. */
INLINE void place_probe(pf_footprint f, const float *centre, const float *scales, float steps,
                        float sidesteps, float *position) {
    EACH (axis, 2) {
        const float along = (axis == U ? f.along_u : f.along_v) * scales[axis];
        const float across = (axis == U ? f.across_u : f.across_v) * scales[axis];
        position[axis] =
            PROBES ? fma(steps, along, fma(sidesteps, across, centre[axis])) : centre[axis];
    }
}

/* Of each probe of the footprint's level, or of the `next`. */
INLINE real probe_share(pf_footprint f, bool next) {
    if (BLENDS)
        return next ? (real)f.blend : 1 - (real)f.blend;
    const float probes = (float)f.along * (float)f.across;
    return !PROBES ? 1 : PACKED ? quick_reciprocal(probes) : 1 / (real)probes;
}

INLINE void add_direct_probes(const Arguments *a, const Source *source, const Anchor *anchor,
                              pf_footprint f, int next, bool is_first, Pixel *sum) {
    const Level level = find_level(a, source, f.level + next, is_first);
    const real share = probe_share(f, next);
    Spot spots[2];
    float centre[2], scales[2], past[2];
    EACH (axis, 2) {
        spots[axis] = find_spot(a, anchor, f.level + next, axis);
        scales[axis] = level_scale(a, f.level + next, axis);
        centre[axis] = spots[axis].fraction;
    }
    EACH_PROBE(sidesteps, f.across) {
        EACH_PROBE(steps, f.along) {
            place_probe(f, centre, scales, steps, sidesteps, past);
            add_direct_probe(a, source, &level, is_first, spots, past, share, sum);
        }
    }
}

/* Computes any output pixel by itself, with an anchor of its own. */
INLINE Pixel sample_directly(const Arguments *a, const Source *source, int x, int y) {
    const Anchor anchor = find_anchor(a, x, y);
    const Edges edges = find_edges(a, &anchor);
    const float here[] = {0, 0};
    const pf_footprint f = find_footprint(a, anchor.m, here, 1);
    if (!anchor.in_front || !sees_source(a, &edges, here, f))
        return background(a);
    Pixel sum = no_pixel();
    if (is_first_level(a, f.level))
        add_direct_probes(a, source, &anchor, f, 0, true, &sum);
    NO_UNROLL
    for (int next = is_first_level(a, f.level); LEVELS && next <= (f.blend > 0); next++)
        add_direct_probes(a, source, &anchor, f, next, false, &sum);
    return sum;
}
