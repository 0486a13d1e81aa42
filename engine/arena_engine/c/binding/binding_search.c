/* The binding of search.h and kernel.h. Searches run without the GIL; opponents.py checks their parameters. */
#include "binding.h"

#include "../kernels/kernel.h"
#include "../search.h"

/* Ctrl-C leaves its exception set. */
static bool signalled(void) {
    PyGILState_STATE gil = PyGILState_Ensure();
    bool raised = PyErr_CheckSignals() < 0;
    PyGILState_Release(gil);
    return raised;
}

static bool can_search(const PositionObject *from, int effort) {
    if (!cells_any(from->position.legal)) {
        PyErr_SetString(PyExc_ValueError, "the game is over, so there is no move to choose");
    } else if (effort < 1) {
        PyErr_SetString(PyExc_ValueError, "a search needs at least one simulation or ply");
    } else {
        return true;
    }
    return false;
}

static PyObject *chosen(int action) {
    if (action == SEARCH_OUT_OF_MEMORY) return PyErr_NoMemory();
    return action == SEARCH_INTERRUPTED ? NULL : PyLong_FromLong(action);
}

static PyObject *run_mcts(const PositionObject *from, uint64_t seed, Mcts mcts) {
    if (!can_search(from, mcts.simulations)) return NULL;
    int action;
    Py_BEGIN_ALLOW_THREADS
    action = search_mcts(&(Search){{seed}, signalled}, &from->rules->rules, &from->position, mcts);
    Py_END_ALLOW_THREADS
    return chosen(action);
}

static PyObject *paper_mcts(PyObject *Py_UNUSED(module), PyObject *args) {
    PositionObject *from;
    unsigned long long seed;
    Mcts mcts = {.scores_for_searcher = true, .tree_ignores_turn_limit = true, .in_index_order = true};
    if (!PyArg_ParseTuple(args, "O!Kidi", PositionType, &from, &seed, &mcts.simulations, &mcts.exploration,
                          &mcts.rollout_depth)) {
        return NULL;
    }
    return run_mcts(from, seed, mcts);
}

static PyObject *textbook_mcts(PyObject *Py_UNUSED(module), PyObject *args) {
    PositionObject *from;
    unsigned long long seed;
    Mcts mcts = {.rollout_depth = MAX_CELLS};
    if (!PyArg_ParseTuple(args, "O!Kid", PositionType, &from, &seed, &mcts.simulations, &mcts.exploration)) return NULL;
    return run_mcts(from, seed, mcts);
}

static PyObject *minimax(PyObject *Py_UNUSED(module), PyObject *args) {
    PositionObject *from;
    unsigned long long seed;
    int depth, action;
    if (!PyArg_ParseTuple(args, "O!Ki", PositionType, &from, &seed, &depth) || !can_search(from, depth)) return NULL;
    Py_BEGIN_ALLOW_THREADS
    action = search_minimax(&(Search){{seed}, signalled}, &from->rules->rules, &from->position, depth);
    Py_END_ALLOW_THREADS
    return chosen(action);
}

static PyObject *playouts(PyObject *Py_UNUSED(module), PyObject *args) {
    PositionObject *from;
    unsigned long long seed;
    int games, won_by[3] = {0};
    long long placements = 0;
    if (!PyArg_ParseTuple(args, "O!Ki", PositionType, &from, &seed, &games)) return NULL;
    Py_BEGIN_ALLOW_THREADS
    Chance chance = {seed};
    for (int game = 0; game < games; game++) {
        Position position = from->position;
        position_play_randomly(&from->rules->rules, &position, MAX_CELLS, &chance);
        won_by[1 + position_winner(&from->rules->rules, &position)]++;
        placements += position.placements - from->position.placements;
    }
    Py_END_ALLOW_THREADS
    return Py_BuildValue("iiiL", won_by[1 + BLACK], won_by[1 + DRAW], won_by[1 + WHITE], placements);
}

static PyObject *by_kernel(PyObject *Py_UNUSED(module), PyObject *args) {
    RulesObject *given;
    if (!PyArg_ParseTuple(args, "O!", RulesType, &given)) return NULL;
    Rules rules = given->rules;
    PyObject *found = PyDict_New();
    for (const Kernel *const *kernel = KERNELS; found && *kernel; kernel++) {
        if (!kernel_suits(*kernel, &rules)) continue;
        rules.kernel = *kernel;
        PyObject *copy = binding_wrap_rules(&rules);
        if (!copy || PyDict_SetItemString(found, rules.kernel->name, copy)) Py_CLEAR(found);
        Py_XDECREF(copy);
    }
    return found;
}

PyMethodDef SEARCH_FUNCTIONS[] = {
    {"paper_mcts", paper_mcts, METH_VARARGS, NULL}, {"mcts", textbook_mcts, METH_VARARGS, NULL},
    {"minimax", minimax, METH_VARARGS, NULL},       {"playouts", playouts, METH_VARARGS, NULL},
    {"by_kernel", by_kernel, METH_VARARGS, NULL},   {0},
};
