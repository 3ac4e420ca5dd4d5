/* What the element types can hold, and conversions of single values. */
#ifndef PF_CORE_DTYPE_H
#define PF_CORE_DTYPE_H

#include <pixfuse/base.h>

enum { PF_DTYPE_COUNT = PF_FLOAT64 + 1 };

typedef struct pf_dtype_info {
    const char *name;
    int size;
    bool is_float;
    /* The type that holds its values exactly inside a kernel: float32 for bool, 8- and 16-bit types
     * and itself; int64 for the wider integers; float64 for itself. */
    pf_dtype held_as;
    double lowest, highest; /* of an integer type or bool */
} pf_dtype_info;

extern const pf_dtype_info pf_dtypes[PF_DTYPE_COUNT];

static inline bool pf_dtype_valid(pf_dtype dtype) {
    return dtype >= PF_BOOL && dtype <= PF_FLOAT64;
}

/* float32 or float64: the type as which `dtype` enters arithmetic. */
static inline pf_dtype pf_arithmetic_dtype(pf_dtype dtype) {
    return pf_dtypes[dtype].held_as == PF_FLOAT32 ? PF_FLOAT32 : PF_FLOAT64;
}

/* Whether every value of `from` is also one of `to`. */
bool pf_dtype_holds(pf_dtype to, pf_dtype from);

/* Round to nearest, ties to even; overflow gives infinity. */
uint16_t pf_float16_from_double(double value);
uint16_t pf_bfloat16_from_double(double value);
float pf_float16_to_float(uint16_t bits);
float pf_bfloat16_to_float(uint16_t bits);

/* `value` after a cast to `dtype`, by the rules of pf_cast(). */
double pf_cast_value(double value, pf_dtype dtype);

/* The bits with which memory holds that. */
uint64_t pf_value_bits(double value, pf_dtype dtype);

#endif
