/* No-data: elements that hold no measurement.
 *
 * A masked array knows which of its elements are valid, and so does all that is built from it, by
 * any function or expression. The mask is ordinary nodes, which fuse like the rest.
 *  - An element that is computed from no-data is no-data. pf_where() looks only at its condition
 *    and at the operand that it chooses.
 *  - PF_OP_ISNAN and PF_OP_ISFINITE take no-data for NaN, so they find it; their results have none.
 *  - A reduction leaves no-data out, and is no-data if nothing is left.
 *  - In a resize or a warp no-data has no weight, and an output with under half of its weight valid
 *    is no-data.
 * A masked array cannot be evaluated until one of the last two functions gives its no-data a value.
 * See array.h for the rules of references and errors. */
#ifndef PIXFUSE_NODATA_H
#define PIXFUSE_NODATA_H

#include "array.h"

/* Whether `dtype` has a value for `nodata`. A float type rounds it; no integer is NaN or 0.5. */
PF_API bool pf_nodata_fits(double nodata, pf_dtype dtype);

/* Masks NaN, and the elements that equal `nodata` in the array's type. If it does not fit that
 * type, this is `a` itself. */
PF_API pf_array *pf_mask_nodata(pf_array *a, double nodata, pf_error *error);

PF_API bool pf_array_is_masked(const pf_array *array);

/* `a` without a mask, and with `value`, cast to its type, in place of no-data. */
PF_API pf_array *pf_fill_nodata(pf_array *a, double value, pf_error *error);

/* Like pf_cast(), but no-data and NaN become `nodata`, and nothing else does: a valid element that
 * would equal it moves to the next value of the type. `a` need not be masked. */
PF_API pf_array *pf_cast_with_nodata(pf_array *a, pf_dtype dtype, double nodata, pf_error *error);

#endif
