/* What the parts of the Python binding share. _native.pyi describes the module. */
#ifndef ARENA_BINDING_H
#define ARENA_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "game.h"

typedef struct {
    PyObject_HEAD
    Rules rules;
} RulesObject;

typedef struct {
    PyObject_HEAD
    RulesObject *rules;
    Position position;
} PositionObject;

extern PyTypeObject RulesType, PositionType, SeatType, BatchType;
extern PyMethodDef SEARCH_FUNCTIONS[], PLANES_FUNCTIONS[];

PyObject *binding_wrap_rules(const Rules *rules);
PyObject *binding_wrap_position(RulesObject *rules, Position position);
/* Fills `view`, for the caller to release, or raises if the array is not contiguous and of this size. */
bool binding_borrow(PyObject *array, Py_buffer *view, int flags, size_t items, size_t item_size);
PyObject *binding_play(PyObject *module, PyObject *args);

#endif
