/* Where an output pixel comes from. Float32 has too few fraction bits for that at 4K, so an anchor
 * is found in `precise` numbers, and only the way from there to its neighbours in floats. */

#if HAS_FLOAT64
typedef double precise;

#define precise_from_bits double_from_bits
#define precise_from_int(value) ((double)(value))
#define precise_from_float(value) ((double)(value))
#define precise_to_int(whole) ((int)(whole))
#define precise_to_float(value) ((float)(value))
#define precise_product(a, b) ((a) * (b))
#define precise_sum(a, b) ((a) + (b))
#define precise_fma fma
#define precise_negated(value) (-(value))
#define precise_reciprocal(value) (1 / (value))
#define precise_floor floor
#else
/* The sum of two floats, which has about 46 bits. */
typedef struct {
    float high, low;
} precise;

INLINE precise exact_sum(float a, float b) {
    const float high = a + b, of_b = high - a;
    const precise sum = {high, (a - (high - of_b)) + (b - of_b)};
    return sum;
}

#define precise_from_bits(bits) exact_sum(float_from_bits(bits), float_from_bits((bits) >> 32))
#define precise_from_int(value) exact_sum((float)((value) & ~255), (float)((value)&255))
#define precise_from_float(value) exact_sum(value, 0)
#define precise_to_int(whole) ((int)(whole).high + (int)(whole).low)
#define precise_to_float(value) ((value).high)
#define precise_fma(a, b, c) precise_sum(precise_product(a, b), c)

INLINE precise precise_product(precise a, precise b) {
    const float high = a.high * b.high;
    return exact_sum(high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high))));
}

INLINE precise precise_sum(precise a, precise b) {
    const precise sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + (a.low + b.low));
}

INLINE precise precise_negated(precise value) {
    const precise negated = {-value.high, -value.low};
    return negated;
}

INLINE precise precise_reciprocal(precise value) {
    const float guess = divide_float(1.0f, value.high);
    return exact_sum(guess, guess * fma(-guess, value.low, fma(-guess, value.high, 1.0f)));
}

INLINE precise precise_floor(precise value) {
    const float high = floor(value.high);
    return exact_sum(high, high == value.high ? floor(value.low) : 0.0f);
}
#endif

enum { IMAGE, PLANE, Y, X, CHANNEL };
enum { U, V }; /* the source's x and y */

/* The sampler point takes the later pixel where it lands between two, however that was rounded. */
#define TIE_BREAK (TAPS == 1 ? 0x1p-14f : 0.0f)

/* A pixel (dx, dy) from an anchor lies at (m[0] dx + m[1] dy, m[3] dx + m[4] dy) from its position,
 * in pixels of level 0, over m[6] dx + m[7] dy + 1. */
typedef struct {
    precise share[2]; /* its position, as a share of the source's sides */
    float m[8];
    bool in_front;
} Anchor;

INLINE int source_side(const Arguments *a, int axis) {
    return axis == U ? a->source_width : a->source_height;
}

INLINE int level_side(const Arguments *a, int level, int axis) {
    return FOOTPRINTS ? ((source_side(a, axis) - 1) >> level) + 1 : source_side(a, axis);
}

/* From pixels of level 0 to the level's. */
INLINE float level_scale(const Arguments *a, int level, int axis) {
    return FOOTPRINTS ? divide_float((float)level_side(a, level, axis), (float)source_side(a, axis))
                      : 1.0f;
}

/* The arguments' inverse takes a pixel's indices to shares. */
INLINE Anchor find_anchor(const Arguments *a, int column, int row) {
    const i64 bits[] = {a->inverse0, a->inverse1, a->inverse2, a->inverse3, a->inverse4,
                        a->inverse5, a->inverse6, a->inverse7, a->inverse8};
    const precise x = precise_from_int(column), y = precise_from_int(row);
    precise m[9], sums[3];
    EACH (i, 9)
        m[i] = precise_from_bits(bits[i]);
    EACH (i, 3)
        sums[i] = precise_fma(m[3 * i], x, precise_fma(m[3 * i + 1], y, m[3 * i + 2]));
    Anchor anchor;
    anchor.in_front = !PERSPECTIVE || precise_to_float(sums[2]) > 0x1p-60f;
    const precise nearness = PERSPECTIVE ? precise_reciprocal(sums[2]) : precise_from_int(1);
    EACH (axis, 2) {
        const precise share = precise_product(sums[axis], nearness);
        const precise pixels = precise_product(precise_from_int(source_side(a, axis)), nearness);
        anchor.share[axis] = share;
        EACH (i, 2) {
            const precise slope =
                PERSPECTIVE ? precise_fma(precise_negated(share), m[6 + i], m[3 * axis + i])
                            : m[3 * axis + i];
            anchor.m[3 * axis + i] = precise_to_float(precise_product(slope, pixels));
        }
        anchor.m[6 + axis] =
            PERSPECTIVE ? precise_to_float(precise_product(m[6 + axis], nearness)) : 0.0f;
    }
    return anchor;
}

/* Gives the way from an anchor to the pixel (dx, dy) from it, and returns one over the divisor. */
INLINE float find_way(const float *m, float dx, float dy, float *way) {
    const float nearness = PERSPECTIVE ? quick_reciprocal(fma(m[7], dy, fma(m[6], dx, 1.0f))) : 1;
    EACH (axis, 2)
        way[axis] = fma(m[3 * axis + 1], dy, m[3 * axis] * dx) * nearness;
    return nearness;
}

INLINE pf_footprint find_footprint(const Arguments *a, const float *m, const float *way,
                                   float nearness) {
    pf_slopes slopes = {pf_tame(m[0]), pf_tame(m[1]), pf_tame(m[3]), pf_tame(m[4])};
    if (PERSPECTIVE)
        slopes = pf_slopes_at(m, way[U], way[V], nearness);
    const pf_footprint single = {0, 1, 1, 0, 0, 0, 0, 0};
    return !FOOTPRINTS ? single
           : BLENDS    ? pf_trilinear_footprint(slopes, a->first_level, a->last_level)
                       : pf_anisotropic_footprint(slopes, a->first_level, a->last_level);
}

/* The most that the slopes stretch any direction. */
INLINE float longest_stretch(pf_slopes s) {
    const float a = pf_squares(s.ux, s.uy), c = pf_squares(s.vx, s.vy);
    const float gap = quick_sqrt(pf_squares(0.5f * (a - c), fma(s.ux, s.vx, s.uy * s.vy)));
    return quick_sqrt(fma(0.5f, a + c, gap));
}

/* How far from a pixel's position its probes lie, in pixels of level 0. */
INLINE float probe_spread(pf_footprint f, int axis) {
    return 0.5f * fma((float)(f.along - 1), fabs(axis == U ? f.along_u : f.along_v),
                      (float)(f.across - 1) * fabs(axis == U ? f.across_u : f.across_v));
}

/* The ways from an anchor to the source's edges, beyond which there is only background. */
typedef struct {
    float low[2], high[2];
} Edges;

INLINE Edges find_edges(const Arguments *a, const Anchor *anchor) {
    Edges edges;
    EACH (axis, 2) {
        const precise back = precise_negated(anchor->share[axis]);
        const float side = (float)source_side(a, axis);
        edges.low[axis] = precise_to_float(back) * side;
        edges.high[axis] = precise_to_float(precise_sum(back, precise_from_int(1))) * side;
    }
    return edges;
}

/* Leaving out the pixels that see nothing also makes them exactly the background. */
INLINE bool sees_source(const Arguments *a, const Edges *edges, const float *way, pf_footprint f) {
    bool seen = true;
    EACH (axis, 2) {
        const float reach = !FOOTPRINTS ? (TAPS == 4 ? 1.5f : 0.5f)
                            : axis == U ? pf_footprint_reach(f, f.along_u, f.across_u)
                                        : pf_footprint_reach(f, f.along_v, f.across_v);
        seen &= way[axis] + reach > edges->low[axis] && way[axis] - reach < edges->high[axis];
    }
    return seen || a->border != PF_FOLD_BACKGROUND;
}

/* A position on one side of a level. */
typedef struct {
    int index;
    float fraction;
} Spot;

/* Moves the position by whole periods of the border rule, or else to within LONGEST_PATCH of the
 * level, where it sees the same. So it fits an int. */
INLINE Spot find_spot(const Arguments *a, const Anchor *anchor, int level, int axis) {
    precise share = anchor->share[axis];
    if (a->border >= PF_FOLD_REPEAT) {
        const bool mirrors = a->border == PF_FOLD_MIRROR;
        const precise periods =
            precise_floor(precise_fma(share, precise_from_float(mirrors ? 0.5f : 1.0f),
                                      precise_from_float(mirrors ? 0.5f : 0.0f)));
        share = precise_fma(periods, precise_from_float(mirrors ? -2.0f : -1.0f), share);
    }
    const int side = level_side(a, level, axis);
    const precise position = precise_product(share, precise_from_int(side));
    const precise whole = precise_floor(position);
    const float rough = precise_to_float(position);
    const int lowest = -LONGEST_PATCH - (a->border == PF_FOLD_MIRROR ? side : 0);
    const int highest = side + LONGEST_PATCH;
    Spot spot = {rough > 0 ? highest : lowest, 0};
    if (rough > (float)lowest && rough < (float)highest) {
        spot.index = precise_to_int(whole);
        spot.fraction = precise_to_float(precise_sum(position, precise_negated(whole)));
    }
    return spot;
}
