/* Every inner loop of the CPU back end, as a table that is filled with plain C and then overwritten
 * for each instruction set that the processor has.
 *
 * Unless a kernel says otherwise, its pointers need no alignment, it touches only the elements that
 * it is given, and its output overlaps no input. An element's result never depends on its place in
 * the call, so no result depends on tiles or threads. */
#ifndef PF_CPU_KERNELS_H
#define PF_CPU_KERNELS_H

#include "cpu/fetch.h"
#include "cpu/taps.h"
#include "cpu/warp_kernels.h"
#include "graph/ops.h"
#include "terrain/faults.h"

#include "core/dtype.h"

#define PF_INLINE static inline __attribute__((always_inline))

enum {
    /* The elements that a program computes at once: few enough that its live values stay in L1,
     * and as many as a byte has values, so that a block can serve as a look-up table. */
    PF_BLOCK = 256,
    PF_BLOCK_STEP = 16,
    PF_LARGEST_TOTAL = 16, /* bytes */
    /* The rows that the horizontal pass filters at once. */
    PF_BAND = 16,
    /* Rows that are more than a cache or a prefetcher can follow at once. */
    PF_MANY_TAPS = 256,
    PF_SHORT_SHIFT = 15,
};

/* A block has room for its count rounded up to a multiple of PF_BLOCK_STEP, all of which a kernel
 * may read or write. An operation is given its first operand again for each that it lacks. */
typedef void pf_block_kernel(void *block, const void *const *operand_blocks, int count);

/* Between a block, which holds values as pf_dtypes[].held_as, and contiguous elements. */
typedef void pf_convert_kernel(void *to, const void *from, int count);

/* One reduction of one type of samples. Totals are aligned. */
typedef struct pf_reducer {
    pf_dtype dtype; /* of the value with which a finished total begins */
    int size;       /* of a total */
    const void *identity;
    /* Takes each sample, or each of some other totals, into its own total. */
    void (*accumulate)(void *totals, const void *samples, int count);
    void (*merge)(void *totals, const void *others, int count);
    /* Takes the next `width` samples into each total. */
    void (*fold)(void *totals, const void *samples, int count, int width);
    void (*finish)(void *totals, int count); /* may be NULL */
} pf_reducer;

/* One row of the vertical pass, or two that share the loading of their sources:
 * out[j][i] = the sum of weights[j][k] * rows[k][i], over k < first_stop for the first, and over
 * second_start <= k < taps for the second. With one, out[1] is NULL and the three limits are equal.
 *
 * In integers the limits are even, but for short sums. Exact passes, and floats with more than
 * PF_TAPS_PER_SUM taps, go a row at a time. */
typedef struct pf_row_blend {
    void *out[2];
    const void *weights[2];
    const void *const *rows;
    int second_start, first_stop, taps; /* in ascending order */
    int shift;
    pf_fetcher upcoming;
} pf_row_blend;

typedef void pf_rows_kernel(const pf_row_blend *blend, int64_t count);

/* The pixels [start, stop) of the horizontal pass, from columns that begin at source `origin`. */
typedef struct pf_column_blend {
    void *out;
    const void *columns;
    const pf_taps *taps;
    int64_t origin, start, stop, channels;
    int shift;
    pf_fetcher *upcoming; /* two, for the source and the output, which the pass may advance */
} pf_column_blend;

/* The two passes of a resample, in one precision and order.
 *
 * The horizontal pass runs on a transposed band of rows: a column is the PF_BAND samples of one
 * position and channel, side by side. Vectors are then full for any number of channels, and each
 * weight is loaded once a band. Columns are aligned to a cache line. In integers a source column
 * is of two neighbouring pixels, as PF_BAND pairs of int16, and a result is of int32.
 *
 * `shift` is the bits that a fixed-point pass drops from its sums, rounding to nearest. */
typedef struct pf_pass_kernels {
    pf_rows_kernel *blend_rows;
    /* Transposes pixels [start, stop) of PF_BAND rows of `width` pixels. In integers these are
     * whole pairs, so one at either end may be outside the rows, and is then 0. */
    void (*to_columns)(void *columns, const void *const *rows, int64_t start, int64_t stop,
                       int64_t width, int64_t channels);
    void (*blend_columns)(const pf_column_blend *blend);
    /* Transposes results to samples [start, start + count), saturating bytes. Rows that hold the
     * same samples may share an address. */
    void (*to_rows)(void *const *rows, const void *columns, int64_t start, int64_t count);
} pf_pass_kernels;

typedef enum pf_order { PF_VERTICAL_FIRST, PF_HORIZONTAL_FIRST, PF_ORDER_COUNT } pf_order;

/* Less than a power of two, so that the lists below begin in different cache sets. */
enum { PF_CROSSINGS = PF_STEPS_IN_32_BITS / 2 - 9 * PF_BLOCK_STEP };

/* Steps that cross a tile. In the current row, `column` is the first whose level is positive, and
 * that level is `rest` + 1. A row down, levels fall by column_step * across + rest_step. */
typedef struct pf_crossings {
    _Alignas(PF_CACHE_LINE) int32_t column[PF_CROSSINGS];
    int32_t rest[PF_CROSSINGS], across[PF_CROSSINGS];
    int32_t column_step[PF_CROSSINGS], rest_step[PF_CROSSINGS];
    int count;
} pf_crossings;

/* Adds a smooth profile to rows of PF_LONGEST_CELL sums, which begin at the line's origin. */
typedef void pf_band_kernel(uint32_t *sums, const pf_line *line, float amount, int rows);
typedef void pf_heights_kernel(void *heights, const void *sums, int count, float unit);

typedef struct pf_fault_kernels {
    /* Gives the current row's columns, within 0 to `width`, and moves to the next row. */
    void (*find_crossings)(int32_t *columns, pf_crossings *crossings, int width);
    /* Takes the running sum of a block of marks, and clears them. */
    void (*sum_marks)(uint32_t *sums, uint32_t *marks, int count);
    pf_band_kernel *add_band[2][2]; /* by whether levels are short, and whether it is a ridge */
    void (*carry_sums)(int64_t *totals, const uint32_t *sums, int count);
    pf_heights_kernel *heights_from_32, *heights_from_64;
} pf_fault_kernels;

typedef struct pf_kernels {
    const char *instruction_set, *maths_library;
    /* Up to so many long rows at once, the processor fetches them better than a pass can. */
    int rows_foreseen;

    /* By the type that the operands are held as, and then by pf_op or by PF_NEGATE_ bits. */
    pf_block_kernel *ops[PF_DTYPE_COUNT][PF_OP_COUNT], *multiply_add[PF_DTYPE_COUNT][4];
    pf_reducer reducers[PF_DTYPE_COUNT][PF_REDUCTION_COUNT];
    /* `where`, by the bits of the values chosen. */
    pf_block_kernel *where32, *where64;
    /* block[i] = table[bytes[i * stride]], of float32. */
    void (*look_up)(float *block, const float *table, const uint8_t *bytes, int64_t stride,
                    int count);

    /* Packing from float32 casts; int64 values must be in the type's range already. */
    pf_convert_kernel *unpack[PF_DTYPE_COUNT], *pack[PF_DTYPE_COUNT];
    /* Unpacks uint8 that are 2 to 4 bytes apart. May read the bytes between two of them. */
    void (*unpack_channel)(void *block, const uint8_t *from, int stride, int count);

    /* From block to block, by the type that the values are held as. */
    pf_convert_kernel *to_float32[PF_DTYPE_COUNT], *to_float64[PF_DTYPE_COUNT];
    /* From float64: to a float32 that packs as the float64 would, and to an integer `dtype`. */
    pf_convert_kernel *to_odd_float32;
    void (*to_int64)(void *block, const void *values, int count, pf_dtype dtype);
    /* block[i] = first + i * step, of int64. */
    void (*count_up)(void *block, int64_t first, int64_t step, int count);

    /* Makes elements of `size` bytes contiguous. May read the bytes between two of them. */
    void (*gather)(void *to, const void *from, int64_t stride, int count, int size);
    /* Writes element 0 of every plane, then element 1 of every plane, and so on. */
    void (*interleave)(void *to, const void *const *planes, int plane_count, int count, int size);

    /* Copies the element at `from + row * row_stride + column * column_stride` to its place in
     * rows that are contiguous, where `row_stride` is the short one. */
    void (*transpose)(void *to, int64_t pitch, const void *from, int64_t row_stride,
                      int64_t column_stride, int64_t rows, int64_t columns, int size);

    /* In fixed point the first pass reads uint8 and the second writes it, with int16 between them.
     * Exact passes have uint8 there too. */
    pf_pass_kernels passes[PF_PRECISION_COUNT][PF_ORDER_COUNT];
    /* A second fixed-point pass with short sums: each product drops PF_SHORT_SHIFT bits, rounding
     * half up, and they are added in int16. */
    pf_rows_kernel *blend_short_rows;

    pf_fault_kernels faults;
    pf_warp_kernels warp;
} pf_kernels;

/* The best kernels that the PF_DISABLE_ bits leave. */
const pf_kernels *pf_kernels_get(unsigned disable);

/* Each fills in its part of the table. */
void pf_init_elementwise(pf_kernels *kernels);
void pf_init_convert(pf_kernels *kernels);
void pf_init_move(pf_kernels *kernels);
void pf_init_passes(pf_kernels *kernels);
void pf_init_faults(pf_kernels *kernels);
void pf_init_warp(pf_kernels *kernels);
void pf_init_elementwise_avx2(pf_kernels *kernels);
void pf_init_blocks_avx2(pf_kernels *kernels);
void pf_init_transposes_avx2(pf_kernels *kernels);
void pf_init_blends_avx2(pf_kernels *kernels);
void pf_init_faults_avx2(pf_kernels *kernels);
void pf_init_warp_avx2(pf_kernels *kernels);
void pf_init_elementwise_avx512(pf_kernels *kernels);
void pf_init_blocks_avx512(pf_kernels *kernels);
void pf_init_blends_avx512(pf_kernels *kernels);
void pf_init_faults_avx512(pf_kernels *kernels);
void pf_init_warp_avx512(pf_kernels *kernels);
void pf_init_blends_vnni(pf_kernels *kernels);
void pf_init_blocks_neon(pf_kernels *kernels);
void pf_init_resample_neon(pf_kernels *kernels);
void pf_init_warp_neon(pf_kernels *kernels);

/* Casts a block of values of type `from`, by the rules of pf_cast(). Returns `block`, or `values`
 * if the cast changes nothing. */
const void *pf_cast_block(const pf_kernels *kernels, void *block, pf_dtype to, const void *values,
                          pf_dtype from, int count);

/* The horizontal pass of the pixels [start, stop), on one row that begins at source pixel `origin`.
 * It needs no scratch, so it suits filters of any length. */
typedef void pf_row_kernel(void *out, const void *row, int64_t origin, const pf_taps *taps,
                           int64_t start, int64_t stop, int64_t channels);
pf_row_kernel pf_blend_float64_row, pf_blend_exact_row;

/* Copies elements of `size` bytes. */
void pf_copy_strided(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                     int64_t count, int64_t size);

/* Copies to place i the element at `from + (indices[i] - indices[0]) * from_stride`. */
void pf_copy_indexed(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                     const int32_t *indices, int64_t count, int64_t size);

#endif
