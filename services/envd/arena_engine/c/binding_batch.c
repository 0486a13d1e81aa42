/* The binding of batch.h. Stepping and picking run without the GIL. */
#include "binding.h"

#include "batch.h"
#include "planes.h"

enum { ARRAYS = 8 };

typedef struct {
    PyObject_HEAD
    RulesObject *rules;
    Batch batch;
    bool busy; /* a call is running on another thread */
} BatchObject;

static bool is_idle(const BatchObject *self) {
    if (self->busy) PyErr_SetString(PyExc_RuntimeError, "another thread is using this batch; give each its own");
    return !self->busy;
}

static bool has_game(const BatchObject *self, Py_ssize_t game) {
    if (game >= 0 && (size_t)game < self->batch.count) return true;
    PyErr_Format(PyExc_IndexError, "there is no game %zd; they run from 0 to %zu", game, self->batch.count - 1);
    return false;
}

static PyObject *Batch_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    RulesObject *rules;
    Py_ssize_t count;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!n", (char *[]){"rules", "count", NULL}, &RulesType, &rules,
                                     &count)) {
        return NULL;
    }
    if (count < 1) return PyErr_Format(PyExc_ValueError, "a batch has at least one game, not %zd", count);
    Position start = position_start(&rules->rules);
    if (!cells_any(start.legal)) {
        return PyErr_Format(PyExc_ValueError, "neither side has a first move; take obstacles away from the centre");
    }
    BatchObject *self = (BatchObject *)type->tp_alloc(type, 0);
    if (!self) return NULL;
    self->rules = (RulesObject *)Py_NewRef(rules);
    self->batch = (Batch){rules->rules, start, (size_t)count, PyMem_Calloc((size_t)count, sizeof(Position))};
    if (!self->batch.games) {
        Py_DECREF(self);
        return PyErr_NoMemory();
    }
    batch_reset(&self->batch);
    return (PyObject *)self;
}

static void Batch_dealloc(PyObject *object) {
    BatchObject *self = (BatchObject *)object;
    PyMem_Free(self->batch.games);
    Py_DECREF(self->rules);
    Py_TYPE(object)->tp_free(object);
}

static PyObject *Batch_reset(PyObject *object, PyObject *Py_UNUSED(args)) {
    BatchObject *self = (BatchObject *)object;
    if (!is_idle(self)) return NULL;
    batch_reset(&self->batch);
    Py_RETURN_NONE;
}

/* Borrows all the arrays, in the order of BatchArrays, or none. */
static bool borrow_arrays(const Batch *batch, PyObject *arrays, Py_buffer views[ARRAYS]) {
    size_t cells = (size_t)(batch->rules.rows * batch->rules.cols);
    const struct {
        size_t items, item_size;
    } rows[ARRAYS] = {{PLANES * cells, sizeof(float)}, {cells, 1}, {1, 1}, {1, sizeof(float)}, {1, sizeof(bool)},
                      {1, 1},                          {1, 1},     {2, sizeof(int16_t)}};
    if (PyTuple_GET_SIZE(arrays) != ARRAYS) {
        PyErr_Format(PyExc_ValueError, "a step fills %d arrays", ARRAYS);
        return false;
    }
    for (int i = 0; i < ARRAYS; i++) {
        size_t items = batch->count * rows[i].items;
        if (!binding_borrow(PyTuple_GET_ITEM(arrays, i), &views[i], PyBUF_WRITABLE, items, rows[i].item_size)) {
            while (i--) PyBuffer_Release(&views[i]);
            return false;
        }
    }
    return true;
}

static PyObject *Batch_step(PyObject *object, PyObject *args) {
    BatchObject *self = (BatchObject *)object;
    PyObject *given, *arrays, *result = NULL;
    int all_or_nothing;
    Py_buffer actions = {0}, views[ARRAYS];
    if (!PyArg_ParseTuple(args, "OO!p", &given, &PyTuple_Type, &arrays, &all_or_nothing)) return NULL;
    if (!borrow_arrays(&self->batch, arrays, views)) return NULL;
    if ((given == Py_None || binding_borrow(given, &actions, PyBUF_SIMPLE, self->batch.count, sizeof(int64_t))) &&
        is_idle(self)) {
        BatchArrays out = {views[0].buf, views[1].buf, views[2].buf, views[3].buf,
                           views[4].buf, views[5].buf, views[6].buf, views[7].buf};
        ptrdiff_t refused = -1;
        self->busy = true;
        Py_BEGIN_ALLOW_THREADS
        if (all_or_nothing && actions.buf) refused = batch_first_illegal(&self->batch, actions.buf);
        if (refused < 0) batch_step(&self->batch, actions.buf, &out);
        Py_END_ALLOW_THREADS
        self->busy = false;
        result = refused < 0 ? Py_NewRef(Py_None) : PyLong_FromSsize_t(refused);
    }
    PyBuffer_Release(&actions);
    for (int i = 0; i < ARRAYS; i++) PyBuffer_Release(&views[i]);
    return result;
}

static PyObject *Batch_pick(PyObject *object, PyObject *args) {
    BatchObject *self = (BatchObject *)object;
    PyObject *given, *array, *result = NULL;
    Py_buffer fractions, actions = {0};
    if (!PyArg_ParseTuple(args, "OO", &given, &array)) return NULL;
    if (!binding_borrow(given, &fractions, PyBUF_SIMPLE, self->batch.count, sizeof(double))) return NULL;
    if (binding_borrow(array, &actions, PyBUF_WRITABLE, self->batch.count, sizeof(int64_t)) && is_idle(self)) {
        self->busy = true;
        Py_BEGIN_ALLOW_THREADS
        batch_pick(&self->batch, fractions.buf, actions.buf);
        Py_END_ALLOW_THREADS
        self->busy = false;
        result = Py_NewRef(Py_None);
    }
    PyBuffer_Release(&actions);
    PyBuffer_Release(&fractions);
    return result;
}

static PyObject *Batch_get(PyObject *object, PyObject *args) {
    BatchObject *self = (BatchObject *)object;
    Py_ssize_t game;
    if (!PyArg_ParseTuple(args, "n", &game) || !has_game(self, game) || !is_idle(self)) return NULL;
    return binding_wrap_position(self->rules, self->batch.games[game]);
}

static PyObject *Batch_put(PyObject *object, PyObject *args) {
    BatchObject *self = (BatchObject *)object;
    Py_ssize_t game;
    PositionObject *given;
    if (!PyArg_ParseTuple(args, "nO!", &game, &PositionType, &given) || !has_game(self, game) || !is_idle(self)) {
        return NULL;
    }
    if (given->rules != self->rules || !cells_any(given->position.legal)) {
        return PyErr_Format(PyExc_ValueError, "the position must have the batch's rules, and not be over");
    }
    self->batch.games[game] = given->position;
    Py_RETURN_NONE;
}

PyTypeObject BatchType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "arena_engine._native.Batch",
    .tp_basicsize = sizeof(BatchObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Batch_new,
    .tp_dealloc = Batch_dealloc,
    .tp_methods = (PyMethodDef[]){{"reset", Batch_reset, METH_NOARGS, NULL},
                                  {"step", Batch_step, METH_VARARGS, NULL},
                                  {"pick", Batch_pick, METH_VARARGS, NULL},
                                  {"get", Batch_get, METH_VARARGS, NULL},
                                  {"put", Batch_put, METH_VARARGS, NULL},
                                  {0}},
};
