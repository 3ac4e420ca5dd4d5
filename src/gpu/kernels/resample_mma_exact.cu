/* Pillow's 8-bit resize, horizontally first, as two banded products of integers on tensor cores;
 * sm_80 and later. mma_exact_tables.h has the terms. A weight is three bytes, and so takes three
 * products.
 *
 * A block walks down a strip of the image, with STAGES - 1 steps of asynchronous copies in flight.
 * A warp owns TILES tiles:
 *
 *  - Horizontally, channels are folded into the weights, which stay in registers for the whole
 *    strip. A tile reads SLICES slices; a wider window is shared out among SPLIT warps, of one tile
 *    each.
 *  - That result, rounded to bytes, is already laid out as the operand of the vertical product, so
 *    it never leaves the registers. A band either gathers the last HISTORY steps or, when it needs
 *    too many to keep, is one of LIVE bands that each step adds to. */

#define PARTS 3
#define FRACTION_BITS 22
#define ROUNDING (1 << (FRACTION_BITS - 1))
#define STAGE_BYTES (16 * STAGE_PITCH)
/* Shared memory holds the stages, two bands so that one barrier a band is enough, and the sums that
 * warps exchange. */
#define BANDS_START (STAGES * STAGE_BYTES)
#define EXCHANGE_START (BANDS_START + 32 * BAND_PITCH)

#define ONE_SLICE(type, sums, weights, b0, b1)                                                     \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." type ".u8.s32 "                                   \
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                    \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                               \
        : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(b0), "r"(b1))

#define ONE_STEP(type, sums, weights, quad)                                                        \
    asm("mma.sync.aligned.m16n8k16.row.col.s32." type ".u8.s32 "                                   \
        "{%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"                                             \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                               \
        : "r"(weights.x), "r"(weights.y), "r"(quad))

/* Sixteen source rows by one tile. */
typedef struct {
    u32 quads[2];
} Rows;

/* Sixteen output rows by one tile. */
typedef struct {
    int sums[2][4];
} Band;

typedef struct {
    uint2 low, middle, high;
} BandWeights;

typedef struct {
    Share share;
    Output output;
    Feed feed;
    int stop;       /* of the source rows */
    int skew, span; /* of the strip's bytes in this thread's rows */
    int stage;      /* the offset of the one to fill next */
    uint4 weights[TILES][SLICES][PARTS];
    int place[TILES]; /* of this lane's row of a tile's window, in a stage */
} Walk;

/* Two sums as bytes, with the low half of `above` over them. */
INLINE u32 prepend_sums(const int *sums, u32 above) {
    return prepend_bytes(sums[0] >> FRACTION_BITS, sums[1] >> FRACTION_BITS, above);
}

INLINE int next_stage(const Walk *walk) {
    return walk->stage == (STAGES - 1) * STAGE_BYTES ? 0 : walk->stage + STAGE_BYTES;
}

INLINE void copy_step(const Arguments *a, Walk *walk) {
    copy_row(a, &walk->feed, walk->stop, walk->stage, false);
    commit_copies();
    skip_row(a, &walk->feed);
    walk->stage = next_stage(walk);
}

/* Moves each row down to its stage's start. A row belongs to one warp, which copied it. */
INLINE void realign(const Walk *walk, u8 *stage) {
    u8 *chunk = stage + OWN_ROW * STAGE_PITCH + 16 * OWN_PLACE;
    __syncwarp();
    EVERY (at, STAGE_WIDTH, ROUND_BYTES) {
        const bool needed = 16 * OWN_PLACE + at < walk->span;
        uint4 moved[1] = {};
        if (needed)
            read_shifted(chunk + at, walk->skew, moved);
        __syncwarp();
        if (needed)
            *(uint4 *)(chunk + at) = moved[0];
    }
}

INLINE void load_tiles(const Arguments *a, int first_tile, int last_tile, int strip_start,
                       Walk *walk) {
    const int part = WARP % SPLIT;
    EACH (t, TILES) {
        const int tile = min(first_tile + WARP / SPLIT * TILES + t, last_tile);
        const uint4 *weights = a->tile_weights + (tile * SPLIT + part) * SLICES * PARTS * 32 + LANE;
        EACH (i, SLICES * PARTS)
            walk->weights[t][i / PARTS][i % PARTS] = __ldg(weights + 32 * i);
        walk->place[t] = __ldg(a->tile_bytes + tile).x - strip_start + part * SLICES * 32 +
                         ((LANE & 7) + LANE / 16 * 8) * STAGE_PITCH + (LANE & 8) * 2;
    }
}

/* Adds the sums of the other warps that share a tile to the first's. */
INLINE void join_shares(u8 *shared, int (&sums)[2][4]) {
    int4 *own = (int4 *)(shared + EXCHANGE_START) + WARP * 64 + LANE;
    UNROLL
    for (int half = 0; half < 2 && WARP % SPLIT != 0; half++)
        own[32 * half] = make_int4(sums[half][0], sums[half][1], sums[half][2], sums[half][3]);
    BARRIER();
    UNROLL
    for (int i = 2; i < 2 * SPLIT && WARP % SPLIT == 0; i++) {
        const int4 share = own[32 * i];
        sums[i % 2][0] += share.x;
        sums[i % 2][1] += share.y;
        sums[i % 2][2] += share.z;
        sums[i % 2][3] += share.w;
    }
}

/* Waits for the next 16 source rows, and filters them horizontally. */
INLINE void take_step(const Arguments *a, Walk *walk, u8 *shared, Rows *rows) {
    await_copies();
    u8 *stage = shared + next_stage(walk); /* the oldest */
    if (!SOURCE_ALIGNED)
        realign(walk, stage);
    BARRIER();
    copy_step(a, walk);
    EACH (t, TILES) {
        int products[PARTS][2][4] = {};
        EACH (i, 8)
            products[0][i / 4][i % 4] = WARP % SPLIT == 0 ? ROUNDING : 0;
        EACH (s, SLICES) {
            u32 b[4];
            asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                         : "=r"(b[0]), "=r"(b[1]), "=r"(b[2]), "=r"(b[3])
                         : "r"(shared_address(stage) + walk->place[t] + 32 * s)
                         : "memory");
            EACH (r, 2) {
                ONE_SLICE("s8", products[2][r], walk->weights[t][s][2], b[2 * r], b[2 * r + 1]);
                ONE_SLICE("u8", products[0][r], walk->weights[t][s][0], b[2 * r], b[2 * r + 1]);
                ONE_SLICE("u8", products[1][r], walk->weights[t][s][1], b[2 * r], b[2 * r + 1]);
            }
        }
        int sums[2][4];
        EACH (i, 8) {
            const int r = i / 4, k = i % 4;
            sums[r][k] =
                ((u32)products[2][r][k] * 256 + products[1][r][k]) * 256 + products[0][r][k];
        }
        if (SPLIT > 1)
            join_shares(shared, sums);
        EACH (half, 2)
            rows[t].quads[half] =
                prepend_sums(sums[0] + 2 * half, prepend_sums(sums[1] + 2 * half, 0));
    }
}

/* Adds `count` steps, whose rows are `pitch` apart. */
INLINE void add_rows(Band *band, const BandWeights *weights, const Rows *rows, int count,
                     int pitch) {
    EACH (half, 2) {
        int *sums = band->sums[half];
        int middle[4] = {}, high[4] = {};
        EACH (k, count) {
            const u32 quad = rows[k * pitch].quads[half];
            ONE_STEP("u8", sums, weights[k].low, quad);
            ONE_STEP("u8", middle, weights[k].middle, quad);
            ONE_STEP("s8", high, weights[k].high, quad);
        }
        EACH (i, 4)
            sums[i] += ((u32)high[i] * 256 + middle[i]) * 256;
    }
}

/* A band's sums start with the half that rounds them. */
INLINE Band new_band() {
    Band band;
    EACH (i, 8)
        band.sums[i / 4][i % 4] = ROUNDING;
    return band;
}

INLINE void finish_band(const Arguments *a, const Walk *walk, int index, const Band *band,
                        u8 *shared) {
    u8 *bytes = shared + BANDS_START + (index & 1) * 16 * BAND_PITCH;
    EACH (t, TILES) {
        const int tile = WARP / SPLIT * TILES + t;
        if (WARP % SPLIT != 0 || (STRIP_TILES < WARPS / SPLIT * TILES && tile >= STRIP_TILES))
            continue;
        EACH (r, 2)
            *(u32 *)(bytes + (LANE / 4 + 8 * r) * BAND_PITCH + 16 * tile + 4 * (LANE % 4)) =
                prepend_sums(band[t].sums[0] + 2 * r, prepend_sums(band[t].sums[1] + 2 * r, 0));
    }
    BARRIER();
    write_band(a, &walk->share, &walk->output, index, bytes);
}

/* The table has a spare band of zero weights for each that a loop looks ahead. */
INLINE int last_step(const Arguments *a, int band) {
    return (__ldg(&a->band_rows[band].y) - 1) >> 4;
}

/* A band has weights for band_steps steps, from its last backwards. For live bands, those of the
 * earliest are all zero, and stand for every step before it. */
INLINE BandWeights band_weights(const Arguments *a, int band, int steps_before_last) {
    const int step = HISTORY ? steps_before_last : min(steps_before_last, a->band_steps - 1);
    const uint2 *from = a->band_weights + (u32)((band * a->band_steps + step) * PARTS * 32 + LANE);
    return BandWeights{__ldg(from), __ldg(from + 32), __ldg(from + 64)};
}

#if HISTORY
INLINE void walk_down(const Arguments *a, Walk *walk, int step, int first_band, int stop_band,
                      u8 *shared) {
    Rows rows[HISTORY][TILES] = {}; /* newest first */
    BandWeights weights[HISTORY];
    EACH (k, HISTORY)
        weights[k] = band_weights(a, first_band, k);
    int last = last_step(a, first_band);
    for (int band = first_band; band < stop_band; band++) {
        NO_UNROLL
        for (; step <= last; step++) {
            UNROLL
            for (int i = (HISTORY - 1) * TILES - 1; i >= 0; i--)
                rows[i / TILES + 1][i % TILES] = rows[i / TILES][i % TILES];
            take_step(a, walk, shared, rows[0]);
        }
        last = last_step(a, band + 1);
        Band sums[TILES];
        EACH (t, TILES) {
            sums[t] = new_band();
            add_rows(&sums[t], weights, &rows[0][t], HISTORY, TILES);
        }
        EACH (k, HISTORY)
            weights[k] = band_weights(a, band + 1, k);
        finish_band(a, walk, band, sums, shared);
    }
}
#else
INLINE void walk_down(const Arguments *a, Walk *walk, int step, int first_band, int stop_band,
                      u8 *shared) {
    Band sums[LIVE][TILES];
    EACH (i, LIVE * TILES)
        sums[i / TILES][i % TILES] = new_band();
    int last[LIVE + 1];
    EACH (k, LIVE)
        last[k] = last_step(a, first_band + k);
    for (int band = first_band; band < stop_band; band++) {
        last[LIVE] = last_step(a, band + LIVE);
        NO_UNROLL
        for (; step <= last[0]; step++) {
            BandWeights weights[LIVE];
            EACH (k, LIVE)
                weights[k] = band_weights(a, band + k, last[k] - step);
            Rows rows[TILES];
            take_step(a, walk, shared, rows);
            EACH (i, LIVE * TILES)
                add_rows(&sums[i / TILES][i % TILES], &weights[i / TILES], &rows[i % TILES], 1, 0);
        }
        finish_band(a, walk, band, sums[0], shared);
        EACH (k, LIVE) {
            last[k] = last[k + 1];
            EACH (t, TILES)
                sums[k][t] = k + 1 < LIVE ? sums[min(k + 1, LIVE - 1)][t] : new_band();
        }
    }
}
#endif

/* Each step would otherwise wait for its weights to come from memory. */
INLINE void prefetch_bands(const Arguments *a, int first_band, int stop_band) {
    const u8 *stop = (const u8 *)(a->band_weights + stop_band * a->band_steps * PARTS * 32);
    const u8 *start = (const u8 *)(a->band_weights + first_band * a->band_steps * PARTS * 32);
    for (const u8 *line = start + 128 * THREAD; line < stop; line += 128 * THREADS)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

INLINE void run_block(const Arguments *a, i64 block, u8 *shared) {
    shared = kept(shared);
    Walk walk;
    walk.share = share_of(a, block);
    const int first_tile = walk.share.strip * STRIP_TILES;
    const int last_tile = min(first_tile + STRIP_TILES, a->tiles) - 1;
    const int first_band = walk.share.top / 16, stop_band = (walk.share.bottom + 15) / 16;
    const int2 bytes = {__ldg(a->tile_bytes + first_tile).x, __ldg(a->tile_bytes + last_tile).y};
    const int2 rows = {__ldg(a->band_rows + first_band).x, __ldg(a->band_rows + stop_band - 1).y};
    load_tiles(a, first_tile, last_tile, bytes.x, &walk);
    prefetch_bands(a, first_band, stop_band);
    walk.feed = start_feed(a, &walk.share, bytes.x, bytes.x, bytes.y, rows.x & ~15, shared);
    walk.skew = skew_of(a, &walk.share, OWN_ROW);
    walk.span = bytes.y - bytes.x;
    walk.stop = rows.y;
    walk.stage = 0;
    NO_UNROLL
    for (int i = 0; i < STAGES - 1; i++)
        copy_step(a, &walk);
    walk.output = output_of(a, &walk.share, shared);
    walk_down(a, &walk, rows.x >> 4, first_band, stop_band, shared);
}
