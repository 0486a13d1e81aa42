/* The binding of batch.h. Stepping and picking run without the GIL. */
#include "binding.h"

#include "../batch.h"
#include "../planes.h"

enum { ARRAYS = 8 };

typedef struct {
    PyObject_HEAD
    PyObject *rules; /* a tuple, with each game's */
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

static RulesObject *rules_at(PyObject *tuple, Py_ssize_t game) { return (RulesObject *)PyTuple_GetItem(tuple, game); }

/* Why these can't be a batch's rules, or NULL. */
static const char *flaw_in(PyObject *tuple) {
    if (!PyTuple_Size(tuple)) return "a batch has at least one game";
    for (Py_ssize_t game = 0; game < PyTuple_Size(tuple); game++) {
        if (!PyObject_TypeCheck(PyTuple_GetItem(tuple, game), RulesType)) return "a batch takes Rules for each game";
        const Rules *rules = &rules_at(tuple, game)->rules, *first = &rules_at(tuple, 0)->rules;
        if (rules->rows != first->rows || rules->cols != first->cols) return "a batch has one size of board";
        if (!cells_any(position_start(rules).legal)) {
            return "neither side has a first move; take obstacles away from the centre";
        }
    }
    return NULL;
}

static PyObject *Batch_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"rules", NULL};
    PyObject *rules;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!", names, &PyTuple_Type, &rules)) return NULL;
    const char *flaw = flaw_in(rules);
    if (flaw) return PyErr_Format(PyExc_ValueError, "%s", flaw);
    BatchObject *self = (BatchObject *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    size_t count = (size_t)PyTuple_Size(rules);
    self->rules = Py_NewRef(rules);
    self->batch = (Batch){count, PyMem_Calloc(count, sizeof(Rules *)), PyMem_Calloc(count, sizeof(Position))};
    if (!self->batch.rules || !self->batch.games) {
        Py_DECREF((PyObject *)self);
        return PyErr_NoMemory();
    }
    for (size_t game = 0; game < count; game++) self->batch.rules[game] = &rules_at(rules, (Py_ssize_t)game)->rules;
    batch_reset(&self->batch);
    return (PyObject *)self;
}

static void Batch_dealloc(PyObject *object) {
    BatchObject *self = (BatchObject *)object;
    PyMem_Free(self->batch.games);
    PyMem_Free(self->batch.rules);
    Py_DECREF(self->rules);
    binding_free(object);
}

static PyObject *Batch_reset(PyObject *object, PyObject *Py_UNUSED(args)) {
    BatchObject *self = (BatchObject *)object;
    if (!is_idle(self)) return NULL;
    batch_reset(&self->batch);
    Py_RETURN_NONE;
}

/* Borrows all the arrays, in the order of BatchArrays, or none. */
static bool borrow_arrays(const Batch *batch, PyObject *arrays, Py_buffer views[ARRAYS]) {
    size_t cells = (size_t)(batch->rules[0]->rows * batch->rules[0]->cols);
    const struct {
        size_t items, item_size;
    } rows[ARRAYS] = {{PLANES * cells, sizeof(float)}, {cells, 1}, {1, 1}, {1, sizeof(float)}, {1, sizeof(bool)},
                      {1, 1},                          {1, 1},     {2, sizeof(int16_t)}};
    if (PyTuple_Size(arrays) != ARRAYS) {
        PyErr_Format(PyExc_ValueError, "a step fills %d arrays", ARRAYS);
        return false;
    }
    for (int i = 0; i < ARRAYS; i++) {
        size_t items = batch->count * rows[i].items;
        if (!binding_borrow(PyTuple_GetItem(arrays, i), &views[i], PyBUF_WRITABLE, items, rows[i].item_size)) {
            while (i--) PyBuffer_Release(&views[i]);
            return false;
        }
    }
    return true;
}

static PyObject *Batch_step(PyObject *object, PyObject *args) {
    BatchObject *self = (BatchObject *)object;
    PyObject *given, *arrays, *result = NULL;
    int all_or_nothing, color = 0;
    unsigned long long seed = 0;
    Py_buffer actions = {0}, views[ARRAYS];
    if (!PyArg_ParseTuple(args, "OO!p|(iK)", &given, &PyTuple_Type, &arrays, &all_or_nothing, &color, &seed)) return NULL;
    bool against_random = PyTuple_Size(args) > 3;
    if (!borrow_arrays(&self->batch, arrays, views)) return NULL;
    if ((given == Py_None || binding_borrow(given, &actions, PyBUF_SIMPLE, self->batch.count, sizeof(int64_t))) &&
        is_idle(self)) {
        BatchArrays out = {views[0].buf, views[1].buf, views[2].buf, views[3].buf,
                           views[4].buf, views[5].buf, views[6].buf, views[7].buf};
        ptrdiff_t refused = -1;
        self->busy = true;
        Py_BEGIN_ALLOW_THREADS
        if (all_or_nothing && actions.buf) refused = batch_first_illegal(&self->batch, actions.buf);
        if (against_random) {
            batch_step_against_random(&self->batch, actions.buf, color, &(Chance){seed}, &out);
        } else if (refused < 0) {
            batch_step(&self->batch, actions.buf, &out);
        }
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
    return binding_wrap_position(rules_at(self->rules, game), self->batch.games[game]);
}

static PyObject *Batch_put(PyObject *object, PyObject *args) {
    BatchObject *self = (BatchObject *)object;
    Py_ssize_t game;
    PositionObject *given;
    int over = false;
    if (!PyArg_ParseTuple(args, "nO!|p", &game, PositionType, &given, &over) || !has_game(self, game) || !is_idle(self)) {
        return NULL;
    }
    const Rules *its = &given->rules->rules, *ours = self->batch.rules[game];
    if (its->rows != ours->rows || its->cols != ours->cols) {
        return PyErr_Format(PyExc_ValueError, "the position must have that game's rules");
    }
    self->batch.games[game] = given->position;
    if (over) self->batch.games[game].legal = (Cells){{0}};
    Py_RETURN_NONE;
}

static PyMethodDef METHODS[] = {
    {"reset", Batch_reset, METH_NOARGS, NULL}, {"step", Batch_step, METH_VARARGS, NULL},
    {"pick", Batch_pick, METH_VARARGS, NULL},  {"get", Batch_get, METH_VARARGS, NULL},
    {"put", Batch_put, METH_VARARGS, NULL},    {0},
};

bool binding_add_batch(PyObject *module) {
    PyType_Slot slots[] = {
        FUNCTION_SLOT(Py_tp_new, Batch_new), FUNCTION_SLOT(Py_tp_dealloc, Batch_dealloc), {Py_tp_methods, METHODS}, {0}};
    return binding_add_type(module, "arena_engine._native.Batch", sizeof(BatchObject), 0, slots) != NULL;
}
