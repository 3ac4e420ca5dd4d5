#include "core/dtype.h"

#include <math.h>
#include <string.h>

const pf_dtype_info pf_dtypes[PF_DTYPE_COUNT] = {
    [PF_BOOL] = {"bool", 1, false, PF_FLOAT32, 0, 1},
    [PF_INT8] = {"int8", 1, false, PF_FLOAT32, INT8_MIN, INT8_MAX},
    [PF_UINT8] = {"uint8", 1, false, PF_FLOAT32, 0, UINT8_MAX},
    [PF_INT16] = {"int16", 2, false, PF_FLOAT32, INT16_MIN, INT16_MAX},
    [PF_UINT16] = {"uint16", 2, false, PF_FLOAT32, 0, UINT16_MAX},
    [PF_INT32] = {"int32", 4, false, PF_INT64, INT32_MIN, INT32_MAX},
    [PF_UINT32] = {"uint32", 4, false, PF_INT64, 0, UINT32_MAX},
    [PF_INT64] = {"int64", 8, false, PF_INT64, -0x1p63, 0x1p63},
    [PF_FLOAT16] = {"float16", 2, true, PF_FLOAT32, 0, 0},
    [PF_BFLOAT16] = {"bfloat16", 2, true, PF_FLOAT32, 0, 0},
    [PF_FLOAT32] = {"float32", 4, true, PF_FLOAT32, 0, 0},
    [PF_FLOAT64] = {"float64", 8, true, PF_FLOAT64, 0, 0},
};

size_t pf_dtype_size(pf_dtype dtype) {
    return pf_dtype_valid(dtype) ? (size_t)pf_dtypes[dtype].size : 0;
}

const char *pf_dtype_name(pf_dtype dtype) {
    return pf_dtype_valid(dtype) ? pf_dtypes[dtype].name : NULL;
}

double pf_dtype_white(pf_dtype dtype) {
    return pf_dtype_valid(dtype) && !pf_dtypes[dtype].is_float ? pf_dtypes[dtype].highest : 1;
}

bool pf_dtype_holds(pf_dtype to, pf_dtype from) {
    const pf_dtype_info *wide = &pf_dtypes[to], *narrow = &pf_dtypes[from];
    if (wide->is_float)
        return to == from || wide->size > narrow->size;
    return !narrow->is_float && wide->lowest <= narrow->lowest && wide->highest >= narrow->highest;
}

/* Rounds once, straight from the double, to a 16-bit float with `fraction_bits`. */
static uint16_t narrow_float(double value, int fraction_bits) {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const unsigned sign = signbit(value) ? 0x8000 : 0;
    const unsigned infinity = (unsigned)(2 * bias + 1) << fraction_bits;
    if (isnan(value))
        return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));
    int exponent = ilogb(value);
    if (exponent > bias)
        return (uint16_t)(sign | infinity);
    if (exponent < 1 - bias)
        exponent = 1 - bias;
    /* The leading bit, and a carry out of the rounding, both add into the exponent field. */
    const unsigned significand = (unsigned)rint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + bias - 1) << fraction_bits) + significand));
}

uint16_t pf_float16_from_double(double value) {
    return narrow_float(value, 10);
}

uint16_t pf_bfloat16_from_double(double value) {
    return narrow_float(value, 7);
}

static float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float pf_float16_to_float(uint16_t bits) {
    const uint32_t sign = (uint32_t)(bits & 0x8000) << 16, rest = (uint32_t)(bits & 0x7fff) << 13;
    if ((bits & 0x7c00) == 0x7c00)
        return float_from_bits(sign | 0x7f800000 | rest);
    if ((bits & 0x7c00) == 0)
        return (float)(bits & 0x3ff) * (sign ? -0x1p-24F : 0x1p-24F);
    return float_from_bits(sign | (rest + ((127 - 15) << 23)));
}

float pf_bfloat16_to_float(uint16_t bits) {
    return float_from_bits((uint32_t)bits << 16);
}

double pf_cast_value(double value, pf_dtype dtype) {
    switch (dtype) {
    case PF_BOOL: return value != 0;
    case PF_FLOAT16: return pf_float16_to_float(pf_float16_from_double(value));
    case PF_BFLOAT16: return pf_bfloat16_to_float(pf_bfloat16_from_double(value));
    case PF_FLOAT32: return (float)value;
    case PF_FLOAT64: return value;
    default: break;
    }
    if (isnan(value))
        return 0;
    /* Adding 0 turns -0 into the 0 that an integer is. */
    return fmin(fmax(rint(value), pf_dtypes[dtype].lowest), pf_dtypes[dtype].highest) + 0.0;
}

uint64_t pf_value_bits(double value, pf_dtype dtype) {
    value = pf_cast_value(value, dtype);
    const union {
        float narrow;
        uint32_t bits;
    } as_float = {(float)value};
    const union {
        double wide;
        uint64_t bits;
    } as_double = {value};
    switch (dtype) {
    case PF_FLOAT16: return pf_float16_from_double(value);
    case PF_BFLOAT16: return pf_bfloat16_from_double(value);
    case PF_FLOAT32: return as_float.bits;
    case PF_FLOAT64: return as_double.bits;
    default: return (uint64_t)(value >= 0x1p63 ? INT64_MAX : (int64_t)value);
    }
}
