/* The binding of planes.h. Arrays come as buffers, so the engine is built without numpy. */
#include "binding.h"

#include "../planes.h"

bool binding_borrow(PyObject *array, Py_buffer *view, int flags, size_t items, size_t item_size) {
    if (PyObject_GetBuffer(array, view, flags | PyBUF_C_CONTIGUOUS)) return false;
    bool aligned = (uintptr_t)view->buf % item_size == 0;
    if (aligned && (size_t)view->itemsize == item_size && (size_t)view->len == items * item_size) return true;
    PyBuffer_Release(view);
    PyErr_Format(PyExc_ValueError, "the array must be aligned and have %zu items of %zu bytes", items, item_size);
    return false;
}

static size_t cells_of(const Rules *rules) { return (size_t)(rules->rows * rules->cols); }

static PyObject *write_planes(PyObject *Py_UNUSED(module), PyObject *args) {
    PositionObject *position;
    int color;
    PyObject *array;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "O!iO", PositionType, &position, &color, &array)) return NULL;
    const Rules *rules = &position->rules->rules;
    if (!binding_borrow(array, &view, PyBUF_WRITABLE, PLANES * cells_of(rules), sizeof(float))) return NULL;
    planes_write(rules, &position->position, color, view.buf);
    PyBuffer_Release(&view);
    Py_RETURN_NONE;
}

static PyObject *write_mask(PyObject *Py_UNUSED(module), PyObject *args) {
    PositionObject *position;
    PyObject *array;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "O!O", PositionType, &position, &array)) return NULL;
    const Rules *rules = &position->rules->rules;
    if (!binding_borrow(array, &view, PyBUF_WRITABLE, cells_of(rules), sizeof(int8_t))) return NULL;
    planes_write_bytes(rules, &position->position.legal, view.buf);
    PyBuffer_Release(&view);
    Py_RETURN_NONE;
}

static PyObject *read_planes(PyObject *Py_UNUSED(module), PyObject *args) {
    RulesObject *object;
    PyObject *array;
    int player, placements, repeating;
    Py_buffer view;
    if (!PyArg_ParseTuple(args, "O!Oiip", RulesType, &object, &array, &player, &placements, &repeating)) return NULL;
    if (player != BLACK && player != WHITE) {
        return PyErr_Format(PyExc_ValueError, "a player is 1 (black) or -1 (white), not %d", player);
    }
    const Rules *rules = &object->rules;
    if (!binding_borrow(array, &view, PyBUF_SIMPLE, PLANES * cells_of(rules), sizeof(float))) return NULL;
    Cells black = planes_read(rules, view.buf), white = planes_read(rules, (float *)view.buf + cells_of(rules));
    PyBuffer_Release(&view);

    Cells shared = cells_and(black, white);
    int cell = cells_pop(&shared);
    if (cell >= 0) {
        return PyErr_Format(PyExc_ValueError, "the board has both a black and a white disc at (%d, %d); set one to 0",
                            cell / rules->cols, cell % rules->cols);
    }
    /* The other side gives up its turn, which offers it to `player`. */
    Position position = {
        .mover = player == BLACK ? white : black,
        .other = player == BLACK ? black : white,
        .player = -player,
        .placements = placements < 0 ? 0 : placements > MAX_CELLS ? MAX_CELLS : placements,
    };
    position_lose_turn(rules, &position);
    position.repeating = repeating && position.player == player;
    return binding_wrap_position(object, position);
}

PyMethodDef PLANES_FUNCTIONS[] = {{"write_planes", write_planes, METH_VARARGS, NULL},
                                  {"write_mask", write_mask, METH_VARARGS, NULL},
                                  {"read_planes", read_planes, METH_VARARGS, NULL},
                                  {0}};
