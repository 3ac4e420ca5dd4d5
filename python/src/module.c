#include "core.h"

#include <stdio.h>
#include <string.h>

PyObject *raise_error(const pf_error *error, PyObject *path) {
    PyObject *kind = PyExc_RuntimeError;
    switch (error->status) {
    case PF_ERROR_ARGUMENT:
    case PF_ERROR_LIMIT: kind = PyExc_ValueError; break;
    case PF_ERROR_MEMORY: kind = PyExc_MemoryError; break;
    case PF_ERROR_UNSUPPORTED: kind = path ? PyExc_OSError : PyExc_NotImplementedError; break;
    case PF_ERROR_IO:
    case PF_ERROR_FORMAT: kind = PyExc_OSError; break;
    default: break;
    }
    /* A limit's message ends with the command's option, such as --max-memory. */
    const char *option = error->status == PF_ERROR_LIMIT ? strstr(error->message, "--max-") : NULL;
    char text[sizeof error->message];
    if (option)
        snprintf(text, sizeof text, "%.*smax_%s", (int)(option - error->message), error->message,
                 option + strlen("--max-"));
    const char *message = option ? text : error->message;
    return path ? PyErr_Format(kind, "%S: %s", path, message) : PyErr_Format(kind, "%s", message);
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pixfuse._core", .m_size = -1};

PyMODINIT_FUNC PyInit__core(void) { // NOLINT(bugprone-reserved-identifier)
    PyMethodDef *const tables[] = {memory_functions,  graph_functions,  resize_functions,
                                   run_functions,     device_functions, file_functions,
                                   terrain_functions, warp_functions};
    PyObject *module = PyModule_Create(&definition);
    node_type = module ? (PyTypeObject *)PyType_FromSpec(&node_spec) : NULL;
    bool done = node_type && PyModule_AddType(module, node_type) == 0 &&
                PyModule_AddStringConstant(module, "version", pf_version()) == 0;
    for (size_t i = 0; done && i < sizeof tables / sizeof(PyMethodDef *); i++)
        done = PyModule_AddFunctions(module, tables[i]) == 0;
    if (!done)
        Py_CLEAR(module);
    return module;
}
