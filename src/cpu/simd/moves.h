/* Between interleaved channels and planes, and between rows and columns.
 *
 * 16 bytes of one plane belong with n pieces of 16 bytes of n interleaved channels, whatever the
 * size of an element. Each direction is then n byte shuffles for every piece, whose masks are
 * tabulated. Each lane of a vector holds such a group. */
#ifndef PF_CPU_SIMD_MOVES_H
#define PF_CPU_SIMD_MOVES_H

#include "cpu/simd/lanes.h"

enum { SIZES = 4, MOST_CHANNELS = 4 };

/* For one size of element and one number of channels. */
typedef struct shuffles {
    uint8_t gather[MOST_CHANNELS][LANE];                    /* by piece */
    uint8_t interleave[MOST_CHANNELS][MOST_CHANNELS][LANE]; /* by piece and plane */
} shuffles;

static shuffles channel_shuffles[SIZES][MOST_CHANNELS + 1];
static uint8_t reversals[SIZES][LANE], repetitions[SIZES][LANE];

static void tabulate_channels(shuffles *masks, int size, int channels) {
    memset(masks, NO_BYTE, sizeof(*masks));
    for (int byte = 0; byte < channels * LANE; byte++) {
        const int plane = byte / size % channels;
        const int in_plane = byte / (size * channels) * size + byte % size;
        masks->interleave[byte / LANE][plane][byte % LANE] = (uint8_t)in_plane;
        if (plane == 0)
            masks->gather[byte / LANE][in_plane] = (uint8_t)(byte % LANE);
    }
}

/* The place of an element's size in the tables, or -1. */
static int size_index(int size) {
    return size <= 8 && (size & (size - 1)) == 0 ? __builtin_ctz(size) : -1;
}

PF_INLINE wide_int shuffle_by(wide_int bytes, const uint8_t *mask) {
    return shuffle(bytes, repeat_lane(mask));
}

/* The same piece of the group in the last lane. */
PF_INLINE int64_t last_lane_offset(int64_t piece, int64_t channels) {
    return ((LANES - 1) * channels + piece) * LANE;
}

/* Reads on to the next element after the last that it writes. */
PF_INLINE void gather_channel(char *restrict to, const char *from, int64_t bytes,
                              const shuffles *masks, int64_t channels) {
    FOR_EACH_VECTOR(i, bytes, VECTOR) {
        const char *group = from + i * channels;
        wide_int plane = {0};
        for (int64_t piece = 0; piece < channels; piece++) {
            const wide_int mixed =
                load_lanes(group + piece * LANE, group + last_lane_offset(piece, channels));
            plane |= shuffle_by(mixed, masks->gather[piece]);
        }
        store_wide(to + i, plane);
    }
}

static void gather(void *to, const void *from, int64_t stride, int count, int size) {
    const int index = size_index(size);
    const int64_t bytes = (int64_t)count * size;
    const int64_t last = bytes - size;
    char *output = to;
    const char *input = from;
    if (index < 0 || last < VECTOR || stride == size || stride < -size ||
        stride > (int64_t)MOST_CHANNELS * size || (stride & (size - 1))) {
        pf_copy_strided(to, size, from, stride, count, size);
    } else if (stride == 0) {
        int64_t element = 0;
        memcpy(&element, from, size);
        const wide_int repeated = shuffle_by((wide_int){0} + element, repetitions[index]);
        FOR_EACH_VECTOR(i, bytes, VECTOR) {
            store_wide(output + i, repeated);
        }
    } else if (stride < 0) {
        FOR_EACH_VECTOR(i, bytes, VECTOR) {
            const char *end = input + (size - i);
            store_wide(output + i,
                       shuffle_by(load_lanes(end - LANE, end - VECTOR), reversals[index]));
        }
    } else {
        const int64_t channels = stride >> index;
        const shuffles *masks = &channel_shuffles[index][channels];
        if (channels == 2)
            gather_channel(output, input, last, masks, 2);
        else if (channels == 3)
            gather_channel(output, input, last, masks, 3);
        else
            gather_channel(output, input, last, masks, 4);
        pf_copy_strided(output + last, size, input + last * channels, stride, 1, size);
    }
}

PF_INLINE void interleave_channels(char *restrict to, const void *const *planes, int64_t bytes,
                                   const shuffles *masks, int64_t channels) {
    FOR_EACH_VECTOR(i, bytes, VECTOR) {
        char *group = to + i * channels;
        for (int64_t piece = 0; piece < channels; piece++) {
            wide_int mixed = {0};
            for (int64_t plane = 0; plane < channels; plane++)
                mixed |= shuffle_by(load_wide((const char *)planes[plane] + i),
                                    masks->interleave[piece][plane]);
            store_lanes(group + piece * LANE, group + last_lane_offset(piece, channels), mixed);
        }
    }
}

/* Two or four planes need no masks, and half the shuffles. */
PF_INLINE void weave_channels(char *restrict to, const void *const *planes, int64_t bytes,
                              int64_t size, int64_t channels) {
    const char *from[MOST_CHANNELS];
    FOR_UNROLLED (plane, channels)
        from[plane] = planes[plane];
    FOR_EACH_VECTOR(i, bytes, VECTOR) {
        wide_int pieces[MOST_CHANNELS];
        FOR_UNROLLED (plane, channels)
            pieces[plane] = in_register(load_wide(from[plane] + i));
        weave(pieces, channels, size);
        FOR_UNROLLED (pair, channels / 2)
            store_lane_pairs(to + i * channels + 2 * pair * LANE,
                             to + i * channels + last_lane_offset(2 * pair, channels),
                             pieces[2 * pair], pieces[2 * pair + 1]);
    }
}

PF_INLINE void weave_any_size(char *to, const void *const *planes, int64_t bytes, int size,
                              int64_t channels) {
    switch (size) {
    case 1: weave_channels(to, planes, bytes, 1, channels); break;
    case 2: weave_channels(to, planes, bytes, 2, channels); break;
    case 4: weave_channels(to, planes, bytes, 4, channels); break;
    default: weave_channels(to, planes, bytes, 8, channels);
    }
}

static void interleave(void *to, const void *const *planes, int plane_count, int count, int size) {
    const int index = size_index(size);
    const int64_t bytes = (int64_t)count * size;
    if (index < 0 || bytes < VECTOR || plane_count < 2 || plane_count > MOST_CHANNELS) {
        pf_kernels_get(PF_DISABLE_SIMD)->interleave(to, planes, plane_count, count, size);
        return;
    }
    if (plane_count == 2)
        weave_any_size(to, planes, bytes, size, 2);
    else if (plane_count == 3)
        interleave_channels(to, planes, bytes, &channel_shuffles[index][3], 3);
    else
        weave_any_size(to, planes, bytes, size, 4);
}

/* Elements of 3 bytes take 4 in a vector. */
PF_INLINE wide_int load_line(const char *first, const char *second, int64_t size) {
    static const uint8_t spread[LANE] = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 12, 0, 13, 14, 15, 0};
    if (size != 3)
        return load_lanes(first, second);
    return shuffle_by(join_lanes(load_two(first, first + 4, 8), load_two(second, second + 4, 8)),
                      spread);
}

PF_INLINE void store_line(char *to, wide_int line, int64_t size) {
    static const uint8_t triples[LANE] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    if (size == 3)
        store_three_quarters(to, shuffle_by(line, triples));
    else
        store_wide(to, line);
}

/* A square in each lane. */
PF_INLINE void transpose_squares(char *to, int64_t pitch, const char *from, int64_t column_stride,
                                 int64_t rows, int64_t columns, int64_t size) {
    const int64_t element = size == 3 ? 4 : size, side = LANE / element;
    FOR_EACH_VECTOR(column, columns, LANES * side) {
        FOR_EACH_VECTOR(row, rows, side) {
            const char *corner = from + column * column_stride + row * size;
            wide_int lines[LANE];
            FOR_UNROLLED (i, side)
                lines[i] = load_line(corner + i * column_stride,
                                     corner + ((LANES - 1) * side + i) * column_stride, size);
            weave(lines, side, element);
            FOR_UNROLLED (i, side)
                store_line(to + (row + i) * pitch + column * size, lines[i], size);
        }
    }
}

static void transpose(void *to, int64_t pitch, const void *from, int64_t row_stride,
                      int64_t column_stride, int64_t rows, int64_t columns, int size) {
    if ((size_index(size) < 0 && size != 3) || pf_abs(row_stride) != size || rows * size < LANE ||
        columns * size < VECTOR)
        pf_kernels_get(PF_DISABLE_SIMD)
            ->transpose(to, pitch, from, row_stride, column_stride, rows, columns, size);
    else if (row_stride < 0)
        transpose((char *)to + (rows - 1) * pitch, -pitch, (const char *)from - (rows - 1) * size,
                  size, column_stride, rows, columns, size);
    else if (size == 1)
        transpose_squares(to, pitch, from, column_stride, rows, columns, 1);
    else if (size == 2)
        transpose_squares(to, pitch, from, column_stride, rows, columns, 2);
    else if (size == 3)
        transpose_squares(to, pitch, from, column_stride, rows, columns, 3);
    else if (size == 4)
        transpose_squares(to, pitch, from, column_stride, rows, columns, 4);
    else
        transpose_squares(to, pitch, from, column_stride, rows, columns, 8);
}

static inline void install_moves(pf_kernels *kernels) {
    for (int index = 0; index < SIZES; index++) {
        const int size = 1 << index;
        for (int channels = 2; channels <= MOST_CHANNELS; channels++)
            tabulate_channels(&channel_shuffles[index][channels], size, channels);
        for (int byte = 0; byte < LANE; byte++) {
            reversals[index][byte] = (uint8_t)(LANE - size - byte / size * size + byte % size);
            repetitions[index][byte] = (uint8_t)(byte % size);
        }
    }
    kernels->gather = gather;
    kernels->transpose = transpose;
    kernels->interleave = interleave;
}

#endif
