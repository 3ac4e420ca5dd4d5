/* What NVIDIA's GPUs do in an instruction or two, under CUDA or OpenCL. instructions_portable.cl
 * has the same names. */

/* funnel_shift() gives the 32 bits that start `bits` into `low`, modulo 32. */
#ifdef __CUDACC__
#define funnel_shift __funnelshift_r
#define permute_bytes __byte_perm
#else
#define asm __asm__

INLINE u32 funnel_shift(u32 low, u32 high, u32 bits) {
    asm("shf.r.wrap.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(bits));
    return low;
}

INLINE u32 permute_bytes(u32 low, u32 high, u32 selector) {
    asm("prmt.b32 %0, %0, %1, %2;" : "+r"(low) : "r"(high), "r"(selector));
    return low;
}
#endif

/* Stops the compiler from merging the code that follows with its like in another branch. */
#define KEEP_APART() asm volatile("")

/* Hides where an int came from, so that the compiler keeps it instead of working it out again. */
#define OPAQUE(value) asm volatile("" : "+r"(value))

/* Placing the byte in the mantissa of 2^23 is four times as fast as a conversion. */
INLINE float float_from_byte(u32 word, int byte) {
    return float_from_bits(permute_bytes(word, 0x4b000000, 0x7440 + byte)) - 0x1p23f;
}

/* Rounds to nearest and saturates; NaN gives 0. */
INLINE u32 byte_from_float(float value) {
    u32 byte;
    asm("cvt.rni.sat.u8.f32 %0, %1;" : "=r"(byte) : "f"(value));
    return byte;
}

INLINE float float_from_half_bits(u32 bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"((u16)bits));
    return value;
}

INLINE u32 half_bits(float value) {
    u16 bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
}

/* For normal arguments and results, to within 3 ulp, or 2^-22 for a logarithm below 1. */
INLINE float quick_log2(float value) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

INLINE float quick_exp2(float value) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

INLINE float quick_sqrt(float value) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

INLINE float quick_reciprocal(float value) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

/* Adds the products of two 16-bit weights with the low or the high two of four unsigned bytes. */
INLINE int add_pair(int sum, u32 weights, bool are_signed, u32 bytes, bool high) {
    if (are_signed && high)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else if (are_signed)
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else if (high)
        asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else
        asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    return sum;
}
