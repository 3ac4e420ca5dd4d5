/* A list of 8-bit images on tensor cores, in integers; sm_80 and later.
 *
 * Weights have 22 fraction bits, and are three 8-bit operands. The first blocks build them, for
 * each tile of 16 columns and each band of 16 rows, in slices of 32 sources. In the others a warp
 * takes one tile of a few bands, straight from memory, and shares nothing with its neighbours, so
 * that every image can have its own ratio.
 *
 * The horizontal products of 32 source rows are laid out as the operand of the vertical one. They
 * are rounded to bytes as Pillow does, or else to 16 bits, of which 6 are a fraction. */

#define WARPS (THREADS / 32)
#define LANE (THREAD & 31)
#define WARP (THREAD >> 5)

enum { OPERAND_BYTES = 512, SLICE_CHUNKS = 3 * OPERAND_BYTES / 16 };

INLINE int tile_count(const Arguments *a, bool across) {
    return across ? a->tiles : a->bands;
}

/* A side's table has the first source and the end of each tile, and then the tiles' slices. */
INLINE int2 *windows_of(const Arguments *a, u32 place) {
    return (int2 *)(a->scratch + (i64)place * TABLE_UNIT);
}

INLINE uint4 *slices_of(const Arguments *a, const Side *side, bool across, int tile) {
    const u32 header = (8 * tile_count(a, across) + TABLE_UNIT - 1) / TABLE_UNIT;
    return (uint4 *)windows_of(a, side->packed + header) + (i64)tile * side->slices * SLICE_CHUNKS;
}

/* Where an operand has the weight of a slice's source in a tile's output. Across, a lane reads 8
 * neighbouring pixels, and ends with 4. Down, it has 2 of each 8 rows. */
INLINE int operand_byte(bool across, int output, int source) {
    const int row = across ? output / 4 * 2 + output % 2 + output % 4 / 2 * 8 : output;
    const int lane = row % 8 * 4 + (across ? source / 8 : source % 8 / 2);
    const int own = across ? source % 8 : source / 8 * 2 + source % 2;
    return 16 * lane + 4 * (row / 8 + own / 4 * 2) + own % 4;
}

/* Sixteen threads build a tile, a slice at a time in shared memory. */
INLINE void build_tile(const Arguments *a, u32 index, u8 *shared) {
    const u32 image = index / (a->tiles + a->bands), place = index % (a->tiles + a->bands);
    if (image >= a->images)
        return;
    const bool across = place < a->tiles;
    const int tile = across ? place : place - a->tiles, own = THREAD % 16;
    const u32 team = 0xffffu << (THREAD & 16);
    Entry *entry = entry_of(a, image);
    const Side side = *(across ? &entry->across : &entry->down);
    const Outputs outputs = outputs_of(a, across);
    const Row row = find_row(a, &side, outputs, outputs.base + 16 * tile + own);

    int first = min(__shfl_sync(team, row.first, 0, 16), __shfl_sync(team, row.first, 15, 16));
    const int stop = max(__shfl_sync(team, row.stop, 0, 16), __shfl_sync(team, row.stop, 15, 16));
    if (across) /* whole slices are read, so they keep within the row if it is long enough */
        first = max(min(first, side.held_stop - (stop - first + 31) / 32 * 32), side.held_start);
    if (own == 0)
        windows_of(a, side.packed)[tile] = make_int2(first, stop);

    /* Few of the threads have taps in any one slice, so the costly part comes first. */
    int *kept = (int *)(shared + THREADS / 16 * 3 * OPERAND_BYTES) + THREAD;
    NO_UNROLL
    for (int tap = 0; tap < min(row.stop - row.first, KEPT_TAPS); tap++)
        kept[tap * THREADS] = row_weight(&row, row.first + tap);

    uint4 *slice = slices_of(a, &side, across, tile) + own;
    u8 *bytes = shared + THREAD / 16 * 3 * OPERAND_BYTES;
    for (int start = first; start < stop; start += 32, slice += SLICE_CHUNKS) {
        EVERY (i, SLICE_CHUNKS, 16)
            ((uint4 *)bytes)[own + i] = make_uint4(0, 0, 0, 0);
        __syncwarp(team);
        NO_UNROLL
        for (int source = max(row.first, start); source < min(row.stop, start + 32); source++) {
            const int tap = source - row.first;
            const int weight = tap < KEPT_TAPS ? kept[tap * THREADS] : row_weight(&row, source);
            EACH (part, 3)
                bytes[part * OPERAND_BYTES + operand_byte(across, own, (source - start) & 31)] =
                    (u8)(weight >> 8 * part);
        }
        __syncwarp(team);
        EVERY (i, SLICE_CHUNKS, 16)
            slice[i] = ((uint4 *)bytes)[own + i];
    }
    __syncwarp(team);
    if (own == 0)
        asm volatile("red.release.gpu.add.s32 [%0], 1;" ::"l"(&entry->built) : "memory");
}

/* Blocks start in the order of their numbers, so the builders are never behind those that wait. */
INLINE void await_weights(const Arguments *a, const Entry *entry) {
    for (int built = 0; built < a->tiles + a->bands;)
        asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(built) : "l"(&entry->built) : "memory");
}

#define PRODUCT(types, sums, weights, b)                                                           \
    asm("mma.sync.aligned.m16n8k32.row.col.s32." types ".s32 "                                     \
        "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"                                    \
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])                               \
        : "r"(weights.x), "r"(weights.y), "r"(weights.z), "r"(weights.w), "r"(b[0]), "r"(b[1]))

/* The bytes of a slice's weights, from the lowest. */
typedef struct {
    uint4 parts[3];
} Slice;

INLINE Slice load_slice(const uint4 *own) {
    return {{own[0], own[32], own[64]}};
}

INLINE void join(int *sums, const int *middle, const int *high) {
    EACH (i, 4)
        sums[i] += (high[i] * 256 + middle[i]) * 256;
}

INLINE void add_bytes(int *sums, const Slice *weights, const u32 *bytes) {
    int middle[4] = {}, high[4] = {};
    PRODUCT("s8.u8", high, weights->parts[2], bytes);
    PRODUCT("u8.u8", middle, weights->parts[1], bytes);
    PRODUCT("u8.u8", sums, weights->parts[0], bytes);
    join(sums, middle, high);
}

/* Gives 20 fraction bits. The product of the two lowest bytes, under 2^-12 a tap, is left out. */
INLINE void add_shorts(int *sums, const Slice *weights, const u32 *upper, const u32 *lower) {
    int middle[4] = {}, high[4] = {};
    PRODUCT("s8.s8", high, weights->parts[2], upper);
    PRODUCT("s8.u8", middle, weights->parts[2], lower);
    PRODUCT("u8.u8", sums, weights->parts[1], lower);
    PRODUCT("u8.s8", middle, weights->parts[1], upper);
    PRODUCT("u8.s8", sums, weights->parts[0], upper);
    join(sums, middle, high);
}

/* A tile's columns of one image. */
typedef struct {
    const u8 *start; /* of the first, in row 0 */
    i64 row_stride, stride, channel_stride;
    int width, held; /* the columns that have weights, and that may be read */
    const uint4 *weights;
} Columns;

/* Eight pixels of a row. */
typedef struct {
    u32 words[2 * CHANNELS + 2];
    u32 skew; /* bytes before the first */
} Pixels;

/* Reads only aligned words in which the pixels have a byte. */
INLINE Pixels fetch_dense(const u8 *from) {
    Pixels pixels = {};
    pixels.skew = (u32)(u64)from % 8;
    from -= pixels.skew;
    EACH (i, CHANNELS + 1) {
        const uint2 two = i < CHANNELS || pixels.skew ? __ldg((const uint2 *)from + i) : uint2{};
        pixels.words[2 * i] = two.x;
        pixels.words[2 * i + 1] = two.y;
    }
    return pixels;
}

/* Gives each channel's eight bytes. */
INLINE void separate(Pixels pixels, u32 planes[CHANNELS][2]) {
    u32 *words = pixels.words;
    EACH (i, 2 * CHANNELS + 1)
        words[i] = pixels.skew & 4 ? words[i + 1] : words[i];
    EACH (i, 2 * CHANNELS)
        words[i] = funnel_shift(words[i], words[i + 1], 8 * pixels.skew);
    EACH (i, 2 * CHANNELS) {
        const u32 *four = words + i % 2 * CHANNELS;
        u32 plane = four[0];
        EACH (word, CHANNELS - 1) {
            u32 selector = 0;
            EACH (pixel, 4) {
                const int byte = pixel * CHANNELS + i / 2;
                selector |= (byte / 4 == word + 1 ? 4 + byte % 4
                             : word               ? pixel
                                                  : byte % 4)
                            << 4 * pixel;
            }
            plane = permute_bytes(plane, four[word + 1], selector);
        }
        planes[i / 2][i % 2] = plane;
    }
}

/* The same from any memory. */
INLINE void gather(const Columns *columns, const u8 *row, int first, u32 planes[CHANNELS][2]) {
    NO_UNROLL
    for (int pixel = 0; pixel < 8; pixel++) {
        const u8 *from = row + min(first + pixel, columns->held - 1) * columns->stride;
        EACH (c, CHANNELS) {
            planes[c][0] = funnel_shift(planes[c][0], planes[c][1], 8);
            planes[c][1] = funnel_shift(planes[c][1], __ldg(from + c * columns->channel_stride), 8);
        }
    }
}

/* The horizontal pass of 32 source rows: for each channel and each half of the tile, an operand of
 * whole levels, or two of the upper and lower bytes of 16 bits. */
typedef struct {
    u32 upper[CHANNELS][2][2], lower[CHANNELS][2][2];
} Rows;

INLINE u32 prepend_levels(const int *sums, u32 above) {
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
        : "+r"(above)
        : "r"(sums[1] >> 22), "r"(sums[0] >> 22));
    return above;
}

/* Filters GROUPS times 8 rows from `top` on, of which those from `bottom` on repeat the one before.
 * They are the first or the second 16 of `rows`, as `part` says. */
template <bool DENSE, int GROUPS>
INLINE void pass_across(const Columns *columns, int top, int bottom, Rows *rows, int part) {
    int sums[2][CHANNELS][4];
    const u8 *starts[2];
    EACH (i, 2) {
        starts[i] = columns->start + min(top + 8 * i + LANE / 4, bottom - 1) * columns->row_stride;
        EACH (k, 4 * CHANNELS)
            sums[i][k / 4][k % 4] = PILLOW ? 1 << 21 : 1 << 15;
    }
    const uint4 *own = columns->weights;
    int first = 0;
    NO_UNROLL
    do {
        Pixels pixels[GROUPS];
        EACH (i, GROUPS * DENSE)
            pixels[i] = fetch_dense(starts[i] + (first + LANE % 4 * 8) * CHANNELS);
        const Slice weights = load_slice(own);
        EACH (i, GROUPS) {
            u32 planes[CHANNELS][2] = {};
            if (DENSE)
                separate(pixels[i], planes);
            else
                gather(columns, starts[i], first + LANE % 4 * 8, planes);
            EACH (c, CHANNELS)
                add_bytes(sums[i][c], &weights, planes[c]);
        }
        own += SLICE_CHUNKS;
    } while ((first += 32) < columns->width);
    EACH (i, 2 * CHANNELS) {
        const int c = i / 2, half = i % 2;
        const int *early = sums[0][c] + 2 * half, *late = sums[1][c] + 2 * half;
        const u32 low = permute_bytes(early[0], early[1], 0x7362);
        const u32 high = permute_bytes(late[0], late[1], 0x7362);
        rows->upper[c][half][part] = PILLOW ? prepend_levels(early, prepend_levels(late, 0))
                                            : permute_bytes(low, high, 0x7632);
        rows->lower[c][half][part] = permute_bytes(low, high, 0x5410);
    }
}

/* Starts the 32 rows from `top` on their way to L2. The next tile's warp asks for a row's end. */
INLINE void prefetch_rows(const Columns *columns, int top, int bottom) {
    const u8 *row = columns->start + (top + LANE) * columns->row_stride;
    NO_UNROLL
    for (int byte = 0; byte < columns->width * CHANNELS && top + LANE < bottom; byte += 128)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(row + byte));
}

/* A lane has four pixels of two rows. */
INLINE void store_band(const Arguments *a, i64 *at, int top, int sums[CHANNELS][2][4],
                       const u32 *results) {
    const int from = a->left - (int)at[X], to = a->right - (int)at[X];
    EACH (r, 2) {
        at[Y] = top + LANE / 4 + 8 * r;
        if (at[Y] >= a->bottom || to <= 0)
            continue;
        int levels[4 * CHANNELS];
        EACH (i, 4 * CHANNELS) {
            const int pixel = i / CHANNELS, sum = sums[i % CHANNELS][pixel / 2][2 * r + pixel % 2];
            levels[i] = min(max(sum >> (PILLOW ? 22 : 20), 0), 255);
        }
#if TABULATED || PLAIN_STORE
        u64 bits[4 * CHANNELS];
        EACH (i, 4 * CHANNELS)
            bits[i] = PLAIN_STORE ? levels[i] : result_of_level(results, i, levels[i]);
        store_write(a, at, from, to, bits);
#else
        filtered_value filtered[4 * CHANNELS];
        EACH (i, 4 * CHANNELS)
            filtered[i] = float_from_byte(levels[i], 0);
        store_run(a, at, from, to, filtered);
#endif
    }
}

template <bool DENSE>
INLINE void run_bands(const Arguments *a, i64 *at, const Side *down, const Columns *columns,
                      int band, int stop_band, const u32 *results) {
    const int2 *windows = windows_of(a, down->packed);
    const int last_row = windows[stop_band - 1].y;
    int2 window = windows[band];
    if (DENSE)
        prefetch_rows(columns, window.x, last_row);
    for (; band < stop_band; band++) {
        const int2 next = windows[min(band + 1, stop_band - 1)];
        const uint4 *own = slices_of(a, down, false, band) + LANE;
        int sums[CHANNELS][2][4];
        EACH (i, 8 * CHANNELS)
            sums[i / 8][i / 4 % 2][i % 4] = PILLOW ? 1 << 21 : 1 << 19;
        int top = window.x;
        NO_UNROLL
        do {
            if (DENSE)
                prefetch_rows(columns, top + 32, last_row);
            Rows rows = {};
            pass_across<DENSE, 2>(columns, top, window.y, &rows, 0);
            if (top + (DENSE ? 24 : 16) < window.y)
                pass_across<DENSE, 2>(columns, top + 16, window.y, &rows, 1);
            else if (top + 16 < window.y)
                pass_across<DENSE, 1>(columns, top + 16, window.y, &rows, 1);
            const Slice weights = load_slice(own);
            EACH (i, 2 * CHANNELS) {
                const int c = i / 2, half = i % 2;
                if (PILLOW)
                    add_bytes(sums[c][half], &weights, rows.upper[c][half]);
                else
                    add_shorts(sums[c][half], &weights, rows.upper[c][half], rows.lower[c][half]);
            }
            own += SLICE_CHUNKS;
        } while ((top += 32) < window.y);
        store_band(a, at, a->top + 16 * band, sums, results);
        window = next;
    }
}

INLINE void run_block(const Arguments *a, i64 block, u8 *shared) {
    if (block < a->builders) {
        build_tile(a, (u32)block * (THREADS / 16) + THREAD / 16, shared);
        return;
    }
    const u32 index = (u32)(block - a->builders), picture = index / a->picture_blocks;
    const u32 task = index % a->picture_blocks * WARPS + __shfl_sync(~0u, WARP, 0);
    const int tile = task % a->tiles, band = task / a->tiles * a->warp_bands;
    const Entry *entry = entry_of(a, picture / a->planes);
    i64 at[AXES] = {entry->image, picture % a->planes, a->top, a->left & ~3, 0};
    const Side across = entry->across, down = entry->down;
    const i64 offset = entry->offset, channel_stride = entry->channel_stride;
#if TABULATED
    tabulate(a, at, (u32 *)shared);
#endif
    if (THREAD == THREADS - 1)
        await_weights(a, entry);
    BARRIER();
    if (band >= a->bands)
        return;

    const int2 window = windows_of(a, across.packed)[tile];
    const i64 plane = a->first_plane + at[PLANE] * a->plane_step;
    const Columns columns = {
        (const u8 *)(offset + window.x * across.stride + plane * channel_stride),
        down.stride,
        across.stride,
        channel_stride,
        window.y - window.x,
        across.held_stop - window.x,
        slices_of(a, &across, true, tile) + LANE};
    at[X] += 16 * tile + LANE % 4 * 4;
    const int stop_band = min(band + a->warp_bands, a->bands);
    if (across.stride == CHANNELS && (CHANNELS == 1 || channel_stride == 1) &&
        (columns.width + 31) / 32 * 32 <= columns.held)
        run_bands<true>(a, at, &down, &columns, band, stop_band, (u32 *)shared);
    else
        run_bands<false>(a, at, &down, &columns, band, stop_band, (u32 *)shared);
}
