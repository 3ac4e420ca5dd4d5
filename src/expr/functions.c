#include "expr/functions.h"

#include <pixfuse/gray.h>
#include <pixfuse/relief.h>
#include <pixfuse/terrain.h>
#include <pixfuse/warp.h>

#include "core/text.h"
#include "graph/node.h"
#include "graph/ops.h"

#include <math.h>
#include <string.h>

#define ARRAY(name)                                                                                \
    { name, PF_TAKES_ARRAY, false, NULL }
#define TAKES(name, kind)                                                                          \
    { name, PF_TAKES_##kind, false, NULL }
#define GATHERS(name, kind)                                                                        \
    { name, PF_TAKES_##kind, true, NULL }
#define WORD(name, spell)                                                                          \
    { name, PF_TAKES_WORD, false, spell }

/* Defines `name`, the signature of build_name(). */
#define SIGNATURE(name, required_count, positional_count, ...)                                     \
    static const pf_signature name = {.build = build_##name,                                       \
                                      .required = (required_count),                                \
                                      .positional = (positional_count),                            \
                                      .parameters = {__VA_ARGS__}}

/* Defines a function that spells the values of an enum. */
#define WORDS(name, ...)                                                                           \
    static const char *name(int value) {                                                           \
        static const char *const words[PF_MAX_WORDS] = {__VA_ARGS__};                              \
        return words[value];                                                                       \
    }

WORDS(fit_word, [PF_FIT_STRETCH] = "stretch", [PF_FIT_INSIDE] = "inside", [PF_FIT_COVER] = "cover")
WORDS(alpha_word, [PF_ALPHA_NONE] = "none", [PF_ALPHA_STRAIGHT] = "straight",
      [PF_ALPHA_PREMULTIPLIED] = "premultiplied")
WORDS(match_word, [PF_MATCH_NONE] = "none", [PF_MATCH_PILLOW] = "pillow")
WORDS(weights_word, [PF_GRAY_BT601] = "bt601", [PF_GRAY_BT709] = "bt709")
WORDS(layout_word, [PF_LAYOUT_HWC] = "HWC", [PF_LAYOUT_CHW] = "CHW", [PF_LAYOUT_NHWC] = "NHWC",
      [PF_LAYOUT_NCHW] = "NCHW")

static const char *dtype_word(int value) {
    return pf_dtype_name((pf_dtype)value);
}

static const char *filter_word(int value) {
    return pf_filter_name((pf_filter)value);
}

static const char *sampler_word(int value) {
    return pf_sampler_name((pf_sampler)value);
}

static const char *border_word(int value) {
    return pf_border_name((pf_border)value);
}

static const char *profile_word(int value) {
    return pf_terrain_profile_name((pf_terrain_profile)value);
}

static pf_array *build_unary(int op, const pf_argument *given, pf_error *error) {
    return pf_unary((pf_op)op, given[0].array, error);
}
SIGNATURE(unary, 1, 1, ARRAY("a"));

static pf_array *build_binary(int op, const pf_argument *given, pf_error *error) {
    return pf_binary((pf_op)op, given[0].array, given[1].array, error);
}
SIGNATURE(binary, 2, 2, ARRAY("a"), ARRAY("b"));

enum { POSITIVE, SQUARE, RADIANS, DEGREES, LOGICAL_NOT };

static pf_array *build_shorthand(int code, const pf_argument *given, pf_error *error) {
    static const struct {
        pf_op op;
        double constant;
    } forms[] = {[SQUARE] = {PF_OP_POWER, 2},
                 [RADIANS] = {PF_OP_MULTIPLY, M_PI / 180},
                 [DEGREES] = {PF_OP_MULTIPLY, 180 / M_PI},
                 [LOGICAL_NOT] = {PF_OP_EQUAL, 0}};
    pf_array *a = pf_array_retain(given[0].array);
    return code == POSITIVE ? a : pf_with_constant(a, forms[code].op, forms[code].constant, error);
}
SIGNATURE(shorthand, 1, 1, ARRAY("a"));

static pf_array *build_logical(int op, const pf_argument *given, pf_error *error) {
    pf_array *a = pf_cast(given[0].array, PF_BOOL, error);
    pf_array *b = pf_cast(given[1].array, PF_BOOL, error);
    pf_array_advance(&a, pf_binary((pf_op)op, a, b, error));
    pf_array_release(b);
    return a;
}
SIGNATURE(logical, 2, 2, ARRAY("a"), ARRAY("b"));

static pf_array *build_where(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    return pf_where(given[0].array, given[1].array, given[2].array, error);
}
SIGNATURE(where, 3, 3, ARRAY("condition"), ARRAY("a"), ARRAY("b"));

static pf_array *build_clip(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    if (!given[1].given && !given[2].given)
        return pf_refuse(error, "clip needs min, max or both");
    pf_array *result = pf_array_retain(given[0].array);
    if (given[1].given)
        pf_array_advance(&result, pf_binary(PF_OP_MAXIMUM, result, given[1].array, error));
    if (given[2].given)
        pf_array_advance(&result, pf_binary(PF_OP_MINIMUM, result, given[2].array, error));
    return result;
}
SIGNATURE(clip, 1, 3, ARRAY("a"), ARRAY("min"), ARRAY("max"));

static pf_array *build_cast(int dtype, const pf_argument *given, pf_error *error) {
    return pf_cast(given[0].array, (pf_dtype)dtype, error);
}
SIGNATURE(cast, 1, 1, ARRAY("a"));

static pf_array *build_astype(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    return build_cast((int)given[1].integers[0], given, error);
}
SIGNATURE(astype, 2, 2, ARRAY("a"), WORD("dtype", dtype_word));

/* Reduces `a` over the axes that a call with REDUCE_PARAMETERS was given. */
static pf_array *reduce_as_given(int reduction, pf_array *a, const pf_argument *given,
                                 bool keep_dims, pf_error *error) {
    return pf_reduce((pf_reduction)reduction, a, given[1].given ? given[1].axes : NULL,
                     given[1].count, keep_dims, error);
}

static pf_array *build_reduce(int reduction, const pf_argument *given, pf_error *error) {
    return reduce_as_given(reduction, given[0].array, given, given[2].integers[0], error);
}
#define REDUCE_PARAMETERS ARRAY("a"), TAKES("axis", AXES), TAKES("keepdims", FLAG)
SIGNATURE(reduce, 1, 2, REDUCE_PARAMETERS);

/* any and all are the extremes of truth values. */
static pf_array *build_truth(int reduction, const pf_argument *given, pf_error *error) {
    pf_array *a = pf_cast(given[0].array, PF_BOOL, error);
    pf_array_advance(&a, reduce_as_given(reduction, a, given, given[2].integers[0], error));
    return a;
}
SIGNATURE(truth, 1, 2, REDUCE_PARAMETERS);

enum { VARIANCE, DEVIATION };

/* In two passes, since the mean of squares less the square of the mean cancels. */
static pf_array *build_spread(int code, const pf_argument *given, pf_error *error) {
    pf_array *a = reduce_as_given(PF_REDUCE_MEAN, given[0].array, given, true, error);
    pf_array_advance(&a, pf_binary(PF_OP_SUBTRACT, given[0].array, a, error));
    pf_array_advance(&a, pf_binary(PF_OP_MULTIPLY, a, a, error));
    pf_array_advance(&a, reduce_as_given(PF_REDUCE_MEAN, a, given, given[2].integers[0], error));
    if (code == DEVIATION)
        pf_array_advance(&a, pf_unary(PF_OP_SQRT, a, error));
    return a;
}
SIGNATURE(spread, 1, 2, REDUCE_PARAMETERS);

/* max(a, 0) is one thing in Python and another in NumPy, so it is neither here. */
static const pf_signature extreme = {
    build_reduce,
    1,
    1,
    {REDUCE_PARAMETERS},
    .advice = "name the axis with axis=, or compare two arrays with minimum or maximum"};

static pf_array *build_stack(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    return pf_stack(given[0].arrays, given[0].count, given[1].axes[0], error);
}
SIGNATURE(stack, 1, 2, GATHERS("arrays", ARRAYS), TAKES("axis", AXIS));

static pf_array *build_transpose(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    pf_array *a = given[0].array;
    if (given[1].given && given[1].count != a->ndim)
        return pf_refuse(error, "a transpose of shape %s needs %d axes, not %d",
                         pf_shape_name(a->ndim, a->shape).text, a->ndim, given[1].count);
    return pf_transpose(a, given[1].given ? given[1].axes : NULL, error);
}
SIGNATURE(transpose, 1, 2, ARRAY("a"), GATHERS("axes", AXES));
static const pf_signature transposed = {build_transpose, 1, 1, {ARRAY("a")}, .is_attribute = true};

static pf_array *build_reshape(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    return pf_reshape(given[0].array, given[1].count, given[1].integers, error);
}
SIGNATURE(reshape, 2, 2, ARRAY("a"), GATHERS("shape", SHAPE));

static pf_array *build_flip(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    return pf_flip(given[0].array, given[1].axes[0], error);
}
SIGNATURE(flip, 2, 2, ARRAY("a"), TAKES("axis", AXIS));

static pf_array *build_pixel_coordinate(int axis, const pf_argument *given, pf_error *error) {
    return pf_coordinates(given[0].array->ndim, given[0].array->shape, axis, error);
}
SIGNATURE(pixel_coordinate, 1, 1, ARRAY("a"));

static pf_array *build_coordinates(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    return pf_coordinates(given[0].count, given[0].integers, given[1].axes[0], error);
}
SIGNATURE(coordinates, 2, 2, TAKES("shape", SHAPE), TAKES("axis", AXIS));

/* Any other code is an axis. */
enum { DIMENSIONS = -1, ELEMENTS = -2 };

static pf_array *build_measure(int code, const pf_argument *given, pf_error *error) {
    const pf_array *a = given[0].array;
    if (code < 0)
        return pf_scalar(code == DIMENSIONS ? a->ndim : (double)pf_node_elements(a), error);
    if (pf_resolve_axis(code, a->ndim, a->shape, error) < 0)
        return NULL;
    return pf_scalar((double)a->shape[code], error);
}
static const pf_signature measure = {build_measure, 1, 1, {ARRAY("a")}, .is_attribute = true};
static const pf_signature shape = {NULL, 1, 1, {ARRAY("a")}, .is_attribute = true};

static pf_array *build_gray(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    const pf_gray_options options = {.struct_size = sizeof options,
                                     .weights = (pf_gray_weights)given[1].integers[0],
                                     .layout = (pf_layout)given[2].integers[0],
                                     .keep_alpha = given[3].integers[0]};
    return pf_gray(given[0].array, &options, error);
}
SIGNATURE(gray, 1, 2, ARRAY("a"), WORD("weights", weights_word), WORD("layout", layout_word),
          TAKES("keep_alpha", FLAG));

static pf_array *build_fault(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    const pf_argument *transition = &given[5], *region = &given[7];
    pf_terrain_options options = {.struct_size = sizeof options,
                                  .width = given[0].integers[0],
                                  .height = given[1].integers[0],
                                  .faults = given[2].integers[0],
                                  .seed = (uint64_t)given[3].integers[0],
                                  .profile = (pf_terrain_profile)given[4].integers[0],
                                  .transition = transition->numbers[0],
                                  .decay = given[6].numbers[0]};
    if (transition->given && options.transition == 0)
        return pf_refuse(error, "the transition must be above 0");
    if (region->given && (region->count != 4 || region->integers[2] == 0))
        return pf_refuse(error, "a region is (x, y, width, height), and is not empty");
    memcpy(options.region, region->integers, sizeof options.region);
    return pf_terrain(&options, error);
}
SIGNATURE(fault, 2, 4, TAKES("width", SIZE), TAKES("height", SIZE), TAKES("faults", SIZE),
          TAKES("seed", SEED), WORD("profile", profile_word), TAKES("transition", NUMBER),
          TAKES("decay", NUMBER), TAKES("region", SHAPE));

static pf_array *build_relief(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    const pf_relief_options options = {.struct_size = sizeof options,
                                       .sea_level = given[1].array,
                                       .low = given[2].array,
                                       .high = given[3].array,
                                       .exaggeration = given[4].numbers[0],
                                       .smoothing = given[5].numbers[0]};
    if ((given[4].given && !options.exaggeration) || (given[5].given && !options.smoothing))
        return pf_refuse(error, "the exaggeration must be above 0, and the smoothing at least 1");
    return pf_relief(given[0].array, &options, error);
}
SIGNATURE(relief, 1, 2, ARRAY("a"), ARRAY("sea_level"), ARRAY("low"), ARRAY("high"),
          TAKES("exaggeration", NUMBER), TAKES("smoothing", NUMBER));

enum {
    WIDTH = 1,
    HEIGHT,
    SCALE,
    BOX,
    FILTER,
    FIT,
    ALPHA,
    LAYOUT,
    DTYPE,
    NO_ENLARGE,
    ANTIALIAS,
    LINEAR,
    MATCH
};

static pf_array *build_resize(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    pf_resize_options options = {
        .struct_size = sizeof options,
        .width = given[WIDTH].integers[0],
        .height = given[HEIGHT].integers[0],
        .scale = given[SCALE].numbers[0],
        .filter = (pf_filter)given[FILTER].integers[0],
        .fit = (pf_fit)given[FIT].integers[0],
        .alpha = (pf_alpha)given[ALPHA].integers[0],
        .layout = (pf_layout)given[LAYOUT].integers[0],
        .dtype = (pf_dtype)given[DTYPE].integers[0],
        .no_enlarge = given[NO_ENLARGE].integers[0],
        .no_antialias = given[ANTIALIAS].given && !given[ANTIALIAS].integers[0],
        .linear_light = given[LINEAR].integers[0],
        .match = (pf_match)given[MATCH].integers[0],
    };
    if (!given[FILTER].given && given[0].array->grid.sides[0].state != PF_SIDE_FREE)
        options.filter = PF_FILTER_AREA; /* a map's values are measurements, which must not ring */
    if (given[SCALE].given && !(options.scale > 0))
        return pf_refuse(error, "the scale must be above 0");
    if (given[BOX].given && (given[BOX].count != 4 || given[BOX].numbers[2] == 0))
        return pf_refuse(error, "a box is (left, top, right, bottom), with left < right");
    memcpy(options.box, given[BOX].numbers, sizeof options.box);
    return pf_resize(given[0].array, &options, error);
}
SIGNATURE(resize, 1, 3, ARRAY("a"), [WIDTH] = TAKES("width", SIZE),
          [HEIGHT] = TAKES("height", SIZE), [SCALE] = TAKES("scale", NUMBER),
          [BOX] = TAKES("box", NUMBERS), [FILTER] = WORD("filter", filter_word),
          [FIT] = WORD("fit", fit_word), [ALPHA] = WORD("alpha", alpha_word),
          [LAYOUT] = WORD("layout", layout_word), [DTYPE] = WORD("dtype", dtype_word),
          [NO_ENLARGE] = TAKES("no_enlarge", FLAG), [ANTIALIAS] = TAKES("antialias", FLAG),
          [LINEAR] = TAKES("linear_light", FLAG), [MATCH] = WORD("match", match_word));

enum {
    WARP_MATRIX = 1,
    WARP_ROTATE,
    WARP_CORNERS,
    WARP_WIDTH,
    WARP_HEIGHT,
    WARP_SAMPLER,
    WARP_BORDER,
    WARP_BACKGROUND,
    WARP_ALPHA,
    WARP_LAYOUT,
    WARP_DTYPE,
    WARP_LINEAR
};

static bool is_table(const pf_argument *table, int rows, int columns) {
    return table->count == rows * columns && (!table->columns || table->columns == columns);
}

static pf_array *build_warp(int code, const pf_argument *given, pf_error *error) {
    (void)code;
    const pf_argument *matrix = &given[WARP_MATRIX], *corners = &given[WARP_CORNERS];
    const pf_argument *background = &given[WARP_BACKGROUND];
    const pf_warp_options options = {
        .struct_size = sizeof options,
        .matrix = matrix->given ? matrix->numbers : NULL,
        .matrix_count = matrix->count,
        .rotate = given[WARP_ROTATE].numbers[0],
        .corners = corners->given ? corners->numbers : NULL,
        .width = given[WARP_WIDTH].integers[0],
        .height = given[WARP_HEIGHT].integers[0],
        .sampler = (pf_sampler)given[WARP_SAMPLER].integers[0],
        .border = (pf_border)given[WARP_BORDER].integers[0],
        .background = background->given ? background->numbers : NULL,
        .background_count = background->count,
        .alpha = (pf_alpha)given[WARP_ALPHA].integers[0],
        .layout = (pf_layout)given[WARP_LAYOUT].integers[0],
        .dtype = (pf_dtype)given[WARP_DTYPE].integers[0],
        .linear_light = given[WARP_LINEAR].integers[0],
    };
    if (matrix->given + given[WARP_ROTATE].given + corners->given != 1)
        return pf_refuse(error, "warp takes exactly one of matrix, rotate and corners");
    if (matrix->given && !is_table(matrix, 2, 3) && !is_table(matrix, 3, 3))
        return pf_refuse(error, "a matrix is 2x3 or 3x3; for an angle write rotate=");
    if (corners->given && !is_table(corners, 4, 2))
        return pf_refuse(error, "corners are four (x, y)");
    return pf_warp(given[0].array, &options, error);
}
SIGNATURE(
    warp, 1, 2,
    ARRAY("a"), [WARP_MATRIX] = TAKES("matrix", TABLE), [WARP_ROTATE] = TAKES("rotate", NUMBER),
    [WARP_CORNERS] = TAKES("corners", TABLE), [WARP_WIDTH] = TAKES("width", SIZE),
    [WARP_HEIGHT] = TAKES("height", SIZE), [WARP_SAMPLER] = WORD("sampler", sampler_word),
    [WARP_BORDER] = WORD("border", border_word), [WARP_BACKGROUND] = TAKES("background", SAMPLES),
    [WARP_ALPHA] = WORD("alpha", alpha_word), [WARP_LAYOUT] = WORD("layout", layout_word),
    [WARP_DTYPE] = WORD("dtype", dtype_word), [WARP_LINEAR] = TAKES("linear_light", FLAG));

/* Besides these, each elementwise operation and each type is a function, under its own name. */
static const pf_function functions[] = {
    {"where", &where, 0},
    {"clip", &clip, 0},
    {"astype", &astype, 0},
    {"sum", &reduce, PF_REDUCE_SUM},
    {"prod", &reduce, PF_REDUCE_PROD},
    {"mean", &reduce, PF_REDUCE_MEAN},
    {"min", &extreme, PF_REDUCE_MIN},
    {"max", &extreme, PF_REDUCE_MAX},
    {"any", &truth, PF_REDUCE_MAX},
    {"all", &truth, PF_REDUCE_MIN},
    {"var", &spread, VARIANCE},
    {"std", &spread, DEVIATION},
    {"stack", &stack, 0},
    {"transpose", &transpose, 0},
    {"T", &transposed, 0},
    {"reshape", &reshape, 0},
    {"flip", &flip, 0},
    {"x", &pixel_coordinate, 1},
    {"y", &pixel_coordinate, 0},
    {"coordinates", &coordinates, 0},
    {"width", &measure, 1},
    {"height", &measure, 0},
    {"ndim", &measure, DIMENSIONS},
    {"size", &measure, ELEMENTS},
    {"shape", &shape, 0},
    {"gray", &gray, 0},
    {"grey", &gray, 0},
    {"fault", &fault, 0},
    {"relief", &relief, 0},
    {"resize", &resize, 0},
    {"warp", &warp, 0},
    {"positive", &shorthand, POSITIVE},
    {"square", &shorthand, SQUARE},
    {"radians", &shorthand, RADIANS},
    {"deg2rad", &shorthand, RADIANS},
    {"degrees", &shorthand, DEGREES},
    {"rad2deg", &shorthand, DEGREES},
    {"logical_not", &shorthand, LOGICAL_NOT},
    {"logical_and", &logical, PF_OP_AND},
    {"logical_or", &logical, PF_OP_OR},
    {"logical_xor", &logical, PF_OP_XOR},
    {"negative", &unary, PF_OP_NEGATE},
    {"absolute", &unary, PF_OP_ABS},
    {"fabs", &unary, PF_OP_ABS},
    {"rint", &unary, PF_OP_ROUND},
    {"asin", &unary, PF_OP_ARCSIN},
    {"acos", &unary, PF_OP_ARCCOS},
    {"atan", &unary, PF_OP_ARCTAN},
    {"asinh", &unary, PF_OP_ARCSINH},
    {"acosh", &unary, PF_OP_ARCCOSH},
    {"atanh", &unary, PF_OP_ARCTANH},
    {"atan2", &binary, PF_OP_ARCTAN2},
    {"pow", &binary, PF_OP_POWER},
    {"true_divide", &binary, PF_OP_DIVIDE},
    {"remainder", &binary, PF_OP_MODULO},
};

pf_function pf_function_find(const char *text, pf_span name) {
    for (int op = 0; op < PF_OP_COUNT; op++)
        if (pf_span_is(text, name, pf_ops[op].name))
            return (pf_function){pf_ops[op].name, pf_ops[op].operand_count == 1 ? &unary : &binary,
                                 op};
    for (int dtype = PF_BOOL; dtype < PF_DTYPE_COUNT; dtype++)
        if (pf_span_is(text, name, pf_dtypes[dtype].name))
            return (pf_function){pf_dtypes[dtype].name, &cast, dtype};
    for (size_t i = 0; i < PF_COUNT(functions); i++)
        if (pf_span_is(text, name, functions[i].name))
            return functions[i];
    return (pf_function){0};
}

const double *pf_named_constant(const char *name) {
    static const struct {
        const char *name;
        double value;
    } constants[] = {{"pi", M_PI}, {"e", M_E}, {"nan", NAN}, {"inf", INFINITY}};
    for (size_t i = 0; i < PF_COUNT(constants); i++)
        if (strcmp(name, constants[i].name) == 0)
            return &constants[i].value;
    return NULL;
}
