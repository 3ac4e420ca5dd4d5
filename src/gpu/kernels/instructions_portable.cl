/* The functions of instructions_ptx.cl, which says what they promise, in plain OpenCL. */

#define funnel_shift(low, high, bits) ((u32)(upsample((u32)(high), (u32)(low)) >> ((bits)&31)))

#define KEEP_APART()
#define OPAQUE(value)

INLINE float float_from_byte(u32 word, int byte) {
    return (float)(word >> 8 * byte & 255);
}

INLINE u32 byte_from_float(float value) {
    return as_uint(fmin(fmax(value, 0.0f), 255.0f) + 0x1p23f) & 255;
}

INLINE float float_from_half_bits(u32 bits) {
    const u16 stored = (u16)bits;
    return vload_half(0, (const half *)&stored);
}

INLINE u32 half_bits(float value) {
    u16 bits;
    vstore_half_rte(value, 0, (half *)&bits);
    return bits;
}

/* The native_ functions promise no accuracy. */
#define quick_log2 log2
#define quick_exp2 exp2
#define quick_sqrt sqrt
#define quick_reciprocal(value) (1 / (value))

INLINE u32 permute_bytes(u32 low, u32 high, u32 selector) {
    const u64 bytes = upsample(high, low);
    u32 word = 0;
    UNROLL
    for (int i = 0; i < 4; i++)
        word |= ((u32)(bytes >> 8 * (selector >> 4 * i & 7)) & 255) << 8 * i;
    return word;
}

INLINE int add_pair(int sum, u32 weights, bool are_signed, u32 bytes, bool high) {
    const int first = are_signed ? (short)weights : (int)(weights & 0xffff);
    const int second = are_signed ? (int)weights >> 16 : (int)(weights >> 16);
    return sum + first * (int)(bytes >> 16 * high & 255) +
           second * (int)(bytes >> (16 * high + 8) & 255);
}
