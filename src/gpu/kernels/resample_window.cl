/* A separable resample with up to TAPS taps along each axis, as in any enlargement. The horizontal
 * pass is first, so the larger one is the vertical, whose weights all threads share.
 *
 * A block walks down a strip. Its threads put a few source rows at a time through the load program
 * and into a tile in shared memory, while the next are on their way. Each thread then has SPOTS
 * runs of the output to itself. It holds their horizontal weights, and a window of their last TAPS
 * filtered rows, from which it computes and stores each output row. */

#define POSITIONS (SPOTS * STORE_RUN)
#define VALUES (SPOTS * STORE_VALUES)
#define SPOT_PITCH (WARP_THREADS * STORE_RUN)
#define TILE_SIZE (THREADS * BATCH * RUN_VALUES)

/* An output's weights, for the TAPS sources that end with `last`. */
typedef struct __attribute__((aligned(16))) {
    real weights[TAPS];
    int last, next_last; /* the second is that of the next output */
} Record;

/* A thread's outputs in a row. */
typedef struct {
    Arguments moved; /* to the first of them, in the next row to store */
    int from, to;    /* the positions to store, from its first */
    real weights[POSITIONS * TAPS];
    int places[POSITIONS]; /* of the first taps: bytes into a row of the tile */
    real window[TAPS * VALUES];
} Spots;

/* The block has the pixels [left, right), and its tile begins at the position `origin`. */
INLINE void take_weights(const Arguments *a, Spots *spots, int first, int left, int right,
                         int origin) {
    EACH (i, POSITIONS) {
        const u32 position = first + i / STORE_RUN * SPOT_PITCH + i % STORE_RUN;
        const int pixel = min(max((int)(position / STORE_POSITIONS_PER_PIXEL), left), right - 1);
        const Record record = ((GLOBAL const Record *)a->column_records)[pixel];
        EACH (tap, TAPS)
            spots->weights[i * TAPS + tap] = record.weights[tap];
        spots->places[i] = (((record.last + 1 - TAPS) * POSITIONS_PER_PIXEL - origin) * LANES +
                            (int)(position % STORE_POSITIONS_PER_PIXEL)) *
                           REAL_BYTES;
        OPAQUE(spots->places[i]);
    }
}

INLINE void filter_into_window(Spots *spots, SHARED real *tiles, int row) {
    EACH (i, TAPS * VALUES)
        spots->window[i] = i < (TAPS - 1) * VALUES ? spots->window[i + VALUES] : 0;
    EACH (i, POSITIONS * TAPS) {
        real values[STORE_LANES];
        read_shared(values, reals_at(tiles, row + spots->places[i / TAPS]) + i % TAPS * CHANNELS,
                    STORE_LANES, STORE_LANES | RUN_VALUES);
        add_weighted(spots->window + (TAPS - 1) * VALUES + i / TAPS * STORE_LANES, values,
                     spots->weights[i], STORE_LANES);
    }
}

INLINE void store_from_window(Spots *spots, const Record *record) {
    real sums[VALUES];
    clear(sums, VALUES);
    EACH (tap, TAPS)
        add_weighted(sums, spots->window + tap * VALUES, record->weights[tap], VALUES);
    EACH (spot, SPOTS) {
        const i64 at[AXES] = {0, 0, 0, spot * SPOT_PITCH, 0};
        store_run(&spots->moved, at, STORE_RUN > 1 && spot == 0 ? spots->from : 0,
                  spots->to - spot * SPOT_PITCH, sums + spot * STORE_VALUES);
    }
    const i64 down[AXES] = {0, 0, 1, 0, 0};
    store_move(&spots->moved, down);
}

INLINE void fill_tile(const Arguments *a, Column *column, int row, const load_raw *raw,
                      SHARED real *to) {
    real values[BATCH * RUN_VALUES];
    EACH (i, BATCH)
        compute_row(a, column, row + i, raw[i], values + i * RUN_VALUES);
    EACH (i, BATCH)
        write_shared(to + i * a->tile_runs * RUN_VALUES, values + i * RUN_VALUES, RUN_VALUES,
                     RUN_VALUES);
}

INLINE void run_block(const Arguments *a, i64 block, SHARED u8 *shared) {
    const int start = (a->x_start * STORE_POSITIONS_PER_PIXEL & -STORE_RUN) +
                      (int)take_digit(&block, a->across) * a->block_positions;
    const int stop = start + min(a->block_positions, a->x_stop * STORE_POSITIONS_PER_PIXEL - start);
    const int left = max(start / STORE_POSITIONS_PER_PIXEL, a->x_start);
    const int right = (stop - 1) / STORE_POSITIONS_PER_PIXEL + 1;
    const int top = a->y_start + (int)take_digit(&block, a->down) * a->block_rows;
    const int rows = min(a->block_rows, a->y_stop - top);

    GLOBAL const Record *columns = (GLOBAL const Record *)a->column_records;
    GLOBAL const Record *all_rows = (GLOBAL const Record *)a->row_records + top;
    SHARED real *tiles = (SHARED real *)(shared + BYTE_TABLE_BYTES);
    SHARED const Record *records = (SHARED const Record *)(tiles + 2 * TILE_SIZE);
    stage((SHARED u8 *)records, (GLOBAL const u8 *)all_rows, rows * (int)sizeof(Record));
    const int origin = (columns[left].last + 1 - TAPS) * POSITIONS_PER_PIXEL & -RUN;
    const int source_stop = (columns[right - 1].last + 1) * POSITIONS_PER_PIXEL;
    const int source_top = max(all_rows[0].last + 1 - TAPS, a->source_y_start);
    const int source_bottom = all_rows[rows - 1].last + 1;

    Spots spots;
    const int first = start + (int)((u32)THREAD / WARP_THREADS * (SPOTS * SPOT_PITCH) +
                                    (u32)THREAD % WARP_THREADS * STORE_RUN);
    i64 at[AXES];
    find_image(a, block, at);
    take_weights(a, &spots, first, left, right, origin);
    clear(spots.window, TAPS * VALUES);
    spots.from = a->x_start * STORE_POSITIONS_PER_PIXEL - first;
    spots.to = stop - first;

    /* The threads that a row of the tile does not need take further rows. */
    const int pitch = a->tile_runs * RUN_VALUES, run = (int)((u32)THREAD % a->tile_runs);
    const int own_row = (int)((u32)THREAD / a->tile_runs) * BATCH;
    Column column = find_column(a, at, origin + run * RUN, source_top + own_row);
    const bool loads = own_row < a->tile_rows && column.exists && origin + run * RUN < source_stop;
    SHARED real *own = tiles + own_row * pitch + run * RUN_VALUES;
    at[Y] = top;
    at[X] = first;
    spots.moved = *a;
    store_move(&spots.moved, at);
    load_raw raw[BATCH];
    if (loads && source_top + own_row < source_bottom) {
        fetch_batch(a, &column, 0, raw);
    } else if (!loads && own_row < a->tile_rows) {
        real zeros[RUN_VALUES];
        clear(zeros, RUN_VALUES);
        EACH (i, 2 * BATCH)
            write_shared(own + i / BATCH * TILE_SIZE + i % BATCH * pitch, zeros, RUN_VALUES,
                         RUN_VALUES);
    }
    column.table = prepare_table(a, shared);
    await_staging();

    int due = records->last; /* the source row after which the next output row can be stored */
    int output = 0;
    NO_UNROLL
    for (int row = source_top, tile = 0; row < source_bottom; tile = TILE_SIZE - tile) {
        const int next = min(row + a->tile_rows, source_bottom);
        if (loads && row + own_row < source_bottom)
            fill_tile(a, &column, row + own_row, raw, own + tile);
        if (loads && next + own_row < source_bottom)
            fetch_batch(a, &column, a->tile_rows, raw);
        BARRIER();
        NO_UNROLL
        for (int samples = tile * REAL_BYTES; row < next && spots.to > 0;) {
            /* After TAPS rows the window is all new, so in that many no register need move. */
            EACH (i, UNROLLED) {
                OPAQUE(samples);
                filter_into_window(&spots, tiles, samples);
                NO_UNROLL
                while (due == row && output < rows) {
                    const Record record = records[output++];
                    due = record.next_last;
                    store_from_window(&spots, &record);
                }
                row++;
                samples += pitch * REAL_BYTES;
            }
        }
        row = next;
    }
}
