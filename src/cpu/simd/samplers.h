/* A warp's samplers for pixels of few channels. A row of a spot's taps is contiguous. It is loaded
 * 8 or 16 bytes at a time, and transposed so that each vector holds one channel of one tap, for all
 * its pixels. x86/ and arm/ each define:
 *
 *   load_pairs        lane i holds the 8 bytes at offsets[i * step], and those at the next offset
 *   load_quads        lane i holds the 16 bytes at offsets[4 * i]
 *   store_lane        stores one of them
 *   pick_bytes        the bytes of each lane at the given places, and 0 for 255
 *   zip_half          the elements of half of each of two lanes, in turn
 *   unzip_half        the even or the odd 4-byte elements of two lanes
 *   nearest_levels    rounds floats, for narrowing to saturate; NaN then gives 0
 *   narrow_to_unsigned_words, load_as_doubles, load_levels */
#ifndef PF_CPU_SIMD_SAMPLERS_H
#define PF_CPU_SIMD_SAMPLERS_H

#include "cpu/simd/wide.h"

typedef uint8_t byte_places __attribute__((vector_size(16)));

#ifdef __aarch64__
#include "cpu/arm/taps.h"
#else
#include "cpu/x86/taps.h"
#endif

enum { PIXELS = VECTOR / sizeof(float) };

_Static_assert(PIXELS + 12 <= PF_SPAN_SLACK, "the last lane of grey bytes is stored whole");

/* Stores the first lane of each vector, then the second of each, and so on, `step` bytes apart. */
PF_INLINE void store_by_lanes(char *to, const wide_int *vectors, int count, ptrdiff_t step) {
    if (count == 1 && step == 16) {
        store_wide(to, vectors[0]);
        return;
    }
    UNROLLED for (int i = 0; i < VECTOR / 16 * count; i++)
        store_lane(to + i * step, vectors[i % count], i / count);
}

#define EACH_BYTE ((byte_places){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

/* Keeps one of every 4 bytes, as the lowest. */
PF_INLINE wide_int widen_byte(wide_int lanes, uint8_t byte) {
    return pick_bytes(lanes, (EACH_BYTE + byte) | (byte_places)(EACH_BYTE % 4 != 0));
}

/* Four pixels, from four elements of each channel. */
PF_INLINE wide_int mingle(wide_int lanes, uint8_t channels, uint8_t size) {
    const byte_places element = EACH_BYTE / size;
    return pick_bytes(lanes,
                      (element % channels * 4 + element / channels) * size + EACH_BYTE % size);
}

/* Two pixels of 6 bytes, from 8 each. */
PF_INLINE wide_int close_up(wide_int lanes) {
    return pick_bytes(lanes, (byte_places){0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13});
}

/* Of 4 x 4 floats, in each lane. */
PF_INLINE void transpose_lanes(wide_int v[4]) {
    const wide_int a = zip_half(v[0], v[1], 0, 4), b = zip_half(v[2], v[3], 0, 4);
    const wide_int c = zip_half(v[0], v[1], 1, 4), d = zip_half(v[2], v[3], 1, 4);
    v[0] = zip_half(a, b, 0, 8);
    v[1] = zip_half(a, b, 1, 8);
    v[2] = zip_half(c, d, 0, 8);
    v[3] = zip_half(c, d, 1, 8);
}

/* Keeps the compiler from holding offsets for a later row, where it has too few registers. */
PF_INLINE const int32_t *afresh(const int32_t *offsets) {
    if (PIXELS > 8)
        __asm__ volatile("" : "+r"(offsets));
    return offsets;
}

/* Vector k gets bytes 4 k to 4 k + 3 from each offset, for the first `bytes` up to 16. */
PF_INLINE void load_transposed(wide_int v[4], const char *from, const int32_t *offsets, int bytes) {
    if (bytes > 8) {
        UNROLLED for (int k = 0; k < 4; k++) v[k] = load_quads(from, offsets + k);
        transpose_lanes(v);
        return;
    }
    const wide_int first = load_pairs(from, offsets, 4), second = load_pairs(from, offsets + 2, 4);
    UNROLLED for (int k = 0; k < 4; k++) v[k] = unzip_half(first, second, k % 2);
}

/* Of transposed bytes, words or floats. */
PF_INLINE wide_float element_of(const wide_int v[4], int index, int size) {
    const wrapping_sum group = (wrapping_sum)v[index * size / 4];
    const int element = index % (4 / size);
    if (size == 4)
        return (wide_float)group;
    const wrapping_sum levels = element == 0 ? group & ((1U << 8 * size) - 1)
                                : element == 4 / size - 1
                                    ? group >> (32 - 8 * size)
                                    : (wrapping_sum)widen_byte((wide_int)group, (uint8_t)element);
    return __builtin_convertvector((wide_sum)levels, wide_float);
}

PF_INLINE void add_taps(wide_float *sums, const char *row, const int32_t *offsets,
                        const wide_float *across, wide_float down, int taps, int size,
                        int channels) {
    wide_int v[4];
    UNROLLED for (int i = 0; i < taps * channels; i++) {
        if (i * size % 16 == 0)
            load_transposed(v, row + (ptrdiff_t)i * size, afresh(offsets),
                            (taps * channels - i) * size);
        sums[i % channels] = fma_floats(across[i / channels] * down,
                                        element_of(v, i % (16 / size), size), sums[i % channels]);
    }
}

/* Interleaves `count` vectors of 4-byte elements, of which a pixel keeps `bytes`. */
PF_INLINE void store_interleaved(char *to, wide_int v[4], int count, int bytes) {
    if (count == 2) {
        const wide_int low = zip_half(v[0], v[1], 0, 4), high = zip_half(v[0], v[1], 1, 4);
        v[0] = bytes == 8 ? low : close_up(low);
        v[1] = bytes == 8 ? high : close_up(high);
    } else if (count > 2) {
        transpose_lanes(v);
        count = 4;
    }
    store_by_lanes(to, v, count, 4 * bytes / count);
}

/* Returns where the next pixels go. */
PF_INLINE char *store_pixels(char *to, const wide_float *sums, int channels, pf_dtype dtype) {
    wide_int v[4];
    if (dtype == PF_UINT8) {
        UNROLLED for (int c = 0; c < 4; c += 2) v[c] = narrow_to_words(
            nearest_levels(sums[c % channels]), nearest_levels(sums[(c + 1) % channels]));
        v[0] = narrow_to_bytes(v[0], v[2]);
        v[0] = channels == 1 ? v[0] : mingle(v[0], (uint8_t)channels, 1);
        store_interleaved(to, v, 1, channels);
        return to + (ptrdiff_t)PIXELS * channels;
    }
    if (dtype == PF_UINT16) {
        UNROLLED for (int c = 0; c < 4; c += 2) {
            const wide_int words = narrow_to_unsigned_words(
                nearest_levels(sums[c % channels]), nearest_levels(sums[(c + 1) % channels]));
            v[c / 2] = channels == 1 ? words : mingle(words, 2, 2);
        }
        store_interleaved(to, v, (channels + 1) / 2, 2 * channels);
        return to + (ptrdiff_t)PIXELS * channels * 2;
    }
    UNROLLED for (int c = 0; c < 4; c++) v[c] = (wide_int)sums[c % channels];
    store_interleaved(to, v, channels, 4 * channels);
    return to + (ptrdiff_t)PIXELS * channels * 4;
}

PF_INLINE void sample_probes(char *pixels, pf_sampling s, int count, int taps, int size,
                             int channels, int probes) {
    const float share = 1 / (float)probes;
    for (ptrdiff_t i = 0; i < count; i += PIXELS) {
        wide_float sums[PF_FEW_CHANNELS] = {0};
        ptrdiff_t at = i;
        int left = probes;
        do {
            const wide_float x = (wide_float)load_wide(s.x_fractions + at);
            const wide_float y = (wide_float)load_wide(s.y_fractions + at);
            wide_float across[4], down[4];
            UNROLLED for (int k = 0; k < taps; k++) {
                across[k] = PF_TAP_WEIGHT(taps, k, x);
                down[k] = share * PF_TAP_WEIGHT(taps, k, y);
            }
            _Pragma("GCC unroll 2") for (ptrdiff_t row = 0; row < taps; row++)
                add_taps(sums, s.patch + row * s.pitch, s.offsets + at, across, down[row], taps,
                         size, channels);
            at += s.stride;
        } while (--left > 0);
        pixels = store_pixels(pixels, sums, channels, s.dtype);
    }
}

PF_INLINE void sample_floats(char *pixels, pf_sampling s, int count, int taps, int size,
                             int channels) {
    if (taps == 2 && s.probes > 1)
        sample_probes(pixels, s, count, taps, size, channels, s.probes);
    else
        sample_probes(pixels, s, count, taps, size, channels, 1);
}

/* For one or two channels. More fill a vector by themselves. */
PF_INLINE void sample_doubles(char *pixels, pf_sampling s, int count, int taps, int channels) {
    const double share = 1.0 / s.probes;
    for (ptrdiff_t i = 0; i < count; i += PIXELS / 2, pixels += (ptrdiff_t)VECTOR * channels) {
        wide_double sums[2] = {0};
        for (ptrdiff_t probe = 0, at = i; probe < s.probes; probe++, at += s.stride) {
            const wide_double x = load_as_doubles(s.x_fractions + at),
                              y = load_as_doubles(s.y_fractions + at);
            for (ptrdiff_t row = 0; row < taps; row++) {
                const wide_double down = share * PF_TAP_WEIGHT(taps, row, y);
                UNROLLED for (ptrdiff_t k = 0; k < (ptrdiff_t)taps * channels; k++)
                    sums[k % channels] = fma_doubles(
                        PF_TAP_WEIGHT(taps, k / channels, x) * down,
                        (wide_double)load_pairs(s.patch + row * s.pitch + 8 * k, s.offsets + at, 2),
                        sums[k % channels]);
            }
        }
        const wide_int first = (wide_int)sums[0], second = (wide_int)sums[1];
        const wide_int pairs[] = {channels == 1 ? first : zip_half(first, second, 0, 8),
                                  zip_half(first, second, 1, 8)};
        store_by_lanes(pixels, pairs, channels, 16);
    }
}

/* Defines bilinear_NAME() and cubic_NAME(), which pass the taps and then the other arguments. */
#define SAMPLERS(name, sample, ...)                                                                \
    static void bilinear_##name(void *pixels, const pf_sampling *sampling, int count) {            \
        sample(pixels, *sampling, count, 2, __VA_ARGS__);                                          \
    }                                                                                              \
    static void cubic_##name(void *pixels, const pf_sampling *sampling, int count) {               \
        sample(pixels, *sampling, count, 4, __VA_ARGS__);                                          \
    }

#define INSTALL(kernels, type, channels, name)                                                     \
    ((kernels)->bilinear[type][(channels)-1] = bilinear_##name,                                    \
     (kernels)->cubic[type][(channels)-1] = cubic_##name)

#define FLOAT_SAMPLERS(name, type, size)                                                           \
    SAMPLERS(name##_1, sample_floats, size, 1)                                                     \
    SAMPLERS(name##_2, sample_floats, size, 2)                                                     \
    SAMPLERS(name##_3, sample_floats, size, 3)                                                     \
    SAMPLERS(name##_4, sample_floats, size, 4)                                                     \
    static void install_##name(pf_warp_kernels *kernels) {                                         \
        INSTALL(kernels, type, 1, name##_1);                                                       \
        INSTALL(kernels, type, 2, name##_2);                                                       \
        INSTALL(kernels, type, 3, name##_3);                                                       \
        INSTALL(kernels, type, 4, name##_4);                                                       \
    }

FLOAT_SAMPLERS(uint8, PF_PATCH_UINT8, 1)
FLOAT_SAMPLERS(uint16, PF_PATCH_UINT16, 2)
FLOAT_SAMPLERS(float32, PF_PATCH_FLOAT32, 4)
SAMPLERS(float64_1, sample_doubles, 1)
SAMPLERS(float64_2, sample_doubles, 2)

static inline void install_samplers(pf_warp_kernels *kernels) {
    install_uint8(kernels);
    install_uint16(kernels);
    install_float32(kernels);
    INSTALL(kernels, PF_PATCH_FLOAT64, 1, float64_1);
    INSTALL(kernels, PF_PATCH_FLOAT64, 2, float64_2);
}

#endif
