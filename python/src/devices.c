/* Devices, their memory and their fences. */
#include "core.h"

#include <stdlib.h>

/* Whether a run on that device would use CUDA, whatever its data. */
static PyObject *names_cuda(PyObject *module, PyObject *name) {
    (void)module;
    pf_device device = {0};
    if (!to_device(name, &device))
        return NULL;
    const char *chosen = device.backend == PF_BACKEND_AUTO ? getenv("PIXFUSE_DEVICE") : NULL;
    if (chosen)
        (void)pf_device_parse(chosen, &device, NULL);
    return PyBool_FromLong(device.backend == PF_BACKEND_CUDA);
}

static PyObject *describe(pf_device device) {
    pf_device_info info = {.struct_size = sizeof info};
    pf_error error;
    if (pf_device_describe(device, &info, &error) != PF_OK)
        return raise_error(&error, NULL);
    return Py_BuildValue("sssNNiL", info.name, info.architecture, info.problem,
                         PyBool_FromLong(info.is_gpu), PyBool_FromLong(info.has_float64),
                         info.multiprocessors, (long long)info.memory_bytes);
}

static PyObject *describe_all(PyObject *module, PyObject *backend) {
    (void)module;
    pf_device device = {0};
    pf_error error;
    int count;
    if (!to_device(backend, &device))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    const pf_status status = pf_device_count(device.backend, &count, &error);
    PyEval_RestoreThread(thread);
    PyObject *list = status == PF_OK ? PyList_New(count) : raise_error(&error, NULL);
    for (device.index = 0; list && device.index < count; device.index++) {
        PyObject *item = describe(device);
        if (!item || PyList_SetItem(list, device.index, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static void free_memory(PyObject *capsule) {
    const pf_device device = {PF_BACKEND_CUDA, (int)(intptr_t)PyCapsule_GetContext(capsule)};
    void *memory = PyCapsule_GetPointer(capsule, "memory");
    PyThreadState *thread = PyEval_SaveThread(); /* freeing waits for the device */
    pf_memory_free(device, memory);
    PyEval_RestoreThread(thread);
}

PyObject *leaf_owning(const pf_buffer *buffer) {
    PyObject *owner = PyCapsule_New(buffer->data, "memory", free_memory);
    if (!owner) {
        pf_memory_free(buffer->device, buffer->data);
        return NULL;
    }
    PyCapsule_SetContext(owner, (void *)(intptr_t)buffer->device.index);
    node *leaf = node_start_leaf(owner, NULL);
    Py_DECREF(owner);
    if (!leaf)
        return NULL;
    leaf->buffer = *buffer;
    leaf->writable = true;
    return node_finish_leaf(leaf, true);
}

/* A dense leaf on a CUDA device. The shape is that of a node, so its size cannot overflow. */
static PyObject *allocate(PyObject *module, PyObject *arguments) {
    (void)module;
    PyObject *extents;
    pf_dtype dtype = PF_DTYPE_DEFAULT;
    pf_device device = {0};
    int64_t shape[PF_MAX_DIMS];
    if (!PyArg_ParseTuple(arguments, "O!O&O&", &PyTuple_Type, &extents, to_dtype, &dtype, to_device,
                          &device))
        return NULL;
    const int ndim = (int)Py_MIN(PyTuple_Size(extents), PF_MAX_DIMS);
    if (!read_integers(extents, shape, ndim, "a shape has at most 8 extents"))
        return NULL;
    pf_buffer buffer = pf_buffer_dense(NULL, dtype, ndim, shape);
    const size_t bytes =
        buffer.ndim ? (size_t)(buffer.shape[0] * buffer.strides[0]) : pf_dtype_size(buffer.dtype);
    pf_error error;
    PyThreadState *thread = PyEval_SaveThread();
    buffer.device = device;
    buffer.data = pf_memory_alloc(device, bytes, &error);
    PyEval_RestoreThread(thread);
    if (!buffer.data)
        return raise_error(&error, NULL);
    return leaf_owning(&buffer);
}

static void free_fence(PyObject *capsule) {
    pf_fence_free(PyCapsule_GetPointer(capsule, "fence"));
}

static int to_fence(PyObject *object, void *fence) {
    *(pf_fence **)fence = PyCapsule_GetPointer(object, "fence");
    return *(pf_fence **)fence != NULL;
}

static PyObject *fence_create(PyObject *module, PyObject *arguments) {
    (void)module;
    pf_device device = {PF_BACKEND_CUDA, 0};
    void *stream;
    pf_error error;
    if (!PyArg_ParseTuple(arguments, "iO&", &device.index, to_stream, &stream))
        return NULL;
    pf_fence *fence = pf_fence_create(device, stream, &error);
    PyObject *capsule =
        fence ? PyCapsule_New(fence, "fence", free_fence) : raise_error(&error, NULL);
    if (!capsule)
        pf_fence_free(fence);
    return capsule;
}

static PyObject *fence_passed(PyObject *module, PyObject *object) {
    (void)module;
    pf_fence *fence;
    return to_fence(object, &fence) ? PyBool_FromLong(pf_fence_passed(fence)) : NULL;
}

static PyObject *fence_order(PyObject *module, PyObject *arguments) {
    (void)module;
    pf_fence *fence;
    void *stream;
    pf_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_fence, &fence, to_stream, &stream))
        return NULL;
    return pf_fence_order(fence, stream, &error) == PF_OK ? Py_NewRef(Py_None)
                                                          : raise_error(&error, NULL);
}

static PyObject *cpu_threads(PyObject *module, PyObject *nothing) {
    (void)module;
    (void)nothing;
    return PyLong_FromLong(pf_cpu_threads());
}

PyMethodDef device_functions[] = {
    {"cpu_threads", cpu_threads, METH_NOARGS, NULL},
    {"names_cuda", names_cuda, METH_O, NULL},
    {"describe_all", describe_all, METH_O, NULL},
    {"allocate", allocate, METH_VARARGS, NULL},
    {"fence_create", fence_create, METH_VARARGS, NULL},
    {"fence_passed", fence_passed, METH_O, NULL},
    {"fence_order", fence_order, METH_VARARGS, NULL},
    {0},
};
