/* From Python's values to C's. */
#include "core.h"

#include <stdio.h>
#include <string.h>

int to_node(PyObject *object, void *node_pointer) {
    *(node **)node_pointer = (node *)object;
    if (Py_IS_TYPE(object, node_type))
        return 1;
    PyErr_Format(PyExc_TypeError, "expected a Node, not %R", Py_TYPE(object));
    return 0;
}

int to_leaf(PyObject *object, void *node_pointer) {
    if (!to_node(object, node_pointer))
        return 0;
    if (((node *)object)->source)
        return 1;
    PyErr_SetString(PyExc_TypeError, "expected an array in memory, not a lazy one");
    return 0;
}

int to_device(PyObject *object, void *device) {
    const char *name;
    pf_error error;
    if (object == Py_None)
        return 1;
    /* str() also reads a torch.device. */
    PyObject *text = PyObject_Str(object);
    bool done = text && PyArg_Parse(text, "s", &name);
    if (done && pf_device_parse(name, device, &error) != PF_OK)
        done = raise_error(&error, NULL) != NULL;
    Py_XDECREF(text);
    return done;
}

int to_stream(PyObject *object, void *stream) {
    *(void **)stream = PyLong_AsVoidPtr(object);
    return !PyErr_Occurred();
}

/* For C, 0 means that an option is not given. For Python None does, and 0 is a mistake. */
bool read_count(PyObject *object, const char *name, int64_t *count) {
    if (object == Py_None)
        return true;
    if (!PyIndex_Check(object) || PyBool_Check(object)) {
        PyErr_Format(PyExc_TypeError, "%s is %R; it must be an integer", name, object);
        return false;
    }
    *count = PyNumber_AsSsize_t(object, NULL); /* which saturates */
    if (*count < 1 && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "%s is %R; it must be at least 1", name, object);
    return *count >= 1;
}

bool read_nodata(PyObject *object, double *value, const double **option) {
    if (object == Py_None)
        return true;
    *value = PyFloat_AsDouble(object);
    *option = value;
    return !PyErr_Occurred();
}

enum { MOST_WORDS = 16 };

/* Finds `object` among the spellings of an enum's values, of which some may be NULL. */
static int to_word(PyObject *object, const char *what, const char *const words[MOST_WORDS],
                   void *value) {
    if (object == Py_None)
        return 1;
    for (int i = 0; i < MOST_WORDS && PyUnicode_Check(object); i++) {
        if (words[i] && PyUnicode_CompareWithASCIIString(object, words[i]) == 0) {
            *(int *)value = i;
            return 1;
        }
    }
    char choices[MOST_WORDS * 16] = "";
    for (int i = 0; i < MOST_WORDS; i++) {
        const size_t used = strlen(choices);
        if (words[i])
            snprintf(choices + used, sizeof choices - used, "%s%s", used ? ", " : "", words[i]);
    }
    PyErr_Format(PyExc_ValueError, "unknown %s %R; the choices are %s", what, object, choices);
    return 0;
}

int to_dtype(PyObject *object, void *dtype) {
    const char *words[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = pf_dtype_name((pf_dtype)i);
    return to_word(object, "dtype", words, dtype);
}

int to_filter(PyObject *object, void *filter) {
    const char *words[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = pf_filter_name((pf_filter)i);
    return to_word(object, "filter", words, filter);
}

int to_sampler(PyObject *object, void *sampler) {
    const char *words[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = pf_sampler_name((pf_sampler)i);
    return to_word(object, "sampler", words, sampler);
}

int to_border(PyObject *object, void *border) {
    const char *words[MOST_WORDS];
    for (int i = 0; i < MOST_WORDS; i++)
        words[i] = pf_border_name((pf_border)i);
    return to_word(object, "border", words, border);
}

/* Defines to_NAME() and NAME_words. */
#define WORDS(name, ...)                                                                           \
    static const char *const name##_words[MOST_WORDS] = {__VA_ARGS__};                             \
    int to_##name(PyObject *object, void *name) { /* NOLINT(bugprone-macro-parentheses) */         \
        return to_word(object, #name, name##_words, name);                                         \
    }

WORDS(fit, [PF_FIT_STRETCH] = "stretch", [PF_FIT_INSIDE] = "inside", [PF_FIT_COVER] = "cover")
WORDS(alpha, [PF_ALPHA_NONE] = "none", [PF_ALPHA_STRAIGHT] = "straight",
      [PF_ALPHA_PREMULTIPLIED] = "premultiplied")
WORDS(layout, [PF_LAYOUT_HWC] = "HWC", [PF_LAYOUT_CHW] = "CHW", [PF_LAYOUT_NHWC] = "NHWC",
      [PF_LAYOUT_NCHW] = "NCHW")
WORDS(match, [PF_MATCH_PILLOW] = "pillow")
WORDS(weights, [PF_GRAY_BT601] = "bt601", [PF_GRAY_BT709] = "bt709")

const char *alpha_name(pf_alpha alpha) {
    return alpha_words[alpha];
}

static PyObject *items_of(PyObject *sequence, Py_ssize_t count, const char *what) {
    PyObject *items = PySequence_Check(sequence) ? PySequence_Tuple(sequence) : NULL;
    if (items && PyTuple_Size(items) == count)
        return items;
    Py_XDECREF(items);
    PyErr_Clear();
    return PyErr_Format(PyExc_ValueError, "%s, not %R", what, sequence);
}

bool read_numbers(PyObject *sequence, double *numbers, Py_ssize_t count, const char *what) {
    PyObject *items = items_of(sequence, count, what);
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        numbers[i] = PyFloat_AsDouble(PyTuple_GetItem(items, i));
    Py_XDECREF(items);
    return !PyErr_Occurred();
}

bool read_integers(PyObject *sequence, int64_t *integers, Py_ssize_t count, const char *what) {
    PyObject *items = items_of(sequence, count, what);
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        integers[i] = PyLong_AsLongLong(PyTuple_GetItem(items, i));
    Py_XDECREF(items);
    return !PyErr_Occurred();
}

PyObject *tuple_of(const int64_t *integers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(integers[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}
