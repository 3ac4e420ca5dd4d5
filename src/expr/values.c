#include "expr/values.h"

#include "core/text.h"
#include "graph/node.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const pf_phrase *meaning_of(const pf_evaluation *e, int phrase) {
    return &e->tree->phrases[pf_phrase_meant(e->tree, phrase)];
}

static pf_value *value_of(const pf_evaluation *e, int phrase) {
    return &e->values[pf_phrase_meant(e->tree, phrase)];
}

static const int *items_of(const pf_evaluation *e, int phrase) {
    return pf_phrase_operands(e->tree, pf_phrase_meant(e->tree, phrase));
}

bool pf_value_is_none(const pf_evaluation *e, int phrase) {
    return phrase == PF_ABSENT || meaning_of(e, phrase)->kind == PF_PHRASE_NONE;
}

pf_status pf_value_blame(const pf_evaluation *e, int phrase) {
    if (e->error->status != PF_ERROR_MEMORY)
        e->error->position = e->tree->phrases[phrase].span.start + 1;
    return pf_earlier_failure(e->error);
}

/* Whether it is a number that is known before anything runs, which a cast of one also is. */
static bool is_known(const pf_array *a, double *number) {
    const pf_array *plain = a && a->kind == PF_NODE_CAST ? a->operands[0] : a;
    if (!plain || !pf_node_is_number(plain))
        return false;
    *number = pf_cast_value(plain->value, a->dtype);
    return true;
}

static void explain_mismatch(const pf_evaluation *e, int phrase, const char *role,
                             const char *expected) {
    const pf_phrase *meant = meaning_of(e, phrase);
    const pf_value *value = value_of(e, phrase);
    char found[sizeof(pf_shape_text) + 64];
    double number;
    if (meant->kind == PF_PHRASE_TUPLE || value->shape_of)
        snprintf(found, sizeof found, "a list of %d",
                 value->shape_of ? value->shape_of->ndim : meant->count);
    else if (is_known(value->array, &number))
        snprintf(found, sizeof found, "%.15g", number);
    else if (value->array)
        snprintf(found, sizeof found, "%s of shape %s",
                 value->array->ndim ? "an array" : "a computed array",
                 pf_shape_name(value->array->ndim, value->array->shape).text);
    else
        snprintf(found, sizeof found, "'%.*s'", PF_QUOTE(e->tree->text, meant->span));
    (void)pf_fail_at(e->error, e->tree->phrases[phrase].span.start, "%s must be %s, not %s", role,
                     expected, found);
}

#define mismatch(...) (explain_mismatch(__VA_ARGS__), PF_ERROR_ARGUMENT)

static pf_status read_array(pf_evaluation *e, int phrase, const char *role, int depth,
                            pf_array **array);

/* The caller frees the list, even after a failure. */
static pf_status read_arrays(pf_evaluation *e, int phrase, const char *role, int depth,
                             pf_array ***arrays) {
    const pf_phrase *tuple = meaning_of(e, phrase);
    if (tuple->kind != PF_PHRASE_TUPLE || tuple->count == 0)
        return mismatch(e, phrase, role, "a list of one or more arrays");
    if (depth == PF_MAX_DIMS) {
        (void)pf_shape_check("list", PF_MAX_DIMS + 1, NULL, e->error);
        return pf_value_blame(e, phrase);
    }
    if (!(*arrays = calloc((size_t)tuple->count, sizeof(pf_array *))))
        return pf_out_of_memory(e->error);
    for (int i = 0; i < tuple->count; i++)
        PF_TRY(read_array(e, items_of(e, phrase)[i], "an item", depth + 1, &(*arrays)[i]));
    return PF_OK;
}

static pf_array *stack_extents(const pf_array *a, pf_error *error) {
    pf_array *extents[PF_MAX_DIMS];
    for (int i = 0; i < a->ndim; i++)
        extents[i] = pf_scalar((double)a->shape[i], error);
    pf_array *stack = pf_stack(extents, a->ndim, 0, error);
    for (int i = 0; i < a->ndim; i++)
        pf_array_release(extents[i]);
    return stack;
}

static pf_status read_array(pf_evaluation *e, int phrase, const char *role, int depth,
                            pf_array **array) {
    pf_value *value = value_of(e, phrase);
    if (!value->array && value->shape_of) {
        value->array = stack_extents(value->shape_of, e->error);
    } else if (!value->array && meaning_of(e, phrase)->kind == PF_PHRASE_TUPLE) {
        pf_array **items = NULL;
        const pf_status status = read_arrays(e, phrase, role, depth, &items);
        if (status == PF_OK)
            value->array = pf_stack(items, meaning_of(e, phrase)->count, 0, e->error);
        free(items);
        PF_TRY(status);
    } else if (!value->array) {
        return mismatch(e, phrase, role, "an array or a number");
    }
    *array = value->array;
    return *array ? PF_OK : pf_value_blame(e, phrase);
}

pf_status pf_value_array(pf_evaluation *e, int phrase, const char *role, pf_array **array) {
    return read_array(e, phrase, role, 0, array);
}

/* The numbers that a parameter accepts. */
typedef struct number_rule {
    const char *expected;
    double lowest, highest; /* NaN if any value will do, NaN too */
    bool whole, is_list;
} number_rule;

static const number_rule rules[] = {
    [PF_TAKES_NUMBER] = {"a number", -INFINITY, INFINITY, false, false},
    [PF_TAKES_NUMBERS] = {"numbers", -INFINITY, INFINITY, false, true},
    [PF_TAKES_SAMPLES] = {"numbers", NAN, NAN, false, true},
    [PF_TAKES_FLAG] = {"True or False", 0, 1, true, false},
    [PF_TAKES_SIZE] = {"a whole number above 0", 1, INFINITY, true, false},
    [PF_TAKES_SEED] = {"a whole number from 0 to 2**53 - 1", 0, 0x1p53 - 1, true, false},
    [PF_TAKES_AXIS] = {"the number of an axis", INT_MIN, INT_MAX, true, false},
    [PF_TAKES_AXES] = {"numbers of axes", INT_MIN, INT_MAX, true, true},
    [PF_TAKES_SHAPE] = {"whole numbers", -INFINITY, INFINITY, true, true},
};

static pf_status read_number(pf_evaluation *e, int phrase, const char *role,
                             const number_rule *rule, double *number) {
    if (is_known(value_of(e, phrase)->array, number) &&
        (isnan(rule->lowest) || (*number >= rule->lowest && *number <= rule->highest)) &&
        (!rule->whole || (isfinite(*number) && *number == floor(*number))))
        return PF_OK;
    return mismatch(e, phrase, role, rule->expected);
}

/* No array has an extent near this bound, so a larger number means the same. */
static int64_t saturated(double number) {
    return (int64_t)fmin(fmax(number, -0x1p62), 0x1p62);
}

pf_status pf_value_integer(pf_evaluation *e, int phrase, const char *role, int64_t *integer) {
    static const number_rule rule = {"a whole number", -INFINITY, INFINITY, true, false};
    const pf_array *a = value_of(e, phrase)->array;
    double number;
    if (a && a->dtype == PF_BOOL) /* to NumPy that is a mask */
        return pf_fail_at(e->error, e->tree->phrases[phrase].span.start,
                          "%s must be a whole number, not bool of shape %s; choose with where",
                          role, pf_shape_name(a->ndim, a->shape).text);
    PF_TRY(read_number(e, phrase, role, &rule, &number));
    *integer = saturated(number);
    return PF_OK;
}

static pf_status read_numbers(pf_evaluation *e, int phrase, const char *role,
                              const number_rule *rule, pf_argument *argument) {
    const pf_array *shape_of = rule->is_list ? value_of(e, phrase)->shape_of : NULL;
    const bool is_tuple = rule->is_list && meaning_of(e, phrase)->kind == PF_PHRASE_TUPLE;
    argument->count = shape_of ? shape_of->ndim : is_tuple ? meaning_of(e, phrase)->count : 1;
    if (argument->count > PF_MAX_LISTED)
        return mismatch(e, phrase, role, "shorter");
    for (int i = 0; i < argument->count; i++) {
        double *number = &argument->numbers[i];
        if (shape_of)
            *number = (double)shape_of->shape[i];
        else
            PF_TRY(read_number(e, is_tuple ? items_of(e, phrase)[i] : phrase, role, rule, number));
        argument->integers[i] = saturated(*number);
        argument->axes[i] = (int)pf_cast_value(*number, PF_INT32);
    }
    return PF_OK;
}

static pf_status read_table(pf_evaluation *e, int phrase, const char *role, pf_argument *argument) {
    const number_rule *rule = &rules[PF_TAKES_NUMBERS];
    const pf_phrase *rows = meaning_of(e, phrase);
    if (rows->kind != PF_PHRASE_TUPLE || rows->count == 0 ||
        meaning_of(e, items_of(e, phrase)[0])->kind != PF_PHRASE_TUPLE)
        return read_numbers(e, phrase, role, rule, argument);
    for (int i = 0; i < rows->count; i++) {
        const int item = items_of(e, phrase)[i];
        pf_argument row = {0};
        PF_TRY(read_numbers(e, item, role, rule, &row));
        if (i > 0 && row.count != argument->columns)
            return mismatch(e, item, "a row", "as long as the first");
        if (argument->count + row.count > PF_MAX_LISTED)
            return mismatch(e, phrase, role, "shorter");
        argument->columns = row.count;
        for (int column = 0; column < row.count; column++)
            argument->numbers[argument->count++] = row.numbers[column];
    }
    return PF_OK;
}

static pf_status read_word(pf_evaluation *e, int phrase, const pf_parameter *parameter,
                           int64_t *choice) {
    const pf_phrase *word = meaning_of(e, phrase);
    for (*choice = 0; *choice < PF_MAX_WORDS && word->kind == PF_PHRASE_WORD; ++*choice) {
        const char *spelling = parameter->word((int)*choice);
        if (spelling && pf_span_is(e->tree->text, word->span, spelling))
            return PF_OK;
    }
    pf_text list = {0};
    for (int i = 0; i < PF_MAX_WORDS; i++)
        if (parameter->word(i))
            pf_text_add(&list, "%s%s", list.length ? ", " : "one of ", parameter->word(i));
    char *expected = pf_text_finish(&list, e->error);
    const pf_status status =
        expected ? mismatch(e, phrase, parameter->name, expected) : PF_ERROR_MEMORY;
    free(expected);
    return status;
}

pf_status pf_value_argument(pf_evaluation *e, int phrase, const pf_parameter *parameter,
                            pf_argument *argument) {
    argument->given = true;
    switch (parameter->kind) {
    case PF_TAKES_ARRAY: return pf_value_array(e, phrase, "an operand", &argument->array);
    case PF_TAKES_ARRAYS:
        argument->count = meaning_of(e, phrase)->count;
        return read_arrays(e, phrase, parameter->name, 0, &argument->arrays);
    case PF_TAKES_TABLE: return read_table(e, phrase, parameter->name, argument);
    case PF_TAKES_WORD: return read_word(e, phrase, parameter, argument->integers);
    default: return read_numbers(e, phrase, parameter->name, &rules[parameter->kind], argument);
    }
}
