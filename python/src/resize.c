/* Resizes of one array, and of a list of images. */
#include "core.h"

#include <string.h>

typedef struct resize_settings {
    pf_resize_options options;
    double nodata, out_nodata; /* what the options point to */
} resize_settings;

static bool read_scale(PyObject *object, double *scale) {
    if (object == Py_None)
        return true;
    *scale = PyFloat_AsDouble(object);
    if (*scale == 0)
        PyErr_SetString(PyExc_ValueError, "the scale is 0; it must be a positive number");
    return !PyErr_Occurred();
}

static bool read_box(PyObject *object, double box[4]) {
    if (object == Py_None)
        return true;
    if (!read_numbers(object, box, 4, "a box is (left, top, right, bottom)"))
        return false;
    if (box[0] == 0 && box[1] == 0 && box[2] == 0 && box[3] == 0)
        PyErr_Format(PyExc_ValueError, "the box %R is empty", object);
    return !PyErr_Occurred();
}

/* Any object is true or false, so a generator of flips would mirror every image. */
static bool read_flip(PyObject *object, bool *flip) {
    if (object != Py_None && !PyNumber_Check(object)) {
        PyErr_Format(PyExc_TypeError, "flip is True or False, or a list of those, not %R", object);
        return false;
    }
    const int truth = PyObject_IsTrue(object);
    *flip = truth > 0;
    return truth >= 0;
}

static bool read_crop(PyObject *object, pf_resize_options *options) {
    if (!PySequence_Check(object))
        return read_count(object, "crop", &options->crop_width) &&
               read_count(object, "crop", &options->crop_height);
    int64_t sides[2] = {0, 0};
    if (read_integers(object, sides, 2, "a crop is (width, height), or one side for both") &&
        (sides[0] < 1 || sides[1] < 1))
        PyErr_Format(PyExc_ValueError, "crop is %R; its sides must be at least 1", object);
    options->crop_width = sides[0];
    options->crop_height = sides[1];
    return !PyErr_Occurred();
}

/* From the tuple that _operations.resize() makes. */
static int to_settings(PyObject *object, void *result) {
    resize_settings *settings = result;
    pf_resize_options *options = &settings->options;
    *options = (pf_resize_options){.struct_size = sizeof *options};
    PyObject *width, *height, *shorter, *scale, *crop, *nodata, *out_nodata;
    int antialias, linear_light, no_enlarge;
    if (!PyArg_ParseTuple(object, "OOOOOOOO&O&O&O&O&O&ppp", &width, &height, &shorter, &scale,
                          &crop, &nodata, &out_nodata, to_filter, &options->filter, to_fit,
                          &options->fit, to_alpha, &options->alpha, to_layout, &options->layout,
                          to_match, &options->match, to_dtype, &options->dtype, &antialias,
                          &linear_light, &no_enlarge))
        return 0;
    options->no_antialias = !antialias;
    options->linear_light = linear_light;
    options->no_enlarge = no_enlarge;
    return read_count(width, "width", &options->width) &&
           read_count(height, "height", &options->height) &&
           read_count(shorter, "shorter", &options->shorter) &&
           read_scale(scale, &options->scale) && read_crop(crop, options) &&
           read_nodata(nodata, &settings->nodata, &options->nodata) &&
           read_nodata(out_nodata, &settings->out_nodata, &options->out_nodata);
}

static PyObject *resize(PyObject *module, PyObject *arguments) {
    (void)module;
    resize_settings settings;
    PyObject *box, *flip;
    node *image;
    if (!PyArg_ParseTuple(arguments, "O&OOO&", to_settings, &settings, &box, &flip, to_node,
                          &image) ||
        !read_box(box, settings.options.box) || !read_flip(flip, &settings.options.flip))
        return NULL;
    pf_error error;
    return node_new(pf_resize(image->array, &settings.options, &error), arguments, &error);
}

/* Image `index` of a tuple of leaves, or of one leaf that stacks them. */
static bool read_image(PyObject *images, Py_ssize_t index, pf_buffer *buffer) {
    node *leaf;
    const bool is_stack = !PyTuple_Check(images);
    PyObject *item = is_stack ? images : PyTuple_GetItem(images, index);
    if (!item || !to_leaf(item, &leaf))
        return false;
    *buffer = leaf->buffer;
    if (!is_stack)
        return true;
    if (buffer->ndim != 4 || index >= buffer->shape[0]) {
        PyErr_SetString(PyExc_ValueError, "a stack of images is (N, H, W, C) or (N, C, H, W)");
        return false;
    }
    buffer->data = (char *)buffer->data + index * buffer->strides[0];
    buffer->ndim = 3;
    memmove(buffer->shape, buffer->shape + 1, 3 * sizeof *buffer->shape);
    memmove(buffer->strides, buffer->strides + 1, 3 * sizeof *buffer->strides);
    return true;
}

static PyObject *resize_list(PyObject *module, PyObject *arguments) {
    (void)module;
    resize_settings settings;
    PyObject *boxes, *flips, *images;
    if (!PyArg_ParseTuple(arguments, "O&O!O!O", to_settings, &settings, &PyTuple_Type, &boxes,
                          &PyTuple_Type, &flips, &images))
        return NULL;
    const Py_ssize_t count = Py_MIN(PyTuple_Size(boxes), PyTuple_Size(flips));
    pf_batch_image *list = PyMem_Calloc((size_t)count + 1, sizeof *list);
    if (!list)
        return PyErr_NoMemory();
    bool complete = true;
    for (Py_ssize_t i = 0; complete && i < count; i++)
        complete = read_image(images, i, &list[i].buffer) &&
                   read_box(PyTuple_GetItem(boxes, i), list[i].box) &&
                   read_flip(PyTuple_GetItem(flips, i), &list[i].flip);
    PyObject *result = NULL;
    if (complete) {
        pf_error error;
        pf_array *batch = pf_resize_batch(list, (size_t)count, &settings.options, &error);
        result = node_new(batch, images, &error);
    }
    PyMem_Free(list);
    return result;
}

PyMethodDef resize_functions[] = {
    {"resize", resize, METH_VARARGS, NULL},
    {"resize_list", resize_list, METH_VARARGS, NULL},
    {0},
};
