/* Under a long filter, most of a block's sources would also be its neighbours'. So instead the
 * source is cut into parts that do not overlap, of part_height x part_width pixels, and a block
 * gives its part's share of each output that it touches. Later blocks add up the shares.
 *
 * The scratch holds layers_y x layers_x arrays like the output, for each image. A part writes to
 * the layer of its row and column, modulo those, which no other part with a share in its outputs
 * has. */

INLINE GLOBAL real *find_layers(const Arguments *a, i64 image) {
    return (GLOBAL real *)a->scratch + image * a->layers_y * a->layers_x * a->layer_size -
           ((i64)a->y_start * a->part_pitch + (i64)a->x_start * CHANNELS);
}

INLINE void find_part(const Arguments *a, Work *work, int column, int row, i64 image) {
    column += a->source_x_start / a->part_width;
    row += a->source_y_start / a->part_height;
    work->start = column * a->part_width;
    work->stop = work->start + a->part_width;
    work->source_top = max(row * a->part_height, a->source_y_start);
    work->source_bottom = min((row + 1) * a->part_height, a->source_y_stop);
    const int left = max(work->start, a->source_x_start) - a->first_column;
    const int right = min(work->stop, a->source_x_stop) - a->first_column;
    work->left = max(a->column_reach[2 * left], a->x_start);
    work->right = min(a->column_reach[2 * right - 1], a->x_stop);
    work->top = max(a->row_reach[2 * (work->source_top - a->first_record)], a->y_start);
    work->bottom = min(a->row_reach[2 * (work->source_bottom - a->first_record) - 1], a->y_stop);
    work->parts = find_layers(a, image) +
                  (row % a->layers_y * (i64)a->layers_x + column % a->layers_x) * a->layer_size;
}

/* The parts that have a share in an output, along one axis. */
typedef struct {
    int count, layer;
} Shares;

INLINE Shares find_shares(GLOBAL const int *span, int source_stop, int size, int layers) {
    const u32 first = (u32)span[0] / size, last = (u32)(min(span[1], source_stop) - 1) / size;
    const Shares shares = {(int)(last - first + 1), (int)(first % layers)};
    return shares;
}

/* Shares that are fetched at once. */
#define SHARES (STORE_VALUES > 4 ? 2 : STORE_VALUES > 1 ? 8 : 16)

/* A thread takes one position of the output. */
INLINE void add_up_parts(const Arguments *a, i64 block) {
    i64 item = block * THREADS + THREAD, at[AXES];
    if (item >= a->positions)
        return;
    const int x = a->x_start * STORE_POSITIONS_PER_PIXEL +
                  (int)take_digit(&item, a->part_pitch / STORE_LANES);
    const int y = a->y_start + (int)take_digit(&item, a->y_stop - a->y_start);
    const Shares across = find_shares(a->column_spans + 2 * (x / STORE_POSITIONS_PER_PIXEL),
                                      a->source_x_stop, a->part_width, a->layers_x);
    Shares down = find_shares(a->row_spans + 2 * y, a->source_y_stop, a->part_height, a->layers_y);
    GLOBAL const real *layers = find_layers(a, item) + (i64)y * a->part_pitch + x * STORE_LANES;

    real sums[STORE_VALUES], totals[STORE_VALUES];
    clear(sums, STORE_VALUES);
    clear(totals, STORE_VALUES);
    Shares rest = across;
    NO_UNROLL
    while (down.count > 0) {
        real shares[SHARES * STORE_VALUES];
        EACH (i, SHARES) {
            GLOBAL const real *share =
                layers + (u32)(down.layer * a->layers_x + rest.layer) * (u32)a->layer_size;
            EACH (j, STORE_VALUES)
                shares[i * STORE_VALUES + j] = down.count > 0 ? share[j] : 0;
            rest.layer = rest.layer + 1 < a->layers_x ? rest.layer + 1 : 0;
            if (--rest.count == 0) {
                rest = across;
                down.count--;
                down.layer = down.layer + 1 < a->layers_y ? down.layer + 1 : 0;
            }
        }
        EACH (i, SHARES * STORE_VALUES)
            sums[i % STORE_VALUES] += shares[i];
        fold(totals, sums, STORE_VALUES);
    }
    EACH (i, STORE_VALUES)
        sums[i] += totals[i];
    find_image(a, item, at);
    at[Y] = y;
    at[X] = x;
    store_run(a, at, 0, 1, sums);
}
