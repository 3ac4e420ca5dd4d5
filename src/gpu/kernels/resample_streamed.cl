/* The vertical pass for shrinking, from the tables of schedule.h. A source row then has a part in
 * no more than OPEN outputs, so a thread holds only those, and carries them from band to band. No
 * row is computed twice by a block, and the next rows arrive during the horizontal pass. */

typedef struct __attribute__((aligned(16))) {
    real weights[OPEN];
    int closed, oldest;
} RowRecord;

typedef struct {
    load_raw raw[BATCH];
    real sums[OPEN * RUN_VALUES]; /* oldest first */
    int place;                    /* bytes into a row of the tile */
} Stream;

/* Moves the oldest sum to a row of the tile. An output above the band lands on its first row, which
 * is written again. */
INLINE void close_oldest(const Work *work, Stream *stream, int row) {
    real *sums = stream->sums;
    write_shared(reals_at(work->tile, stream->place + max(row, 0) * (PITCH * REAL_BYTES)), sums,
                 RUN_VALUES, RUN_VALUES);
    EACH (i, OPEN * RUN_VALUES)
        sums[i] = i < (OPEN - 1) * RUN_VALUES ? sums[i + RUN_VALUES] : 0;
}

INLINE void add_row(real *sums, const real *values, const RowRecord *record) {
    EACH (i, OPEN)
        add_weighted(sums + i * RUN_VALUES, values, record->weights[i], RUN_VALUES);
}

/* Takes in the source up to the row `stop`, for the band whose first row is `top`. */
INLINE void stream_rows(const Arguments *a, const Work *work, Column *column, Stream *stream,
                        int top, int stop) {
    NO_UNROLL
    while (column->row < stop) {
        const int row = column->row;
        int count = min(stop - row, BATCH);
        OPAQUE(count);
        SHARED const RowRecord *records =
            (SHARED const RowRecord *)work->row_records + (row - work->source_top);
        RowRecord next = records[0];
        load_raw raw[BATCH];
        real all[BATCH * RUN_VALUES];
        EACH (i, BATCH)
            raw[i] = stream->raw[i];
        /* Each row and its record are made ready while the last is added. */
        compute_row(a, column, row, raw[0], all);
        fetch_batch(a, column, count, stream->raw);
        EACH (i, BATCH) {
            if (i > 0 && i == count)
                break;
            const RowRecord record = next;
            if (i + 1 < BATCH) {
                next = records[i + 1];
                compute_row(a, column, row + i + 1, raw[i + 1], all + (i + 1) * RUN_VALUES);
            }
            const real *values = all + i * RUN_VALUES;
            /* Apart from the other branch, each sum moves up as it is added to, for nothing. */
            if (record.closed >= 0) {
                add_row(stream->sums, values, &record);
                close_oldest(work, stream, record.closed - top);
            } else {
                KEEP_APART();
                add_row(stream->sums, values, &record);
            }
        }
    }
}

/* The source row that follows the closing of the band whose first row is `top`. */
INLINE int row_after_band(const Arguments *a, const Work *work, int top) {
    return a->row_spans[2 * (min(top + ROWS, work->bottom) - 1) + 1];
}

INLINE void filter_bands(const Arguments *a, const Work *work) {
    const int position = tile_origin(work->start) + THREAD * RUN;
    const int rows = work->source_bottom - work->source_top;
    Column column = find_column(a, work->image, position, work->source_top);
    const bool in_source = column.exists && position < work->stop * POSITIONS_PER_PIXEL;
    SHARED real *tile = work->tile + THREAD * RUN_VALUES;
    Stream stream;
    stream.place = THREAD * RUN_VALUES * REAL_BYTES;
    OPAQUE(stream.place);
    clear(stream.sums, OPEN * RUN_VALUES);
    stage(work->row_records,
          a->row_records + (work->source_top - a->first_record) * (i64)sizeof(RowRecord),
          rows * (int)sizeof(RowRecord));
    if (in_source) {
        fetch_batch(a, &column, 0, stream.raw);
    } else {
        EACH (row, ROWS)
            write_shared(tile + row * PITCH, stream.sums, RUN_VALUES, RUN_VALUES);
    }
    int after = row_after_band(a, work, work->top);
    column.table = prepare_table(a, work->shared);
    await_staging();

    NO_UNROLL
    for (int top = work->top; top < work->bottom; top += ROWS) {
        const int stop = min(after, work->source_bottom);
        after = row_after_band(a, work, top + ROWS);
        if (in_source)
            stream_rows(a, work, &column, &stream, top, stop);
        /* What is open when the block's rows end has had all that it gets. */
        if (in_source && stop == work->source_bottom) {
            int output = ((SHARED const RowRecord *)work->row_records)[rows - 1].oldest;
            NO_UNROLL
            for (output = top > work->top ? max(output, top) : output;
                 output < min(top + ROWS, work->bottom); output++)
                close_oldest(work, &stream, output - top);
        }
        finish_band(a, work, top);
    }
}
