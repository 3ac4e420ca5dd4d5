/* Between the rows of a band and the columns of the horizontal pass.
 *
 * A column's elements, be they floats, pairs or sums, have 4 bytes or 8, so a lane is one side of a
 * square of them. Both directions take one vector's rows at a time, whose addresses then stay in
 * registers. */
#ifndef PF_CPU_SIMD_TRANSPOSES_H
#define PF_CPU_SIMD_TRANSPOSES_H

#include "cpu/simd/lanes.h"

enum {
    SIDE = LANE / sizeof(int32_t),
    COLUMN = PF_BAND * sizeof(int32_t),
    SQUARES_ROWS = LANES * SIDE
};

/* The plain kernels that read or write rows of samples of `size` bytes. */
static const pf_pass_kernels *plain(int64_t size, bool reads) {
    const pf_precision precision = size == 8   ? PF_PRECISION_FLOAT64
                                   : size == 4 ? PF_PRECISION_FLOAT32
                                               : PF_PRECISION_FIXED;
    return &pf_kernels_get(PF_DISABLE_SIMD)
                ->passes[precision][(size == 1) == reads ? PF_HORIZONTAL_FIRST : PF_VERTICAL_FIRST];
}

PF_INLINE void load_squares(wide_int *squares, const char *const *rows, int64_t offset,
                            int64_t side) {
    FOR_UNROLLED (row, side)
        squares[row] = load_lanes(rows[row] + offset, rows[row + (LANES - 1) * side] + offset);
}

PF_INLINE void store_columns(char *to, wide_int *squares, int64_t count, int64_t size) {
    weave(squares, LANE / size, size);
    FOR_UNROLLED (column, count)
        store_wide(to + column * PF_BAND * size, squares[column]);
}

PF_INLINE void take_rows(const char *rows[SQUARES_ROWS], const void *const *band, int64_t count,
                         int64_t offset) {
    FOR_UNROLLED (row, count)
        rows[row] = (const char *)band[row] + offset;
}

/* The places of the bytes of the pairs in four columns, in a lane that begins at a pixel. Samples
 * of one byte leave room beside them for those of the columns `later` further on. */
PF_INLINE wide_int pair_places(int64_t channels, int64_t size, int64_t later) {
    uint8_t places[LANE];
    FOR_UNROLLED (byte, LANE) {
        const int64_t high = byte % 2, column = byte / 4 + (size == 1 ? high * later : 0);
        const int64_t pixel = column / channels * 2 + byte / 2 % 2;
        const int64_t place = (pixel * channels + column % channels) * size + high * (size - 1);
        places[byte] = (uint8_t)(place < LANE ? place : NO_BYTE);
    }
    return repeat_lane(places);
}

PF_INLINE int64_t pairs_in_lane(int64_t channels, int64_t size) {
    return LANE / (2 * pf_min(channels + channels / 3, SIDE) * size);
}

/* Of up to four channels: a lane holds whole pairs of pixels. */
PF_INLINE void pair_small_pixels(char *columns, const void *const *band, int64_t offset,
                                 int64_t pairs, int64_t channels, int64_t size) {
    const int64_t step = pairs_in_lane(channels, size), group = channels == 3 ? 3 : SIDE;
    const wide_int places = pair_places(channels, size, group);
    for (int64_t top = 0; top < PF_BAND; top += SQUARES_ROWS) {
        const char *rows[SQUARES_ROWS];
        take_rows(rows, band + top, SQUARES_ROWS, offset);
        FOR_EACH_VECTOR(pair, pairs, step) {
            char *to = columns + pair * channels * COLUMN + top * SIDE;
            wide_int squares[SIDE];
            load_squares(squares, rows, 2 * pair * channels * size, SIDE);
            FOR_UNROLLED (row, size == 2 && channels == 1 ? 0 : SIDE)
                squares[row] = shuffle(squares[row], places);
            weave(squares, SIDE, sizeof(int32_t));
            FOR_UNROLLED (column, group) {
                const wrapping_words both = (wrapping_words)squares[column];
                store_wide(to + column * COLUMN, (wide_int)(size == 1 ? both & UINT8_MAX : both));
                if (size == 1)
                    store_wide(to + (group + column) * COLUMN, (wide_int)(both >> 8));
            }
        }
    }
}

/* Of more: each half of a lane holds four channels of one pixel. */
PF_INLINE void pair_large_pixels(char *columns, const void *const *band, int64_t offset,
                                 int64_t pairs, int64_t channels, int64_t size) {
    const wide_int places = pair_places(LANE / 2 / size, size, SIDE);
    const int64_t pixel = channels * size;
    for (int64_t top = 0; top < PF_BAND; top += SQUARES_ROWS) {
        const char *rows[SQUARES_ROWS];
        take_rows(rows, band + top, SQUARES_ROWS, offset);
        for (int64_t pair = 0; pair < pairs; pair++) {
            FOR_EACH_VECTOR(channel, channels, SIDE) {
                const int64_t i = 2 * pair * pixel + channel * size;
                wide_int squares[SIDE];
                FOR_UNROLLED (row, SIDE) {
                    const char *low = rows[row] + i, *high = rows[row + SQUARES_ROWS - SIDE] + i;
                    squares[row] = shuffle(join_lanes(load_two(low, low + pixel, SIDE * size),
                                                      load_two(high, high + pixel, SIDE * size)),
                                           places);
                    if (size == 1)
                        squares[row] = (wide_int)((wrapping_words)squares[row] & UINT8_MAX);
                }
                store_columns(columns + (pair * channels + channel) * COLUMN + top * SIDE, squares,
                              SIDE, sizeof(int32_t));
            }
        }
    }
}

/* Plain C takes the pairs whose loads would leave the rows. */
PF_INLINE void to_pairs(char *columns, const void *const *rows, int64_t start, int64_t stop,
                        int64_t width, int64_t channels, int64_t size) {
    const int64_t spare =
        channels == 3 ? 2 / size : 0; /* pixels that a lane reads past its pairs */
    const int64_t first = start < 0 ? start + 2 : start;
    const int64_t pairs = (pf_min(stop, width - spare) - first) / 2, last = first + 2 * pairs;
    if (pairs < pairs_in_lane(channels, size)) {
        plain(size, true)->to_columns(columns, rows, start, stop, width, channels);
        return;
    }
    if (start < first)
        plain(size, true)->to_columns(columns, rows, start, first, width, channels);
    char *to = columns + (first - start) / 2 * channels * COLUMN;
    const int64_t offset = first * channels * size;
    switch (channels) {
    case 1: pair_small_pixels(to, rows, offset, pairs, 1, size); break;
    case 2: pair_small_pixels(to, rows, offset, pairs, 2, size); break;
    case 3: pair_small_pixels(to, rows, offset, pairs, 3, size); break;
    case 4: pair_small_pixels(to, rows, offset, pairs, 4, size); break;
    default: pair_large_pixels(to, rows, offset, pairs, channels, size);
    }
    if (last < stop)
        plain(size, true)
            ->to_columns(to + pairs * channels * COLUMN, rows, last, stop, width, channels);
}

PF_INLINE void to_columns(char *columns, const void *const *band, int64_t start, int64_t stop,
                          int64_t width, int64_t channels, int64_t size) {
    const int64_t side = LANE / size, count = (stop - start) * channels;
    if (size <= 2) {
        to_pairs(columns, band, start, stop, width, channels, size);
        return;
    }
    if (count < side) {
        plain(size, true)->to_columns(columns, band, start, stop, width, channels);
        return;
    }
    for (int64_t top = 0; top < PF_BAND; top += LANES * side) {
        const char *rows[SQUARES_ROWS];
        take_rows(rows, band + top, LANES * side, start * channels * size);
        FOR_EACH_VECTOR(i, count, side) {
            wide_int squares[SIDE];
            load_squares(squares, rows, i * size, side);
            store_columns(columns + (i * PF_BAND + top) * size, squares, side, size);
        }
    }
}

/* As many columns as fit the room of one once they are samples of `size` bytes, row by row. */
PF_INLINE wide_int load_narrowed(const char *from, int64_t size) {
    static const uint8_t by_rows[LANE] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    if (size > 2)
        return in_register(load_wide(from));
    if (size == 2)
        return (wide_int)(((wrapping_sum)load_wide(from) & UINT16_MAX) |
                          (wrapping_sum)load_wide(from + COLUMN) << 16);
    wide_int words[2];
    FOR_UNROLLED (i, 2)
        words[i] = narrow_to_words((wide_sum)load_wide(from + 2 * i * COLUMN),
                                   (wide_sum)load_wide(from + (2 * i + 1) * COLUMN));
    return shuffle(narrow_to_bytes(words[0], words[1]), repeat_lane(by_rows));
}

PF_INLINE void to_rows(void *const *band, const char *columns, int64_t start, int64_t count,
                       int64_t size) {
    const int64_t step = LANE / size, element = pf_max(size, sizeof(int32_t)),
                  side = LANE / element;
    if (count < step) {
        plain(size, false)->to_rows(band, columns, start, count);
        return;
    }
    for (int64_t top = 0; top < PF_BAND; top += LANES * side) {
        const char *rows[SQUARES_ROWS];
        take_rows(rows, (const void *const *)band + top, LANES * side, start * size);
        FOR_EACH_VECTOR(i, count, step) {
            wide_int squares[SIDE];
            FOR_UNROLLED (j, side)
                squares[j] = load_narrowed(
                    columns + ((i + j * step / side) * PF_BAND + top) * element, size);
            weave(squares, side, element);
            FOR_UNROLLED (row, side)
                store_lanes((char *)rows[row] + i * size,
                            (char *)rows[row + (LANES - 1) * side] + i * size, squares[row]);
        }
    }
}

#define DEFINE_TRANSPOSES(name, size)                                                              \
    static void name##_to_columns(void *columns, const void *const *rows, int64_t start,           \
                                  int64_t stop, int64_t width, int64_t channels) {                 \
        to_columns(columns, rows, start, stop, width, channels, size);                             \
    }                                                                                              \
    static void name##_to_rows(void *const *rows, const void *columns, int64_t start,              \
                               int64_t count) {                                                    \
        to_rows(rows, columns, start, count, size);                                                \
    }

DEFINE_TRANSPOSES(bytes, sizeof(uint8_t))
DEFINE_TRANSPOSES(words, sizeof(int16_t))
DEFINE_TRANSPOSES(float, sizeof(float))
DEFINE_TRANSPOSES(double, sizeof(double))

static inline void install_transposes(pf_kernels *kernels) {
    for (int order = 0; order < PF_ORDER_COUNT; order++) {
        const bool vertical_first = order == PF_VERTICAL_FIRST;
        pf_pass_kernels *fixed = &kernels->passes[PF_PRECISION_FIXED][order];
        fixed->to_columns = vertical_first ? words_to_columns : bytes_to_columns;
        fixed->to_rows = vertical_first ? bytes_to_rows : words_to_rows;
        kernels->passes[PF_PRECISION_EXACT][order].to_columns = bytes_to_columns;
        kernels->passes[PF_PRECISION_EXACT][order].to_rows = bytes_to_rows;
        kernels->passes[PF_PRECISION_FLOAT32][order].to_columns = float_to_columns;
        kernels->passes[PF_PRECISION_FLOAT32][order].to_rows = float_to_rows;
        kernels->passes[PF_PRECISION_FLOAT64][order].to_columns = double_to_columns;
        kernels->passes[PF_PRECISION_FLOAT64][order].to_rows = double_to_rows;
    }
}

#endif
