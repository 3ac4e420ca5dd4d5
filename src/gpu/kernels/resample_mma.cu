/* An 8-bit resize as two banded matrix products on tensor cores; sm_80 and later. mma_tables.h has
 * the terms.
 *
 * A block walks down a strip of the image, with STAGES - 1 steps of asynchronous copies in flight.
 *
 *  - Down: a warp owns 32 COPIES columns of bytes, whatever their channels. A byte with a zero
 * above it is a subnormal float16, so it needs no conversion. Each step adds to the sums of both
 * halves of a band, which stay in registers until they are complete.
 *  - A complete half goes to shared memory as float16, less 128, with a column's eight rows in one
 *    chunk. Since ldmatrix takes an address for each chunk, it can then start at any pixel and pick
 *    out one channel.
 *  - Across: a warp takes a tile at a time, and the same weights serve all its channels. */

#define CHUNKS (2 * COPIES) /* of a warp, in a source row */
#define HALF_BYTES (16 * STAGE_WIDTH)
#define STAGE_BYTES (16 * STAGE_PITCH + 512) /* the rows, and then their weights */
#define BAND_BYTES (OUTPUT_PLANES * 16 * BAND_PITCH)
/* Shared memory holds the two halves, the stages, the finished band and the strip's tiles. */
#define STAGES_START (2 * HALF_BYTES)
#define WEIGHTS_START (STAGES_START + 16 * STAGE_PITCH)
#define BAND_START (STAGES_START + STAGES * STAGE_BYTES)
#define TILES_START (BAND_START + BAND_BYTES)
/* Bytes count 2^-24, and weights are 2^12 times too large. */
#define CENTRE (-128 * 0x1p-12f)

INLINE void multiply(float (&sums)[4], const u32 (&samples)[4], u32 weights0, u32 weights1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(samples[0]), "r"(samples[1]), "r"(samples[2]), "r"(samples[3]), "r"(weights0),
          "r"(weights1));
}

/* Each lane names a chunk, and each eight chunks are one word's matrix. */
INLINE void read_transposed(const u8 *chunk, u32 (&words)[4]) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(shared_address(chunk))
                 : "memory");
}

INLINE int on_line(i64 origin, i64 slope, int index) {
    return (int)((origin + index * slope) >> 32);
}

/* Where a block is on its way down. */
typedef struct {
    Feed feed;
    int step, last;  /* the next to add, and the last that is needed */
    int shared_last; /* that the segment above needs */
    int stage;       /* the offset of the next step's */
    int skew;        /* of the rows that this lane reads */
} Walk;

INLINE void copy_step(const Arguments *a, Walk *walk, int step, int stage, u8 *shared) {
    const int y = on_line(a->step_origin, a->step_slope, step);
    if (walk->feed.y < y)
        skip_row(a, &walk->feed);
    const bool wanted = step <= walk->last;
    copy_row(a, &walk->feed, wanted ? y + a->step_rows : 0, stage, step <= walk->shared_last);
    copy_chunk(shared + WEIGHTS_START + stage + 16 * THREAD,
               a->step_weights + (u32)(32 * step + THREAD), wanted && THREAD < 32);
    commit_copies();
}

/* Waits for the next step's rows, and starts to refill the stage that the last step read. */
INLINE void advance(const Arguments *a, Walk *walk, u8 *shared) {
    await_copies();
    BARRIER();
    copy_step(a, walk, walk->step + STAGES - 1, walk->stage, shared);
    walk->stage = walk->stage == (STAGES - 1) * STAGE_BYTES ? 0 : walk->stage + STAGE_BYTES;
}

/* One half of a band, by a warp's columns. */
typedef struct {
    float sums[CHUNKS][4];
} Half;

INLINE void clear(Half *half) {
    EACH (i, 4 * CHUNKS)
        half->sums[i / 4][i % 4] = CENTRE;
}

/* A lane has two neighbouring columns of each chunk. So that they can be stored without conflicts,
 * the later lanes put theirs in the other order, unless the swizzle does that. */
INLINE int is_later() {
    return LANE >> 4;
}

/* Unlike __byte_perm(), this does not mask a selector that is not a constant. */
INLINE u32 pick_bytes(u32 word, u32 selector) {
    asm("prmt.b32 %0, %0, 0, %1;" : "+r"(word) : "r"(selector));
    return word;
}

/* `chunks` is this lane's among the warp's first two, and the next two are `pitch` further. */
INLINE void add_chunks(const u8 *chunks, int pitch, uint4 weights, Half (&halves)[2]) {
    const u32 first = !SWIZZLE && is_later() ? 0x4341 : 0x4240, second = first ^ 0x0101;
    EACH (i, COPIES) {
        u32 pairs[4];
        read_transposed(chunks + i * pitch, pairs);
        EACH (k, 2) {
            const u32 upper = pairs[2 * k], lower = pairs[2 * k + 1];
            const u32 samples[4] = {pick_bytes(upper, first), pick_bytes(upper, second),
                                    pick_bytes(lower, first), pick_bytes(lower, second)};
            multiply(halves[0].sums[2 * i + k], samples, weights.x, weights.y);
            multiply(halves[1].sums[2 * i + k], samples, weights.z, weights.w);
        }
    }
}

INLINE void add_step(Walk *walk, u8 *shared, Half (&halves)[2]) {
    walk->step++;
    const uint4 weights = ((const uint4 *)(shared + WEIGHTS_START + walk->stage))[LANE];
    const u8 *row =
        shared + STAGES_START + walk->stage + LANE % 16 * STAGE_PITCH + 16 * CHUNKS * WARP;
    if (SOURCE_ALIGNED) {
        add_chunks(row + 16 * is_later(), 32, weights, halves);
        return;
    }
    /* The warp's part of the second half is free until this step is over. */
    uint4 *aligned = (uint4 *)(shared + HALF_BYTES) + 16 * CHUNKS * WARP;
    uint4 moved[COPIES];
    read_shifted(row + 16 * COPIES * is_later(), walk->skew, moved);
    EACH (i, COPIES)
        aligned[16 * (COPIES * is_later() + i) + LANE % 16] = moved[i];
    __syncwarp();
    add_chunks((const u8 *)(aligned + LANE), 512, weights, halves);
    __syncwarp();
}

/* Adds one step or more, up to `stop`. */
INLINE void add_steps(const Arguments *a, Walk *walk, int stop, u8 *shared, Half (&halves)[2]) {
    for (;;) {
        add_step(walk, shared, halves);
        if (STEPS || walk->step >= min(stop, walk->last + 1))
            return;
        advance(a, walk, shared);
    }
}

/* Column c goes to chunk c ^ (c / 8 & SWIZZLE), where eight pixels of a channel share no bank. */
INLINE void store_half(const Half *half, u8 *columns) {
    columns += 256 * CHUNKS * WARP;
    u32 pairs[2 * CHUNKS];
    EACH (i, 2 * CHUNKS) {
        const float *two = half->sums[i / 2] + i % 2 * 2;
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pairs[i]) : "f"(two[1]), "f"(two[0]));
    }
#if __CUDA_ARCH__ >= 900
    const int own = LANE % 8 * 2 + LANE % 8 / 4, word = LANE / 8;
    const int column = word / 2 * 16 + (own ^ word % 2 ^ (word & 2 & SWIZZLE));
    EACH (i, COPIES)
        asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(
                         shared_address(columns + 16 * column + 512 * i)),
                     "r"(pairs[4 * i]), "r"(pairs[4 * i + 1]), "r"(pairs[4 * i + 2]),
                     "r"(pairs[4 * i + 3])
                     : "memory");
#else
    const int own = LANE / 4 * 2 + is_later();
    EACH (i, 2 * CHUNKS) {
        const int column = i / 2 * 16 + (own ^ i % 2 ^ (i & 2 & SWIZZLE));
        ((u32 *)(columns + 16 * column))[LANE % 4] = pairs[i];
    }
#endif
}

/* Scaling by 2^-149 leaves the rounded integer in a float's bits, and a negative one saturates to 0
 * all the same. That is several times as fast as a conversion. */
INLINE int level_of(float centred) {
    return float_bits(fmaf(centred, float_from_bits(1), float_from_bits(128)));
}

/* More channels than four are filtered one by one. */
#define GROUP (CHANNELS <= 4 ? CHANNELS : 1)

/* A lane has four neighbouring pixels of two rows, eight apart, and `to` is the first's place. */
INLINE void store_pixels(const float (&sums)[GROUP][2][4], u8 *to) {
    EACH (half, 2) {
        u32 words[GROUP];
        EACH (word, GROUP) {
            int levels[4];
            EACH (i, 4) {
                const int pixel = OUTPUT_PLANES > 1 ? i : (4 * word + i) / GROUP;
                const int channel = OUTPUT_PLANES > 1 ? word : (4 * word + i) % GROUP;
                levels[i] = level_of(sums[channel][pixel / 2][2 * half + pixel % 2]);
            }
            words[word] =
                prepend_bytes(levels[0], levels[1], prepend_bytes(levels[2], levels[3], 0));
        }
        u8 *row = to + 8 * half * BAND_PITCH;
        if (OUTPUT_PLANES > 1) {
            EACH (i, GROUP)
                *(u32 *)(row + i * 16 * BAND_PITCH) = words[i];
        } else if (GROUP < CHANNELS) {
            EACH (i, 4)
                row[i * CHANNELS] = (u8)(words[0] >> 8 * i);
        } else {
            struct __align__(GROUP == 3 ? 4 : 4 * GROUP) Run {
                u32 words[GROUP];
            }
            run;
            EACH (i, GROUP)
                run.words[i] = words[i];
            *(Run *)row = run;
        }
    }
}

enum { SLICES_AT_ONCE = SLICES ? SLICES : 1 };

INLINE void filter_across(const Arguments *a, int tiles, u8 *shared) {
    const int slices = SLICES ? SLICES : a->slices, tile_bytes = 128 + 512 * slices;
    const int pixel_bytes = OUTPUT_PLANES > 1 ? 1 : CHANNELS;
    const u8 *table = shared + TILES_START + WARP * tile_bytes;
    u8 *to = shared + BAND_START + LANE / 4 * BAND_PITCH + (16 * WARP + LANE % 4 * 4) * pixel_bytes;
    NO_UNROLL
    for (int tile = WARP; tile < tiles; tile += WARPS) {
        const int place = ((const int *)table)[LANE];
        NO_UNROLL
        for (int first = 0; first < CHANNELS; first += GROUP) {
            float sums[GROUP][2][4] = {};
#pragma unroll SLICES_AT_ONCE
            for (int slice = 0; slice == 0 || slice < slices; slice++) {
                const uint4 weights = ((const uint4 *)(table + 128))[32 * slice + LANE];
                EACH (i, GROUP) {
                    const int chunk = SWIZZLE ? place ^ 16 * i : place + 16 * (first + i);
                    u32 samples[4];
                    read_transposed(shared + chunk + 256 * CHANNELS * slice, samples);
                    multiply(sums[i][0], samples, weights.x, weights.y);
                    multiply(sums[i][1], samples, weights.z, weights.w);
                }
            }
            store_pixels(sums, to + first * (OUTPUT_PLANES > 1 ? 16 * BAND_PITCH : 1));
        }
        table += WARPS * tile_bytes;
        to += WARPS * 16 * pixel_bytes;
    }
}

INLINE void copy_tiles(const Arguments *a, const Share *share, u8 *to) {
    const uint4 *from = a->tiles + share->strip * a->strip_chunks;
    NO_UNROLL
    for (int i = THREAD; i < a->strip_chunks; i += THREADS)
        copy_chunk(to + 16 * i, from + i, true);
}

INLINE Walk start_walk(const Arguments *a, const Share *share, int steps, u8 *shared) {
    Walk walk;
    const int closing = ((share->bottom + 15) / 16 + 1) * steps - 1;
    walk.step = max((share->top * steps + a->lead) >> 4, a->first_step);
    walk.last = STEPS ? closing : min(((share->bottom - 1) * steps + a->lag) >> 4, closing);
    walk.shared_last = share->top == a->top ? -1 : ((share->top - 1) * steps + a->lag) >> 4;
    walk.stage = (STAGES - 1) * STAGE_BYTES;
    walk.skew = skew_of(a, share, LANE % 16);
    const int x = share->strip * a->strip_pixels;
    const int from = max(on_line(a->window_start, a->window_slope, x), 0);
    const int to = on_line(a->window_stop, a->window_slope, x + a->strip_pixels - 1);
    walk.feed = start_feed(a, share, (from & a->window_mask) * CHANNELS & ~15, from * CHANNELS,
                           to * CHANNELS, on_line(a->step_origin, a->step_slope, walk.step),
                           shared + STAGES_START);
    NO_UNROLL
    for (int i = 0; i < STAGES - 1; i++) {
        copy_step(a, &walk, walk.step + i, i * STAGE_BYTES, shared);
        if (i == 0)
            copy_tiles(a, share, shared + TILES_START);
    }
    return walk;
}

INLINE void run_block(const Arguments *a, i64 block, u8 *shared) {
    shared = kept(shared);
    const int steps = STEPS ? STEPS : a->steps;
    const Share share = share_of(a, block);
    Walk walk = start_walk(a, &share, steps, shared);
    const Output output = output_of(a, &share, shared);
    const int tiles = (output.to - 1) / (OUTPUT_PLANES > 1 ? 16 : 16 * CHANNELS) + 1;
    Half halves[2];
    EACH (i, 2)
        clear(&halves[i]);
    advance(a, &walk, shared);
    for (int band = (u32)walk.step / steps - 1; walk.step <= walk.last; band++) {
        const int stop = (band + 2) * steps, middle = stop - steps / 2;
        if (STEPS == 1 || walk.step < middle) {
            clear(&halves[1]);
            if (STEPS == 1)
                clear(&halves[0]);
            add_steps(a, &walk, middle, shared, halves);
            store_half(&halves[0], shared);
            if (STEPS != 1)
                advance(a, &walk, shared);
        }
        if (STEPS != 1) {
            clear(&halves[0]);
            if (STEPS || walk.step <= walk.last)
                add_steps(a, &walk, stop, shared, halves);
        }
        store_half(&halves[1], shared + HALF_BYTES);
        advance(a, &walk, shared);
        if (16 * band + 16 > share.top) {
            filter_across(a, tiles, shared);
            BARRIER();
            write_band(a, &share, &output, band, shared + BAND_START);
        }
    }
}
