/* The binding of game.h. */
#include "binding.h"

PyTypeObject *RulesType, *PositionType;

/* Each byte is a cell. */
static bool read_cells(const Rules *rules, const unsigned char *bytes, Py_ssize_t count, const char *what, Cells *set) {
    for (Py_ssize_t i = 0; i < count; i++) {
        if (bytes[i] >= rules->rows * rules->cols) {
            PyErr_Format(PyExc_ValueError, "the %s at %d is off the board", what, bytes[i]);
            return false;
        }
        *set = cells_or(*set, cells_one(bytes[i]));
    }
    return true;
}

static PyObject *Rules_new(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *keywords) {
    static char *names[] = {"rows",       "cols",
                            "obstacles",  "k_millionths",
                            "turn_limit", "capture_through_obstacles",
                            "fewer_consecutive", "unjudged", "k_from_millionths", NULL};
    Rules rules = {0};
    const unsigned char *obstacles, *unjudged = NULL;
    Py_ssize_t obstacle_count, unjudged_count = 0;
    int k_millionths, k_from_millionths = K_SCALE / 2, capture_through_obstacles, fewer_consecutive;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "iiy#iipp|y#i", names, &rules.rows, &rules.cols, &obstacles,
                                     &obstacle_count, &k_millionths, &rules.turn_limit, &capture_through_obstacles,
                                     &fewer_consecutive, &unjudged, &unjudged_count, &k_from_millionths)) {
        return NULL;
    }
    if (rules.rows < MIN_SIDE || rules.rows > MAX_SIDE || rules.cols < MIN_SIDE || rules.cols > MAX_SIDE) {
        return PyErr_Format(PyExc_ValueError, "a board has %d to %d rows and columns", MIN_SIDE, MAX_SIDE);
    }
    if (!read_cells(&rules, obstacles, obstacle_count, "obstacle", &rules.obstacles)) return NULL;
    if (!read_cells(&rules, unjudged, unjudged_count, "unjudged cell", &rules.unjudged)) return NULL;
    rules.k_millionths = k_millionths;
    rules.k_from_millionths = k_from_millionths;
    rules.capture_through_obstacles = capture_through_obstacles;
    rules.fewer_consecutive = fewer_consecutive;
    rules_derive(&rules);
    return binding_wrap_rules(&rules);
}

static PyObject *Rules_start(PyObject *self, PyObject *Py_UNUSED(args)) {
    RulesObject *rules = (RulesObject *)self;
    return binding_wrap_position(rules, position_start(&rules->rules));
}

static PyObject *Rules_winner(PyObject *self, PyObject *args) {
    short black, white;
    if (!PyArg_ParseTuple(args, "hh", &black, &white)) return NULL;
    return PyLong_FromLong(rules_winner(&((RulesObject *)self)->rules, black, white));
}

static PyMethodDef RULES_METHODS[] = {
    {"start", Rules_start, METH_NOARGS, NULL}, {"winner", Rules_winner, METH_VARARGS, NULL}, {0}};

static Position *position_of(PyObject *self) { return &((PositionObject *)self)->position; }

static RulesObject *rules_of(PyObject *self) { return ((PositionObject *)self)->rules; }

static void Position_dealloc(PyObject *self) {
    Py_DECREF((PyObject *)rules_of(self));
    binding_free(self);
}

static PyObject *Position_moves(PyObject *self, PyObject *Py_UNUSED(args)) {
    Cells legal = position_of(self)->legal;
    PyObject *moves = PyList_New(cells_count(legal));
    /* Python keeps the integers up to 256 ready-made, so making one cannot fail. */
    for (int i = 0; moves && cells_any(legal); i++) PyList_SetItem(moves, i, PyLong_FromLong(cells_pop(&legal)));
    return moves;
}

static PyObject *Position_play(PyObject *self, PyObject *given) {
    int action;
    if (!PyArg_Parse(given, "i", &action)) return NULL;
    Position next = *position_of(self);
    if (!position_allows(&next, action)) return PyErr_Format(PyExc_ValueError, "%d is not a legal action", action);
    position_play(&rules_of(self)->rules, &next, action);
    return binding_wrap_position(rules_of(self), next);
}

static PyObject *Position_lose_turn(PyObject *self, PyObject *Py_UNUSED(args)) {
    Position next = *position_of(self);
    position_lose_turn(&rules_of(self)->rules, &next);
    return binding_wrap_position(rules_of(self), next);
}

static PyObject *Position_counts(PyObject *self, PyObject *Py_UNUSED(args)) {
    return Py_BuildValue("ii", position_discs(position_of(self), BLACK), position_discs(position_of(self), WHITE));
}

static PyObject *Position_winner(PyObject *self, PyObject *Py_UNUSED(args)) {
    return PyLong_FromLong(position_winner(&rules_of(self)->rules, position_of(self)));
}

static PyObject *Position_perft(PyObject *self, PyObject *args) {
    int depth;
    if (!PyArg_ParseTuple(args, "i", &depth)) return NULL;
    return PyLong_FromUnsignedLongLong(position_perft(&rules_of(self)->rules, position_of(self), depth));
}

static PyObject *Position_player(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(position_of(self)->player);
}

static PyObject *Position_placements(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromLong(position_of(self)->placements);
}

static PyObject *Position_repeating(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(position_of(self)->repeating);
}

static PyObject *Position_is_over(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(!cells_any(position_of(self)->legal));
}

static PyMethodDef POSITION_METHODS[] = {
    {"moves", Position_moves, METH_NOARGS, NULL},
    {"play", Position_play, METH_O, NULL},
    {"lose_turn", Position_lose_turn, METH_NOARGS, NULL},
    {"counts", Position_counts, METH_NOARGS, NULL},
    {"winner", Position_winner, METH_NOARGS, NULL},
    {"perft", Position_perft, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef POSITION_FIELDS[] = {
    {.name = "player", .get = Position_player},
    {.name = "placements", .get = Position_placements},
    {.name = "repeating", .get = Position_repeating},
    {.name = "is_over", .get = Position_is_over},
    {0},
};

bool binding_add_game(PyObject *module) {
    PyType_Slot rules[] = {FUNCTION_SLOT(Py_tp_new, Rules_new), {Py_tp_methods, RULES_METHODS}, {0}};
    PyType_Slot position[] = {
        FUNCTION_SLOT(Py_tp_dealloc, Position_dealloc), {Py_tp_methods, POSITION_METHODS}, {Py_tp_getset, POSITION_FIELDS}, {0}};
    RulesType = binding_add_type(module, "arena_engine._native.Rules", sizeof(RulesObject), 0, rules);
    if (!RulesType) return false;
    PositionType = binding_add_type(module, "arena_engine._native.Position", sizeof(PositionObject),
                                    Py_TPFLAGS_DISALLOW_INSTANTIATION, position);
    return PositionType != NULL;
}
