/* What the referee's seat and the relay's wire both offer of meter.h. */
#ifndef ARENA_BINDING_METER_H
#define ARENA_BINDING_METER_H

#include <Python.h>

#include "wire.h"

static inline PyObject *binding_attach_meter(Wire *wire, PyObject *args) {
    int schedstat, cpu_account;
    if (!PyArg_ParseTuple(args, "ii", &schedstat, &cpu_account)) return NULL;
    if (wire->meter) return PyErr_Format(PyExc_RuntimeError, "the wire has a meter already");
    wire->meter = meter_open(schedstat, cpu_account);
    Py_RETURN_NONE;
}

static inline PyObject *binding_conditions(const Wire *wire) {
    Conditions seen = wire->meter ? *meter_conditions(wire->meter) : (Conditions){0};
    return Py_BuildValue("{sd sd sl sd sN}", "excused_seconds", seen.excused_seconds, "cpu_seconds", seen.cpu_seconds,
                         "probes", seen.probes, "probe_seconds", seen.probe_seconds, "starved",
                         PyBool_FromLong(seen.starved));
}

#endif
