/* Loops that are unrolled, so that the arrays which they index stay in registers. */
#define EVERY(i, count, step)                                                                      \
    UNROLL                                                                                         \
    for (int i = 0; i < (count); i += (step))
#define EACH(i, count) EVERY (i, count, 1)

#define FLOAT_INFINITY float_from_bits(0x7f800000)
#define I64_HIGHEST ((i64)0x7fffffffffffffff)
#define I64_LOWEST (-I64_HIGHEST - 1)

/* Single values. Each element type T has three functions, on the type that holds its values:
 *
 *     decode_T(words, byte)   the element that starts at that byte; it is aligned to its size
 *     round_T(value)          the value by the rules of a cast
 *     encode_T(value)         the bits of that in memory
 */

INLINE u32 bits_at(const u32 *words, int byte) {
    return words[byte / 4] >> 8 * (byte % 4);
}

INLINE u64 wide_bits_at(const u32 *words, int byte) {
    return words[byte / 4] | (u64)words[byte / 4 + 1] << 32;
}

/* Adding 1.5 * 2^23 rounds a small value to an integer, and leaves that in the low bits. */
#define ROUNDER 0x1.8p23f

INLINE float saturate_float(float value, float lowest, float highest) {
    /* fmax() already turns NaN into `lowest`. */
    return fmin(fmax(lowest == 0 || value == value ? value : 0.0f, lowest), highest);
}

INLINE float round_small(float value, float lowest, float highest) {
    return saturate_float(value, lowest, highest) + ROUNDER - ROUNDER;
}

INLINE u32 encode_small(float value, float lowest, float highest) {
    return float_bits(saturate_float(value, lowest, highest) + ROUNDER);
}

INLINE float float_from_short(u32 bits) {
    return float_from_bits(bits & 0xffff | float_bits(ROUNDER)) - ROUNDER;
}

INLINE i64 saturate_i64(i64 value, i64 lowest, i64 highest) {
    return value < lowest ? lowest : value > highest ? highest : value;
}

#define decode_bool(words, byte) (float)((bits_at(words, byte) & 0xff) != 0)
#define encode_bool(value) (u32)(value)

#define decode_uint8(words, byte) float_from_byte((words)[(byte) / 4], (byte) % 4)
#define round_uint8(value) round_small(value, 0, 255)
#define encode_uint8 byte_from_float

#define decode_int8(words, byte)                                                                   \
    (float_from_byte((words)[(byte) / 4] ^ 0x80808080, (byte) % 4) - 128)
#define round_int8(value) round_small(value, -128, 127)
#define encode_int8(value) (encode_small(value, -128, 127) & 0xff)

#define decode_uint16(words, byte) float_from_short(bits_at(words, byte))
#define round_uint16(value) round_small(value, 0, 65535)
#define encode_uint16(value) (encode_small(value, 0, 65535) & 0xffff)

/* These encode a word of values. */
#if __CUDA_ARCH__ >= 750
INLINE u32 encode_word_uint8(const float *values) {
    u32 word = 0;
    EVERY (i, 4, 2)
        asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;"
            : "+r"(word)
            : "r"(__float2int_rn(values[3 - i])), "r"(__float2int_rn(values[2 - i])));
    return word;
}

INLINE u32 encode_word_uint16(const float *values) {
    u32 word;
    asm("cvt.pack.sat.u16.s32 %0, %1, %2;"
        : "=r"(word)
        : "r"(__float2int_rn(values[1])), "r"(__float2int_rn(values[0])));
    return word;
}
#else
INLINE u32 encode_word_uint8(const float *values) {
    u32 word = 0;
    EACH (i, 4)
        word += encode_uint8(values[i]) << 8 * i;
    return word;
}

INLINE u32 encode_word_uint16(const float *values) {
    return encode_uint16(values[0]) + (encode_uint16(values[1]) << 16);
}
#endif

#define decode_int16(words, byte) (float_from_short(bits_at(words, byte) ^ 0x8000) - 32768)
#define round_int16(value) round_small(value, -32768, 32767)
#define encode_int16(value) (encode_small(value, -32768, 32767) & 0xffff)

#define decode_uint32(words, byte) (i64)(bits_at(words, byte))
#define round_uint32(value) saturate_i64(value, 0, 0xffffffff)
#define encode_uint32(value) (u32)(round_uint32(value))

#define decode_int32(words, byte) (i64)((int)bits_at(words, byte))
#define round_int32(value) saturate_i64(value, -0x7fffffff - 1, 0x7fffffff)
#define encode_int32(value) (u32)(round_int32(value))

#define decode_int64(words, byte) (i64)(wide_bits_at(words, byte))
#define round_int64(value) (value)
#define encode_int64(value) (u64)(value)

/* The top `width` bits of a NaN's payload, or the quiet bit if they are all 0. With this a copy of
 * a 16-bit float keeps every bit, which conversions in hardware do not. */
INLINE u32 short_payload(float nan, int width) {
    const u32 payload = (float_bits(nan) & 0x7fffff) >> (23 - width);
    return payload ? payload : 1 << (width - 1);
}

INLINE float decode_float16(const u32 *words, int byte) {
    const u32 bits = bits_at(words, byte);
    if (KEEPS_PAYLOADS && (bits & 0x7fff) > 0x7c00)
        return float_from_bits((bits & 0x8000) << 16 | 0x7f800000 | (bits & 0x3ff) << 13);
    return float_from_half_bits(bits);
}

INLINE u32 encode_float16(float value) {
    if (KEEPS_PAYLOADS && value != value)
        return float_bits(value) >> 16 & 0x8000 | 0x7c00 | short_payload(value, 10);
    return half_bits(value);
}

#define round_float16(value) float_from_half_bits(half_bits(value))

INLINE u32 encode_bfloat16(float value) {
    const u32 bits = float_bits(value);
    return value != value ? bits >> 16 & 0xff80 | short_payload(value, 7)
                          : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

#define decode_bfloat16(words, byte) float_from_bits(bits_at(words, byte) << 16)
#define round_bfloat16(value) float_from_bits(encode_bfloat16(value) << 16)

#define decode_float32(words, byte) float_from_bits(bits_at(words, byte))
#define encode_float32 float_bits

#define decode_float64(words, byte) double_from_bits(wide_bits_at(words, byte))
#define encode_float64 double_bits

/* The odd_float functions round to odd. Rounding that again, to a type with at least two bits
 * fewer, gives what rounding once would. */
INLINE float odd_float_from_i64(i64 value) {
    const float truncated = float_toward_zero_from_i64(value);
    return float_from_bits(float_bits(truncated) | (u32)((i64)truncated != value));
}

INLINE i64 i64_from_float(float value) {
    return value == value ? nearest_i64_from_float(value) : 0;
}

/* The powers below have exponents under 1/2, which shrink the logarithm's error: the curves are
 * within 1e-6 of their value from black to white. */
INLINE float srgb_to_linear_float(float value) {
    const float base = fma(value, 0.947867299f, 0.0521327014f); /* (value + 0.055) / 1.055 */
    const float curved = base * base * quick_exp2(0.4f * quick_log2(base));
    return value <= 0.04045f ? value * 0.0773993808f : curved; /* 1 / 12.92 */
}

INLINE float linear_to_levels(float value, float white) {
    const float root = quick_exp2(0.416666667f * quick_log2(value)); /* 1 / 2.4 */
    /* In this form 1 gives exactly white. */
    const float curved = fma(root, 1.055f * white, white - 1.055f * white);
    return value <= 0.0031308f ? value * (12.92f * white) : curved;
}

#define linear_to_srgb_float(value) linear_to_levels(value, 1)

/* The channels of a pixel share the reciprocal. */
INLINE float divide_by_alpha(float colour, float alpha) {
    const float quotient = colour * quick_reciprocal(fmax(alpha, 0x1p-126f));
    return alpha > 0 ? quotient : 0;
}

#if USES_FLOAT64
INLINE float odd_float_from_double(double value) {
    const float truncated = float_toward_zero_from_double(value);
    return float_from_bits(float_bits(truncated) | (u32)((double)truncated != value));
}

INLINE i64 i64_from_double(double value) {
    return value == value ? nearest_i64_from_double(value) : 0;
}

INLINE double srgb_to_linear_double(double value) {
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

INLINE double linear_to_srgb_double(double value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}
#endif
