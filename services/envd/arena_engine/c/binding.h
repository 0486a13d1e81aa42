/* What the two halves of the Python binding share. _native.pyi describes the module. */
#ifndef ARENA_BINDING_H
#define ARENA_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "game.h"

typedef struct {
    PyObject_HEAD
    Rules rules;
} RulesObject;

extern PyTypeObject RulesType, SeatType;

PyObject *binding_play(PyObject *module, PyObject *args);

#endif
