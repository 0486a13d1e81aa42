/* The module arena_sandboxd._wire. The relay times a call with the referee's own code, and gets none of the rules. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <unistd.h>

#include "alarm.h"
#include "binding_meter.h"
#include "wire.h"

typedef struct {
    PyObject_HEAD
    Wire wire;
} WireObject;

static Wire *wire_of(PyObject *self) { return &((WireObject *)self)->wire; }

static PyObject *Wire_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    Wire wire = {0};
    if (!PyArg_ParseTuple(args, "ii", &wire.requests, &wire.replies)) return NULL;
    if ((errno = wire_open(&wire))) return PyErr_SetFromErrno(PyExc_OSError);
    PyObject *self = type->tp_alloc(type, 0);
    if (self) *wire_of(self) = wire;
    return self;
}

/* A running call holds a reference, so the descriptors are never closed under it. */
static void Wire_dealloc(PyObject *self) {
    meter_close(wire_of(self)->meter);
    close(wire_of(self)->requests);
    close(wire_of(self)->replies);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *Wire_exchange(PyObject *self, PyObject *args) {
    const uint8_t *request;
    Py_ssize_t size;
    double timeout;
    if (!PyArg_ParseTuple(args, "y#d", &request, &size, &timeout)) return NULL;
    Heard heard;
    bool stood_still;
    Py_BEGIN_ALLOW_THREADS
    stood_still = !wire_exchange(wire_of(self), request, (size_t)size, timeout, &heard);
    Py_END_ALLOW_THREADS
    if (heard.result == WIRE_SYSTEM_ERROR) return PyErr_SetFromErrno(PyExc_OSError);
    if (stood_still) return PyErr_Format(PyExc_TimeoutError, "sandboxd stood still while it timed a call");
    return Py_BuildValue("idy#", heard.result, heard.seconds, heard.frame, (Py_ssize_t)heard.size);
}

static PyObject *Wire_attach_meter(PyObject *self, PyObject *args) { return binding_attach_meter(wire_of(self), args); }

static PyObject *Wire_conditions(PyObject *self, void *Py_UNUSED(closure)) { return binding_conditions(wire_of(self)); }

static PyTypeObject WireType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "arena_sandboxd._wire.Wire",
    .tp_basicsize = sizeof(WireObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Wire_new,
    .tp_dealloc = Wire_dealloc,
    .tp_methods = (PyMethodDef[]){{"exchange", Wire_exchange, METH_VARARGS, NULL},
                                  {"attach_meter", Wire_attach_meter, METH_VARARGS, NULL},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{.name = "conditions", .get = Wire_conditions}, {0}},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "arena_sandboxd._wire", .m_size = -1};

PyMODINIT_FUNC PyInit__wire(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddType(module, &WireType)) Py_CLEAR(module);
    return module;
}
