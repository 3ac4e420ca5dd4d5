/* A separable resample of any ratio, vertical pass first. A block walks down a strip, and takes
 * ROWS output rows, a band, through three steps:
 *
 *  1. Each thread walks down its run of the source, and adds each sample to every sum that it has a
 *     part in. The sums go to the tile, in shared memory. This pass is either banded or streamed.
 *  2. A thread takes a group of GROUP output pixels, on every ROW_LANES-th row, and walks along
 *     their sources in the tile, STEP pixels a step. The results go to shared memory too.
 *  3. Neighbouring threads store neighbouring runs of those.
 *
 * This part holds the last two. */

#define GROUP_VALUES (GROUP * CHANNELS)
#define THREAD_ROWS (ROWS / ROW_LANES)
#define THREAD_SUMS (THREAD_ROWS * GROUP_VALUES)
/* Of the values at which a step begins in the tile. */
#define STEP_MULTIPLE (ALIGNMENT * CHANNELS | RUN_VALUES)

/* A compensated sum is folded after this many steps, which are 32 taps at most. */
#define HORIZONTAL_FOLD (32 / STEP)

#if STAGED
#define TABLE SHARED
#else
#define TABLE GLOBAL
#endif

DEFINE_READ(read_table, TABLE)

/* What a block computes. */
typedef struct {
    i64 image[AXES];
    int top, bottom, left, right; /* of its outputs */
    int group_start, group_count;
    int start, stop; /* of its source pixels */
    int source_top, source_bottom;
    TABLE const u8 *group_records;
    SHARED u8 *shared;
    SHARED real *tile, *results;
    SHARED u8 *row_records; /* room for them */
    GLOBAL real *parts;     /* see resample_parts.cl */
} Work;

INLINE void finish_sums(real *sums, const real *totals, int count) {
    if (COMPENSATED) {
        EACH (i, count)
            sums[i] += totals[i];
    }
}

INLINE TABLE const u8 *find_record(TABLE const u8 *records, int index, i64 bytes) {
    return STAGED ? records + index * (int)bytes : records + index * bytes;
}

INLINE TABLE const real *record_weights(TABLE const u8 *record, int outputs) {
    return (TABLE const real *)(record + (outputs + 7) / 8 * 16);
}

INLINE int group_source(const Arguments *a, const Work *work, int group) {
    return *(TABLE const int *)find_record(work->group_records, group, a->group_bytes);
}

/* The position at which a tile begins, if its first pixel is `start`. */
INLINE int tile_origin(int start) {
    return start * POSITIONS_PER_PIXEL & -RUN;
}

INLINE int results_origin(const Work *work) {
    return work->group_start * GROUP * STORE_POSITIONS_PER_PIXEL & -4;
}

/* Each row of the tile is one vector of banks further on than the last. So if a thread turns its
 * rows back by the vector at which it reads, eight neighbours meet in no bank, at any ratio. */
INLINE int turn_for(int pixel) {
    return STEP_MULTIPLE % 4 == 0 && THREAD_ROWS > 1 ? THREAD - (int)((u32)pixel * CHANNELS / 4)
                                                     : THREAD % ROW_LANES;
}

INLINE int thread_row(int turn, int index) {
    return (turn + index * ROW_LANES) & (ROWS - 1);
}

/* Adds `steps` of a group's, from the pixel `skipped` after its first, to `sums`. */
INLINE void filter_group(const Arguments *a, const Work *work, int group, int origin, int turn,
                         int skipped, int steps, real *sums, real *totals) {
    TABLE const real *block =
        record_weights(find_record(work->group_records, group, a->group_bytes), GROUP) +
        (i64)skipped * GROUP;
    const int pixel = group_source(a, work, group) + skipped;
    SHARED const real *samples = work->tile + (pixel * POSITIONS_PER_PIXEL - origin) * LANES;
    NO_UNROLL
    for (int left = steps - 1; left >= 0; left--) {
        real weights[STEP * GROUP];
        read_table(weights, block, STEP * GROUP, STEP * GROUP);
        EACH (row, THREAD_ROWS) {
            real values[STEP * CHANNELS];
            read_shared(values, samples + thread_row(turn, row) * PITCH, STEP * CHANNELS,
                        STEP_MULTIPLE);
            EACH (i, STEP * GROUP)
                add_weighted(sums + row * GROUP_VALUES + i % GROUP * CHANNELS,
                             values + i / GROUP * CHANNELS, weights[i], CHANNELS);
        }
        block += STEP * GROUP;
        samples += STEP * CHANNELS;
        if (COMPENSATED && (left & (HORIZONTAL_FOLD - 1)) == 0)
            fold(totals, sums, THREAD_SUMS);
    }
}

INLINE void keep_group(const Arguments *a, const Work *work, int group, int turn, real *sums,
                       const real *totals) {
    const int position = (work->group_start + group) * GROUP * STORE_POSITIONS_PER_PIXEL;
    SHARED real *to = work->results + (position - results_origin(work)) * STORE_LANES;
    finish_sums(sums, totals, THREAD_SUMS);
    EACH (row, THREAD_ROWS)
        write_shared(to + thread_row(turn, row) * a->result_pitch, sums + row * GROUP_VALUES,
                     GROUP_VALUES, GROUP_VALUES);
}

INLINE void filter_horizontally(const Arguments *a, const Work *work) {
    NO_UNROLL
    for (int group = THREAD / ROW_LANES; group < work->group_count; group += THREADS / ROW_LANES) {
        const int first = group_source(a, work, group);
        const int skipped = IN_PARTS ? max(work->start - first, 0) : 0;
        const int steps =
            IN_PARTS ? min((work->stop - first) / STEP, a->steps) - skipped / STEP : a->steps;
        const int turn = turn_for(first + skipped);
        real sums[THREAD_SUMS], totals[THREAD_SUMS];
        clear(sums, THREAD_SUMS);
        clear(totals, THREAD_SUMS);
        filter_group(a, work, group, tile_origin(work->start), turn, skipped, steps, sums, totals);
        keep_group(a, work, group, turn, sums, totals);
    }
}

/* The threads that share a row of results. If the output is TURNED, its memory runs down. */
#define STORE_ROW_LANES (TURNED || THREADS / WARP_THREADS > ROWS ? ROWS : THREADS / WARP_THREADS)
#define STORERS (THREADS > STORE_ROW_LANES ? THREADS / STORE_ROW_LANES : 1)
#define STORE_SPOTS (STORE_VALUES < 4 && !IN_PARTS ? 4 / STORE_VALUES : 1)
#define SPOT_PITCH (STORERS * STORE_RUN)

INLINE void store_row(const Arguments *a, const Work *work, int row, int y) {
    const int origin = results_origin(work);
    const int start = work->left * STORE_POSITIONS_PER_PIXEL;
    const int stop = work->right * STORE_POSITIONS_PER_PIXEL;
    const int own = (int)(TURNED ? (u32)THREAD / STORE_ROW_LANES : (u32)THREAD % STORERS);
    int x = (start & -STORE_RUN) + own * STORE_RUN;
    int place = (row * a->result_pitch + (x - origin) * STORE_LANES) * REAL_BYTES;
    const i64 at[AXES] = {work->image[IMAGE], work->image[PLANE], (u32)y, (u32)x,
                          work->image[CHANNEL]};
    const i64 onward[AXES] = {0, 0, 0, STORE_SPOTS * SPOT_PITCH, 0};
    Arguments moved = *a;
    store_move(&moved, at);
    NO_UNROLL
    for (; x < stop; x += STORE_SPOTS * SPOT_PITCH) {
        EACH (spot, STORE_SPOTS) {
            const i64 here[AXES] = {0, 0, 0, spot * SPOT_PITCH, 0};
            const int to = stop - x - spot * SPOT_PITCH;
            if (spot > 0 && to <= 0)
                break;
            real values[STORE_VALUES];
            read_shared(values, reals_at(work->results, place) + spot * SPOT_PITCH * STORE_LANES,
                        STORE_VALUES, STORE_VALUES);
#if IN_PARTS
            EACH (i, STORE_VALUES)
                work->parts[(i64)y * a->part_pitch + x * STORE_LANES + i] = values[i];
#else
            store_run(&moved, here, STORE_RUN > 1 && spot == 0 ? start - x : 0,
                      STORE_RUN > 1 ? to : 1, values);
#endif
        }
        store_move(&moved, onward);
        place += STORE_SPOTS * SPOT_PITCH * STORE_LANES * REAL_BYTES;
        OPAQUE(place);
    }
}

/* Stores the band whose first row is `top`. */
INLINE void store_band(const Arguments *a, const Work *work, int top) {
    const int own = (int)(TURNED ? (u32)THREAD % STORE_ROW_LANES : (u32)THREAD / STORERS);
    NO_UNROLL
    for (int row = own; row < min(work->bottom - top, ROWS); row += THREADS / STORERS)
        if (top + row >= work->top)
            store_row(a, work, row, top + row);
}

/* Takes a band from the tile, which the caller has just filled, to the output. */
INLINE void finish_band(const Arguments *a, const Work *work, int top) {
    BARRIER();
    filter_horizontally(a, work);
    BARRIER();
    store_band(a, work, top);
}
