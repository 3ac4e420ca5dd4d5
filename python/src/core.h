/* pixfuse._core: the public C API, a call at a time, on Python's stable ABI. It knows no framework;
 * the package around it does. _core.pyi has the signatures. */
#ifndef PIXFUSE_PYTHON_CORE_H
#define PIXFUSE_PYTHON_CORE_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <pixfuse/pixfuse.h>

/* A lazy array, and what keeps the memory beneath it alive. */
typedef struct node {
    PyObject ob_base;
    pf_array *array;
    PyObject *keeps;

    /* Only of a leaf, which wraps memory. */
    pf_buffer buffer;
    PyObject *source; /* the caller's object */
    Py_buffer view;   /* if the buffer protocol gave the memory */
    int gpu;          /* the CUDA device that holds the memory, or -1 */
    bool writable;
} node;

extern PyTypeObject *node_type;
extern PyType_Spec node_spec;

/* Takes over `array`, or raises `error` if that is NULL. `keeps` is borrowed, and may be NULL. */
PyObject *node_new(pf_array *array, PyObject *keeps, const pf_error *error);

/* A leaf with no memory yet, which node_finish_leaf() wraps once `buffer` is filled. That takes
 * over the reference, and with `filled` false only drops it. */
node *node_start_leaf(PyObject *source, PyObject *keeps);
PyObject *node_finish_leaf(node *leaf, bool filled);

/* A leaf that takes over the library's memory on a CUDA device, also when it fails. */
PyObject *leaf_owning(const pf_buffer *buffer);

/* Raises the exception that suits the status, naming the file if `path` is not NULL. Returns
 * NULL. */
PyObject *raise_error(const pf_error *error, PyObject *path);

/* Converters for "O&". None leaves the default as it is. */
int to_node(PyObject *object, void *node_pointer);
int to_leaf(PyObject *object, void *node_pointer);
int to_device(PyObject *object, void *device);
int to_stream(PyObject *object, void *stream);
int to_dtype(PyObject *object, void *dtype);
int to_filter(PyObject *object, void *filter);
int to_sampler(PyObject *object, void *sampler);
int to_border(PyObject *object, void *border);
int to_fit(PyObject *object, void *fit);
int to_alpha(PyObject *object, void *alpha);
int to_layout(PyObject *object, void *layout);
int to_match(PyObject *object, void *match);
int to_weights(PyObject *object, void *weights);
/* From (device, stream, threads, max_memory). */
int to_run_options(PyObject *object, void *options);

const char *alpha_name(pf_alpha alpha);

/* Reads the option of that name: a whole number from 1, or None, which leaves `count` as it is. */
bool read_count(PyObject *object, const char *name, int64_t *count);

/* Unless it is None, reads a number into `value`, and points the option there. */
bool read_nodata(PyObject *object, double *value, const double **option);

/* Read a sequence of exactly `count` numbers. `what` names it and its form, for the error. */
bool read_numbers(PyObject *sequence, double *numbers, Py_ssize_t count, const char *what);
bool read_integers(PyObject *sequence, int64_t *integers, Py_ssize_t count, const char *what);

PyObject *tuple_of(const int64_t *integers, int count);

/* The module's functions, a table for each file. */
extern PyMethodDef memory_functions[], graph_functions[], resize_functions[], run_functions[],
    device_functions[], file_functions[], terrain_functions[], warp_functions[];

#endif
