/* The vertical pass for any weights, from the records of records.h. Each band starts afresh, and a
 * thread holds all its ROWS sums. */

/* A tile's rows come in quads, and a step skips the quads that have no tap in it. */
#define QUAD (ROWS < 4 ? ROWS : 4)
#define QUADS (ROWS / QUAD)
#define VERTICAL_FOLD (32 / BATCH)

INLINE void add_batch_to_quad(real *sums, const real *values, TABLE const real *weights) {
    EACH (i, BATCH) {
        real quad_weights[QUAD];
        read_table(quad_weights, weights + i * ROWS, QUAD, QUAD);
        EACH (row, QUAD)
            add_weighted(sums + row * RUN_VALUES, values + i * RUN_VALUES, quad_weights[row],
                         RUN_VALUES);
    }
}

/* Gives a band's ROWS sums for the column. */
INLINE void filter_run(const Arguments *a, Column *column, TABLE const u8 *record, real *sums) {
    int starts[QUADS], stops[QUADS];
    EACH (quad, QUADS) {
        starts[quad] = ((TABLE const int *)record)[2 * quad];
        stops[quad] = ((TABLE const int *)record)[2 * quad + 1];
    }
    TABLE const real *weights = record_weights(record, ROWS);
    real totals[ROWS * RUN_VALUES];
    clear(totals, ROWS * RUN_VALUES);

    /* Rows outside the needed source have no weight in any output that is stored. */
    load_raw raw[BATCH];
    fetch_batch(a, column, starts[0], raw);
    NO_UNROLL
    for (int row = starts[0], step = 1; row < stops[QUADS - 1]; row += BATCH, step++) {
        real values[BATCH * RUN_VALUES];
        EACH (i, BATCH)
            compute_row(a, column, row + i, raw[i], values + i * RUN_VALUES);
        if (row + BATCH < stops[QUADS - 1])
            fetch_batch(a, column, BATCH, raw);
        EACH (quad, QUADS) {
            if (QUADS == 1 || (row + BATCH > starts[quad] && row < stops[quad]))
                add_batch_to_quad(sums + quad * QUAD * RUN_VALUES, values, weights + quad * QUAD);
        }
        weights += BATCH * ROWS;
        if (COMPENSATED && step % VERTICAL_FOLD == 0)
            fold(totals, sums, ROWS * RUN_VALUES);
    }
    finish_sums(sums, totals, ROWS * RUN_VALUES);
}

/* Fills the tile with a band's sums at the source pixels [start, stop). Where those do not exist,
 * the sums are of zeros. */
INLINE void filter_vertically(const Arguments *a, const Work *work, SHARED const float *table,
                              TABLE const u8 *record, int start, int stop) {
    const int position = tile_origin(start) + THREAD * RUN;
    if (position >= stop * POSITIONS_PER_PIXEL)
        return;
    Column column = find_column(a, work->image, position, 0);
    column.table = table;
    real sums[ROWS * RUN_VALUES];
    clear(sums, ROWS * RUN_VALUES);
    if (column.exists)
        filter_run(a, &column, record, sums);
    EACH (row, ROWS)
        write_shared(work->tile + row * PITCH + THREAD * RUN_VALUES, sums + row * RUN_VALUES,
                     RUN_VALUES, RUN_VALUES);
}

#if CHUNKED
/* The sources pass through the tile in chunks, and each thread keeps the sums of one group. Chunks
 * and groups begin at multiples of STEP, so no step is split. */
INLINE void filter_band(const Arguments *a, const Work *work, SHARED const float *table,
                        TABLE const u8 *record, int top) {
    const int group = THREAD / ROW_LANES;
    const int first = group_source(a, work, min(group, work->group_count - 1));
    real sums[THREAD_SUMS], totals[THREAD_SUMS];
    clear(sums, THREAD_SUMS);
    clear(totals, THREAD_SUMS);
    for (int chunk = work->start; chunk < work->stop; chunk += a->chunk_pixels) {
        const int chunk_stop = min(chunk + a->chunk_pixels, work->stop);
        const int skipped = max(chunk - first, 0);
        filter_vertically(a, work, table, record, chunk, chunk_stop);
        BARRIER();
        if (group < work->group_count)
            filter_group(a, work, group, tile_origin(chunk), turn_for(first), skipped,
                         min((chunk_stop - first) / STEP, a->steps) - skipped / STEP, sums, totals);
        BARRIER();
    }
    if (group < work->group_count)
        keep_group(a, work, group, turn_for(first), sums, totals);
    BARRIER();
    store_band(a, work, top);
}
#else
INLINE void filter_band(const Arguments *a, const Work *work, SHARED const float *table,
                        TABLE const u8 *record, int top) {
    filter_vertically(a, work, table, record, work->start, work->stop);
    finish_band(a, work, top);
}
#endif

INLINE void filter_bands(const Arguments *a, const Work *work) {
    const int first = work->top / ROWS, count = (work->bottom - 1) / ROWS + 1 - first;
#if STAGED
    stage(work->row_records, a->row_records + first * a->band_bytes, count * (int)a->band_bytes);
    SHARED const u8 *records = work->row_records;
#else
    GLOBAL const u8 *records = a->row_records + first * a->band_bytes;
#endif
    SHARED const float *table = prepare_table(a, work->shared);
    await_staging();
    NO_UNROLL
    for (int band = 0; band < count; band++)
        filter_band(a, work, table, find_record(records, band, a->band_bytes),
                    (first + band) * ROWS);
}
