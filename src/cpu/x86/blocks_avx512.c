/* What programs gain from AVX-512: wider curves, and conversions of uint8 whose masks let a vector
 * stop at the last byte. */
#include "cpu/simd/curves.h"

PF_INLINE __mmask64 first_lanes(int64_t count) {
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static void unpack_uint8(void *block, const void *from, int count) {
    for (int i = 0; i < count; i += 16) {
        const char *bytes = (const char *)from + i;
        const __m128i elements =
            i + 16 <= count ? load_128(bytes)
                            : _mm_maskz_loadu_epi8((__mmask16)first_lanes(count - i), bytes);
        _mm512_storeu_ps((float *)block + i, _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(elements)));
    }
}

/* The maximum gives its second operand for NaN, and what is too large converts to all ones. */
static void pack_uint8(void *to, const void *block, int count) {
    for (int i = 0; i < count; i += 16) {
        const __m512 raised =
            _mm512_max_ps(_mm512_loadu_ps((const float *)block + i), _mm512_setzero_ps());
        const __m128i elements = _mm512_cvtusepi32_epi8(_mm512_cvtps_epu32(raised));
        if (i + 16 <= count)
            store_128((char *)to + i, elements);
        else
            _mm_mask_storeu_epi8((char *)to + i, (__mmask16)first_lanes(count - i), elements);
    }
}

/* Four pixels are `stride` words, which go to one quarter of a vector and are shuffled there. */
static void unpack_channel(void *block, const uint8_t *from, int stride, int count) {
    const __m512i lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    const __m512i step = _mm512_set1_epi32(stride);
    const __m512i within = _mm512_and_si512(lanes, _mm512_set1_epi32(3));
    const __m512i words =
        _mm512_add_epi32(_mm512_mullo_epi32(_mm512_srli_epi32(lanes, 2), step), within);
    const __m512i bytes =
        _mm512_or_si512(_mm512_mullo_epi32(within, step), _mm512_set1_epi32(-256));
    int64_t left = (int64_t)(count - 1) * stride + 1;
    for (int64_t i = 0; i < count; i += 16, left -= 16 * (int64_t)stride) {
        const __m512i pixels = left >= 64
                                   ? load_wide(from + i * stride)
                                   : _mm512_maskz_loadu_epi8(first_lanes(left), from + i * stride);
        const __m512i spread = _mm512_shuffle_epi8(_mm512_permutexvar_epi32(words, pixels), bytes);
        _mm512_storeu_ps((float *)block + i, _mm512_cvtepi32_ps(spread));
    }
}

void pf_init_blocks_avx512(pf_kernels *kernels) {
    install_curves(kernels);
    kernels->unpack[PF_UINT8] = unpack_uint8;
    kernels->pack[PF_UINT8] = pack_uint8;
    kernels->unpack_channel = unpack_channel;
}
