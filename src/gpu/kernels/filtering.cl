/* What the kernels that filter in floats share; filtering.h is their host's side.
 *
 * A position is a pixel of CHANNELS channels or, if FLAT, one sample of a row that has no gaps. A
 * thread loads runs of RUN positions, from BATCH rows at once. The output's positions and runs are
 * likewise STORE_FLAT and STORE_RUN. */

enum { IMAGE, PLANE, Y, X, CHANNEL };

typedef filtered_value real;

#define POSITIONS_PER_PIXEL (FLAT ? CHANNELS : 1)
#define LANES (FLAT ? 1 : CHANNELS)
#define RUN_VALUES (RUN * LANES)
#define STORE_POSITIONS_PER_PIXEL (STORE_FLAT ? CHANNELS : 1)
#define STORE_LANES (STORE_FLAT ? 1 : CHANNELS)
#define STORE_VALUES (STORE_RUN * STORE_LANES)
#define WARP_THREADS (THREADS < 32 ? THREADS : 32)

typedef struct __attribute__((aligned(16))) {
    real values[4];
} four_reals;

typedef struct __attribute__((aligned(8))) {
    real values[2];
} two_reals;

/* Copies `count` reals, by the widest vectors of which `multiple` is a multiple. */
#define DEFINE_READ(name, space)                                                                   \
    INLINE void name(real *to, space const real *from, int count, int multiple) {                  \
        if (multiple % 4 == 0) {                                                                   \
            EVERY (i, count, 4) {                                                                  \
                const four_reals four = *(space const four_reals *)(from + i);                     \
                EACH (j, 4)                                                                        \
                    to[i + j] = four.values[j];                                                    \
            }                                                                                      \
        } else if (multiple % 2 == 0) {                                                            \
            EVERY (i, count, 2) {                                                                  \
                const two_reals two = *(space const two_reals *)(from + i);                        \
                EACH (j, 2)                                                                        \
                    to[i + j] = two.values[j];                                                     \
            }                                                                                      \
        } else {                                                                                   \
            EACH (i, count)                                                                        \
                to[i] = from[i];                                                                   \
        }                                                                                          \
    }

DEFINE_READ(read_shared, SHARED)

INLINE void write_four_shared(SHARED float *to, float x, float y, float z, float w) {
#ifdef __CUDACC__
    /* The compiler splits a plain store of a vector wherever it loses track of the alignment. */
    asm volatile("st.shared.v4.f32 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"((u32)__cvta_generic_to_shared(to)), "f"(x), "f"(y), "f"(z), "f"(w));
#else
    *(SHARED float4 *)to = (float4)(x, y, z, w);
#endif
}

INLINE void write_shared(SHARED real *to, const real *from, int count, int multiple) {
    if (sizeof(real) == 4 && multiple % 4 == 0) {
        EVERY (i, count, 4)
            write_four_shared((SHARED float *)(to + i), (float)from[i], (float)from[i + 1],
                              (float)from[i + 2], (float)from[i + 3]);
    } else {
        EACH (i, count)
            to[i] = from[i];
    }
}

/* Places that a loop steps through are kept as ints of bytes, since pointers take two registers. */
#define REAL_BYTES ((int)sizeof(real))

INLINE SHARED real *reals_at(SHARED real *start, int bytes) {
    return (SHARED real *)((SHARED u8 *)start + bytes);
}

INLINE void clear(real *values, int count) {
    EACH (i, count)
        values[i] = 0;
}

/* Unless samples are known to be FINITE, a zero weight must not touch them. */
INLINE void add_weighted(real *sums, const real *values, real weight, int count) {
    if (FINITE || weight != 0) {
        EACH (i, count)
            sums[i] = fma(weight, values[i], sums[i]);
    }
}

/* Moves `sums` into `totals`, and leaves in them what that addition rounded away. So the error of a
 * sum does not grow with its length. */
INLINE void fold(real *totals, real *sums, int count) {
    EACH (i, count) {
        const real total = totals[i] + sums[i];
        sums[i] = isfinite(total) ? sums[i] - (total - totals[i]) : 0;
        totals[i] = total;
    }
}

/* Copies weights to shared memory, where reading them does not queue behind the loads of samples.
 * They are there after await_staging(). */
INLINE void stage(SHARED u8 *to, GLOBAL const u8 *from, int bytes) {
#if __CUDA_ARCH__ >= 800
    NO_UNROLL
    for (int at = 16 * THREAD; at < bytes; at += 16 * THREADS)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                     :
                     : "r"((u32)__cvta_generic_to_shared(to + at)), "l"(from + at));
#else
    NO_UNROLL
    for (int first = 16 * THREAD; first < bytes; first += 4 * 16 * THREADS) {
        uint4 fetched[4];
        EACH (i, 4)
            fetched[i] = *(GLOBAL const uint4 *)(from + min(first + i * 16 * THREADS, bytes - 16));
        EACH (i, 4) {
            if (first + i * 16 * THREADS < bytes)
                *(SHARED uint4 *)(to + first + i * 16 * THREADS) = fetched[i];
        }
    }
#endif
}

INLINE void await_staging(void) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    BARRIER();
}

/* Takes the coordinates other than y and x from the top of a block's number. */
INLINE void find_image(const Arguments *a, i64 index, i64 *at) {
    at[CHANNEL] = SPLITS_CHANNELS ? take_digit(&index, a->channel_groups) * CHANNELS : 0;
    at[PLANE] = take_digit(&index, a->planes);
    at[IMAGE] = index;
    at[Y] = at[X] = 0;
}

/* A table of the load program's takes the start of shared memory. */
#define BYTE_TABLE_BYTES (256 * TABLE_COPIES * 4)

INLINE void move_source_down(Arguments *moved, int rows) {
    const i64 by[AXES] = {0, 0, rows, 0, 0};
    load_move(moved, by);
}

/* A thread's run of the source, which it follows down. */
typedef struct {
    i64 at[AXES];
    Arguments moved; /* to the run, in the row `row` */
    int row;
    int from, to;
    bool exists;
    /* Batches that begin in so many rows from the first need no checks. */
    int first_plain_row;
    u32 plain_rows;
    SHARED const float *table;
} Column;

INLINE Column find_column(const Arguments *a, const i64 *image, int position, int row) {
    Column column;
    EACH (axis, AXES)
        column.at[axis] = axis == X ? position : axis == Y ? row : image[axis];
    column.moved = *a;
    load_move(&column.moved, column.at);
    column.row = row;
    column.from = a->source_x_start * POSITIONS_PER_PIXEL - position;
    column.to = a->source_x_stop * POSITIONS_PER_PIXEL - position;
    column.exists = column.from < RUN && column.to > 0;
    /* In an inner row, a run that overhangs the edge is read whole: the rest lies between rows that
     * exist, and meets no weight. */
    const bool inside = load_is_inside(column.from, column.to);
    column.first_plain_row = a->source_y_start + !inside;
    column.plain_rows =
        max((inside ? a->source_y_stop : a->inner_y_stop) - BATCH + 1 - column.first_plain_row, 0);
    OPAQUE(column.first_plain_row);
    OPAQUE(column.plain_rows);
    column.table = 0;
    return column;
}

/* Gives a column's `table`, which is ready after a barrier. */
INLINE SHARED const float *prepare_table(const Arguments *a, SHARED u8 *shared) {
#if TABLE_COPIES
    return fill_table(a, (SHARED float *)shared);
#else
    return 0;
#endif
}

/* A row that does not exist reads as the nearest that does. */
INLINE void fetch_near_edge(const Arguments *a, const Column *column, load_raw *raw) {
    const i64 here[AXES] = {0};
    const int last = a->source_y_stop - 1;
    int row = column->row;
    OPAQUE(row);
    Arguments moved = column->moved;
    move_source_down(&moved, min(max(row, a->source_y_start), last) - row);
    EACH (i, BATCH) {
        if (load_is_inside(column->from, column->to) ||
            (row > a->source_y_start && row < a->inner_y_stop))
            load_fetch(&moved, here, 0, RUN, true, &raw[i]);
        else
            load_fetch(&moved, here, column->from, column->to, false, &raw[i]);
        if (row >= a->source_y_start && row < last)
            move_source_down(&moved, 1);
        row++;
    }
}

/* Moves the column down by so many rows, and fetches a batch from there. */
INLINE void fetch_batch(const Arguments *a, Column *column, int rows, load_raw *raw) {
    move_source_down(&column->moved, rows);
    column->row += rows;
    if ((u32)(column->row - column->first_plain_row) < column->plain_rows) {
        EACH (i, BATCH) {
            const i64 at[AXES] = {0, 0, i, 0, 0};
            load_fetch(&column->moved, at, 0, RUN, true, &raw[i]);
        }
    } else {
        fetch_near_edge(a, column, raw);
    }
}

INLINE void compute_row(const Arguments *a, Column *column, int row, load_raw raw, real *values) {
    load_value loaded[RUN_VALUES];
#if TABLE_COPIES
    raw.table = column->table;
#endif
    column->at[Y] = (u32)row;
    load_compute(a, column->at, &raw, loaded);
    EACH (i, RUN_VALUES)
        values[i] = (real)loaded[i];
}
