/* The language's functions and constants, as data. To add a function, give it a signature and a
 * row in functions.c: the parser matches its arguments, and the builder checks and converts them.
 */
#ifndef PF_EXPR_FUNCTIONS_H
#define PF_EXPR_FUNCTIONS_H

#include <pixfuse/array.h>

#include "expr/tokens.h"

enum {
    PF_MAX_PARAMETERS = 16,
    PF_MAX_LISTED = 9, /* numbers in one argument: a shape, or a 3 x 3 matrix */
    PF_MAX_WORDS = 16,
};

/* After each, the fields of pf_argument that it fills. */
typedef enum pf_parameter_kind {
    PF_TAKES_ARRAY,   /* array */
    PF_TAKES_ARRAYS,  /* arrays, count */
    PF_TAKES_NUMBER,  /* numbers[0] */
    PF_TAKES_NUMBERS, /* numbers, count */
    PF_TAKES_SAMPLES, /* numbers, which may be NaN; count */
    PF_TAKES_TABLE,   /* numbers, count, columns: a list of numbers, or of equal rows of them */
    PF_TAKES_FLAG,    /* integers[0] */
    PF_TAKES_SIZE,    /* integers[0], at least 1 */
    PF_TAKES_SEED,    /* integers[0], at least 0, and small enough not to have been rounded */
    PF_TAKES_AXIS,    /* axes[0] */
    PF_TAKES_AXES,    /* axes, count */
    PF_TAKES_SHAPE,   /* integers, count */
    PF_TAKES_WORD,    /* integers[0] */
} pf_parameter_kind;

typedef struct pf_parameter {
    const char *name;
    pf_parameter_kind kind;
    bool gathers;             /* f(a, 1, 2) stands for f(a, (1, 2)) */
    const char *(*word)(int); /* spells each choice below PF_MAX_WORDS, or gives NULL */
} pf_parameter;

/* All zero if it was left out, or was None. Its arrays are borrowed. */
typedef struct pf_argument {
    pf_array *array, **arrays;
    double numbers[PF_MAX_LISTED];
    int64_t integers[PF_MAX_LISTED];
    int axes[PF_MAX_LISTED];
    int count;
    int columns; /* 0 for a table that is one list */
    bool given;
} pf_argument;

typedef struct pf_signature {
    /* `code` is the function's. NULL stands for the shape of the first argument, as a tuple. */
    pf_array *(*build)(int code, const pf_argument *arguments, pf_error *error);
    int required, positional; /* how many of the first parameters are */
    pf_parameter parameters[PF_MAX_PARAMETERS + 1];
    bool is_attribute;  /* a.name needs no brackets */
    const char *advice; /* for a call with too many arguments */
} pf_signature;

typedef struct pf_function {
    const char *name;
    const pf_signature *signature;
    int code; /* tells apart the functions of one signature */
} pf_function;

/* Has no signature if there is none of that name. */
pf_function pf_function_find(const char *text, pf_span name);

/* The value of `pi` and its like, or NULL. */
const double *pf_named_constant(const char *name);

#endif
