/* Rules and positions as Python objects. envd's referee compiles this too, since it takes and makes them. */
#ifndef ARENA_OBJECTS_H
#define ARENA_OBJECTS_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "../game.h"

typedef struct {
    PyObject_HEAD
    Rules rules;
} RulesObject;

typedef struct {
    PyObject_HEAD
    RulesObject *rules;
    Position position;
} PositionObject;

/* Each module sets these as it loads. */
extern PyTypeObject *RulesType, *PositionType;

static inline PyObject *binding_wrap_rules(const Rules *rules) {
    RulesObject *self = PyObject_New(RulesObject, RulesType);
    if (self) self->rules = *rules;
    return (PyObject *)self;
}

static inline PyObject *binding_wrap_position(RulesObject *rules, Position position) {
    PositionObject *self = PyObject_New(PositionObject, PositionType);
    if (!self) return NULL;
    self->rules = (RulesObject *)Py_NewRef((PyObject *)rules);
    self->position = position;
    return (PyObject *)self;
}

#endif
