/* The module arena_engine._native. It needs only standard C, so that it also builds on Windows. */
#include "binding.h"

PyTypeObject *binding_add_type(PyObject *module, const char *name, size_t size, unsigned flags, PyType_Slot *slots) {
    PyType_Spec spec = {name, (int)size, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | flags, slots};
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(&spec);
    return type && !PyModule_AddType(module, type) ? type : NULL;
}

void binding_free(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "arena_engine._native", .m_size = -1};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (!binding_add_game(module) || !binding_add_batch(module) ||
                   PyModule_AddFunctions(module, SEARCH_FUNCTIONS) || PyModule_AddFunctions(module, PLANES_FUNCTIONS))) {
        Py_CLEAR(module);
    }
    return module;
}
