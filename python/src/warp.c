/* Warps. */
#include "core.h"

/* A tuple of up to `most` floats, or None for no numbers. */
static bool read_list(PyObject *object, const char *name, double *numbers, int most, int *count) {
    const Py_ssize_t size = object == Py_None ? 0 : PyTuple_Size(object);
    if (size > most)
        PyErr_Format(PyExc_ValueError, "%s has %zd numbers, and the most is %d", name, size, most);
    *count = (int)size;
    return !PyErr_Occurred() && (size == 0 || read_numbers(object, numbers, size, name));
}

/* The options are the tuple that _warp.warp() makes. */
static PyObject *warp(PyObject *module, PyObject *arguments) {
    (void)module;
    pf_warp_options options = {.struct_size = sizeof options};
    PyObject *matrix, *corners, *background, *width, *height, *nodata, *out_nodata;
    int linear_light, corner_count;
    node *image;
    struct {
        double matrix[9], corners[8], background[PF_MAX_BACKGROUND], nodata, out_nodata;
    } held;
    if (!PyArg_ParseTuple(arguments, "(OdOOOO&O&OO&O&O&pOO)O&", &matrix, &options.rotate, &corners,
                          &width, &height, to_sampler, &options.sampler, to_border, &options.border,
                          &background, to_alpha, &options.alpha, to_layout, &options.layout,
                          to_dtype, &options.dtype, &linear_light, &nodata, &out_nodata, to_node,
                          &image) ||
        !read_list(matrix, "matrix", held.matrix, 9, &options.matrix_count) ||
        !read_list(corners, "corners", held.corners, 8, &corner_count) ||
        !read_list(background, "background", held.background, PF_MAX_BACKGROUND,
                   &options.background_count) ||
        !read_count(width, "width", &options.width) ||
        !read_count(height, "height", &options.height) ||
        !read_nodata(nodata, &held.nodata, &options.nodata) ||
        !read_nodata(out_nodata, &held.out_nodata, &options.out_nodata))
        return NULL;
    options.matrix = options.matrix_count ? held.matrix : NULL;
    options.corners = corner_count == 8 ? held.corners : NULL;
    options.background = options.background_count ? held.background : NULL;
    options.linear_light = linear_light;
    pf_error error;
    return node_new(pf_warp(image->array, &options, &error), arguments, &error);
}

PyMethodDef warp_functions[] = {
    {"warp", warp, METH_VARARGS, NULL},
    {0},
};
