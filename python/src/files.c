/* Image files. Other Python threads run meanwhile. */
#include "core.h"

#include <pixfuse/io.h>

static void close_file(PyObject *capsule) {
    pf_file_close(PyCapsule_GetPointer(capsule, "file"));
}

/* A capsule that owns the open file. */
static PyObject *open_path(PyObject *path, const pf_open_options *options) {
    PyObject *encoded;
    pf_error error;
    if (!PyUnicode_FSConverter(path, &encoded))
        return NULL;
    const char *name = PyBytes_AsString(encoded);
    PyThreadState *thread = PyEval_SaveThread();
    pf_file *file = pf_file_open(name, options, &error);
    PyEval_RestoreThread(thread);
    Py_DECREF(encoded);
    PyObject *capsule = file ? PyCapsule_New(file, "file", close_file) : raise_error(&error, path);
    if (!capsule)
        pf_file_close(file);
    return capsule;
}

/* Of EXIF's orientations, only the two quarter turns do not undo themselves. */
static int opposite(int orientation) {
    return orientation == 6 ? 8 : orientation == 8 ? 6 : orientation;
}

static double bytes_of(const pf_file_info *info) {
    double bytes = (double)pf_dtype_size(info->dtype);
    for (int i = 0; i < info->ndim; i++)
        bytes *= (double)info->shape[i];
    return bytes;
}

static double white_of(pf_dtype dtype, int bits) {
    return bits ? (double)((INT64_C(1) << bits) - 1) : pf_dtype_white(dtype);
}

/* The caller will hold all the pixels, so they count against the limit on memory. With bytes, the
 * path is only what errors call them. */
static PyObject *open_file(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *path, *limit;
    const char *bytes;
    Py_ssize_t byte_count;
    int orient;
    int64_t max_pixels = 0;
    pf_run_options run;
    if (!PyArg_ParseTuple(arguments, "Oz#pOO&", &path, &bytes, &byte_count, &orient, &limit,
                          to_run_options, &run) ||
        !read_count(limit, "max_pixels", &max_pixels))
        return NULL;
    const pf_open_options options = {.struct_size = sizeof options,
                                     .max_pixels = max_pixels,
                                     .max_memory = run.max_memory,
                                     .threads = run.threads,
                                     .bytes = bytes,
                                     .byte_count = (size_t)byte_count};
    PyObject *owner = open_path(path, &options);
    if (!owner)
        return NULL;
    pf_file *file = PyCapsule_GetPointer(owner, "file");
    const pf_file_info *info = pf_file_describe(file);
    pf_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const bool fits = pf_memory_check(bytes_of(info), run.max_memory, &error) == PF_OK;
    pf_array *pixels = fits ? pf_file_stream(file, &error) : NULL;
    if (!orient && info->orientation > 1) {
        pf_array *upright = pixels;
        pixels = pf_orient(upright, opposite(info->orientation), &error);
        pf_array_release(upright);
    }
    PyEval_RestoreThread(thread);
    PyObject *image = pixels ? node_new(pixels, owner, &error) : raise_error(&error, path);
    PyObject *result =
        Py_BuildValue("Nsd", image, alpha_name(info->alpha), white_of(info->dtype, info->bits));
    Py_DECREF(owner);
    return result;
}

/* Each source is a pair of bytes: an encoded path, or else a file. The other is None. */
static bool read_inputs(PyObject *sources, pf_file_input *inputs) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(sources); i++) {
        Py_ssize_t size;
        if (!PyArg_ParseTuple(PyTuple_GetItem(sources, i), "z#z#", &inputs[i].path, &size,
                              &inputs[i].bytes, &size))
            return false;
        inputs[i].byte_count = (size_t)size;
    }
    return true;
}

/* Takes over the pictures' pixels, also when it fails. */
static PyObject *list_pictures(const pf_picture *pictures, Py_ssize_t count) {
    PyObject *list = PyList_New(count);
    for (Py_ssize_t i = 0; i < count; i++) {
        const pf_buffer *pixels = &pictures[i].pixels;
        if (!list) {
            pf_memory_free(pixels->device, pixels->data);
            continue;
        }
        PyObject *item = Py_BuildValue("Nsd", leaf_owning(pixels), alpha_name(pictures[i].alpha),
                                       white_of(pixels->dtype, pictures[i].bits));
        if (!item || PyList_SetItem(list, i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

/* Onto a CUDA device. `name_of` gives what errors call the source at an index. */
static PyObject *read_files(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *sources, *name_of, *limit, *result = NULL;
    int orient;
    pf_run_options run;
    pf_open_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(arguments, "O!OpOO&", &PyTuple_Type, &sources, &name_of, &orient, &limit,
                          to_run_options, &run) ||
        !read_count(limit, "max_pixels", &options.max_pixels))
        return NULL;
    options.max_memory = run.max_memory;
    options.threads = run.threads;
    options.device = run.device;
    const size_t count = (size_t)PyTuple_Size(sources);
    pf_file_input *inputs = PyMem_Calloc(count + 1, sizeof *inputs);
    pf_picture *pictures = PyMem_Calloc(count + 1, sizeof *pictures);
    if (!inputs || !pictures) {
        PyErr_NoMemory();
    } else if (read_inputs(sources, inputs)) {
        size_t failed;
        pf_error error;
        PyThreadState *thread = PyEval_SaveThread();
        const pf_status status =
            pf_file_read_many(inputs, count, &options, orient, pictures, &failed, &error);
        PyEval_RestoreThread(thread);
        PyObject *name =
            failed < count ? PyObject_CallFunction(name_of, "n", (Py_ssize_t)failed) : NULL;
        if (status == PF_OK)
            result = list_pictures(pictures, (Py_ssize_t)count);
        else if (!PyErr_Occurred())
            raise_error(&error, name);
        Py_XDECREF(name);
    }
    PyMem_Free(inputs);
    PyMem_Free(pictures);
    return result;
}

/* Called without the GIL. A notice that finds no memory is lost. */
static void append_notice(void *list, const char *message) {
    const PyGILState_STATE state = PyGILState_Ensure();
    PyObject *text = PyUnicode_FromFormat("%s", message);
    if (!text || PyList_Append(list, text) != 0)
        PyErr_Clear();
    Py_XDECREF(text);
    PyGILState_Release(state);
}

/* Returns the notices. */
static PyObject *write_path(const node *image, PyObject *path, pf_write_options *options,
                            const pf_run_options *run) {
    PyObject *encoded;
    if (!PyUnicode_FSConverter(path, &encoded))
        return NULL;
    PyObject *notices = PyList_New(0);
    if (notices) {
        const char *name = PyBytes_AsString(encoded);
        pf_error error;
        options->on_notice = append_notice;
        options->notice_context = notices;
        PyThreadState *thread = PyEval_SaveThread();
        const pf_status status = pf_file_write(image->array, name, options, run, &error);
        PyEval_RestoreThread(thread);
        if (status != PF_OK) {
            Py_DECREF(notices);
            notices = raise_error(&error, path);
        }
    }
    Py_DECREF(encoded);
    return notices;
}

static PyObject *write_file(PyObject *module, PyObject *arguments) {
    (void)module;
    node *image;
    PyObject *path, *source_path;
    pf_write_options options = {.struct_size = sizeof options};
    pf_run_options run;
    if (!PyArg_ParseTuple(arguments, "O&OiO&OO&", to_node, &image, &path, &options.quality,
                          to_alpha, &options.alpha, &source_path, to_run_options, &run))
        return NULL;
    if (source_path == Py_None)
        return write_path(image, path, &options, &run);
    PyObject *source = open_path(source_path, NULL);
    if (!source)
        return NULL;
    options.source = options.georeference = PyCapsule_GetPointer(source, "file");
    PyObject *notices = write_path(image, path, &options, &run);
    Py_DECREF(source);
    return notices;
}

PyMethodDef file_functions[] = {
    {"open_file", open_file, METH_VARARGS, NULL},
    {"read_files", read_files, METH_VARARGS, NULL},
    {"write_file", write_file, METH_VARARGS, NULL},
    {0},
};
