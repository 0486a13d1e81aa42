/* The module arena_envd._referee, which binds referee.h. Everything that waits for an agent runs without the GIL. */
#include "binding/objects.h"

#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "alarm.h"
#include "binding_meter.h"
#include "referee.h"

PyTypeObject *RulesType, *PositionType;

typedef struct {
    PyObject_HEAD
    Seat seat;
    bool busy; /* a call is running on another thread */
    PyObject *gate; /* while the seat is held, what the referee calls in order to wait */
} SeatObject;

static const char *const BREAKDOWNS[] = {
    [CLOSED] = "closed",   [TIMEOUT] = "timeout",         [CLOCK] = "clock",
    [GARBAGE] = "garbage", [LOAD_FAILED] = "load_failed", [RAISED] = "raised",
};
static const char *const ENDINGS[] = {
    [PLAYED_OUT] = "played_out", [ILLEGAL_MOVES] = "illegal_moves", [OUT_OF_TIME] = "out_of_time"};

static Seat *seat_of(PyObject *self) { return &((SeatObject *)self)->seat; }

static bool claim(PyObject *self) {
    SeatObject *object = (SeatObject *)self;
    if (object->busy || object->seat.breakdown != SOUND) {
        PyErr_SetString(PyExc_RuntimeError, object->busy ? "the seat is in use" : "the seat has broken down");
        return false;
    }
    return object->busy = true;
}

/* Returns false, with OSError or the relay's exception set, if the failure was ours. */
static bool release(PyObject *self) {
    ((SeatObject *)self)->busy = false;
    if (seat_of(self)->breakdown != SYSTEM_ERROR) return true;
    errno = seat_of(self)->error_number;
    if (!PyErr_Occurred()) PyErr_SetFromErrno(PyExc_OSError);
    return false;
}

/* The time is taken at the other end, so waiting for the GIL here costs the agent nothing. */
static bool call_relay(void *callable, const uint8_t *request, size_t size, double timeout, Heard *heard) {
    PyGILState_STATE gil = PyGILState_Ensure();
    const char *frame;
    Py_ssize_t frame_size;
    PyObject *answer = PyObject_CallFunction(callable, "y#d", size ? (const char *)request : "", (Py_ssize_t)size, timeout);
    bool sound = answer && PyArg_ParseTuple(answer, "idy#", &heard->result, &heard->seconds, &frame, &frame_size) &&
                 frame_size <= MAX_FRAME;
    if (sound) memcpy(heard->frame, frame, heard->size = (size_t)frame_size);
    Py_XDECREF(answer);
    PyGILState_Release(gil);
    return sound;
}

static PyObject *Seat_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    static char *names[] = {"rules",         "wire",          "act_soft_seconds", "call_hard_seconds",
                            "start_seconds", "trial_seconds", "illegal_moves",    "budget",
                            NULL};
    RulesObject *rules;
    PyObject *way;
    Limits limits;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!Oddddii", names, RulesType, &rules, &way,
                                     &limits.act_soft_seconds, &limits.call_hard_seconds, &limits.start_seconds,
                                     &limits.trial_seconds, &limits.illegal_moves, &limits.budget)) {
        return NULL;
    }
    if (limits.illegal_moves < 1 || limits.illegal_moves > MAX_ILLEGAL_MOVES) {
        return PyErr_Format(PyExc_ValueError, "illegal_moves is from 1 to %d", MAX_ILLEGAL_MOVES);
    }
    Wire wire = {0};
    if (PyCallable_Check(way)) {
        wire = (Wire){.relay = call_relay, .relay_context = way};
    } else if (!PyArg_ParseTuple(way, "ii", &wire.requests, &wire.replies)) {
        return NULL;
    } else if ((errno = wire_open(&wire))) {
        return PyErr_SetFromErrno(PyExc_OSError);
    }
    PyObject *self = type->tp_alloc(type, 0);
    if (!self) return NULL;
    Py_XINCREF(wire.relay_context);
    *seat_of(self) = (Seat){.rules = rules->rules, .limits = limits, .wire = wire, .core = NO_CORE};
    return self;
}

/* A running call holds a reference, so the descriptors are never closed under it. */
static void Seat_dealloc(PyObject *self) {
    Py_XDECREF(((SeatObject *)self)->gate);
    const Wire *wire = &seat_of(self)->wire;
    meter_close(wire->meter);
    keeper_close(&seat_of(self)->keeper);
    if (wire->relay) {
        Py_DECREF(wire->relay_context);
    } else {
        close(wire->requests);
        close(wire->replies);
    }
    Py_TYPE(self)->tp_free(self);
}

static PyObject *Seat_await_ready(PyObject *self, PyObject *args) {
    double timeout;
    WireResult result;
    if (!PyArg_ParseTuple(args, "d", &timeout) || !claim(self)) return NULL;
    Py_BEGIN_ALLOW_THREADS
    result = wire_await_ready(&seat_of(self)->wire, timeout);
    if (result == WIRE_SYSTEM_ERROR) {
        seat_of(self)->error_number = errno;
        seat_of(self)->breakdown = SYSTEM_ERROR;
    }
    Py_END_ALLOW_THREADS
    return release(self) ? PyBool_FromLong(result == WIRE_OK) : NULL;
}

static PyObject *Seat_attach_meter(PyObject *self, PyObject *args) {
    return binding_attach_meter(&seat_of(self)->wire, args);
}

static PyObject *Seat_attach_keeper(PyObject *self, PyObject *args) {
    Keeper keeper = {.attached = true};
    if (!PyArg_ParseTuple(args, "i", &keeper.socket)) return NULL;
    keeper_close(&seat_of(self)->keeper);
    seat_of(self)->keeper = keeper;
    Py_RETURN_NONE;
}

static PyObject *Seat_unstoppable(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(seat_of(self)->keeper.failed);
}

static PyObject *Seat_conditions(PyObject *self, void *Py_UNUSED(closure)) {
    return binding_conditions(&seat_of(self)->wire);
}

static PyObject *Seat_move_to(PyObject *self, PyObject *args) {
    int core;
    if (!PyArg_ParseTuple(args, "i", &core)) return NULL;
    seat_of(self)->core = core;
    Py_RETURN_NONE;
}

static void wait_at_gate(Seat *seat) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *gate = Py_XNewRef(((SeatObject *)((char *)seat - offsetof(SeatObject, seat)))->gate);
    PyObject *passed = gate ? PyObject_CallNoArgs(gate) : NULL;
    if (gate && !passed) {
        PyErr_WriteUnraisable(gate);
        seat->held = false; /* or it would be called without end */
    }
    Py_XDECREF(passed);
    Py_XDECREF(gate);
    PyGILState_Release(gil);
}

static PyObject *Seat_hold(PyObject *self, PyObject *gate) {
    Py_XSETREF(((SeatObject *)self)->gate, gate == Py_None ? NULL : Py_NewRef(gate));
    seat_of(self)->wait_while_held = wait_at_gate;
    seat_of(self)->held = gate != Py_None;
    Py_RETURN_NONE;
}

static PyObject *Seat_prepare(PyObject *self, PyObject *args) {
    const uint8_t *env_info;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "y#", &env_info, &size)) return NULL;
    if (size > MAX_BODY) return PyErr_Format(PyExc_ValueError, "env_info does not fit in a frame");
    if (!claim(self)) return NULL;
    Py_BEGIN_ALLOW_THREADS
    referee_prepare(seat_of(self), env_info, (size_t)size);
    Py_END_ALLOW_THREADS
    return release(self) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *game_fields(const Game *game) {
    PyObject *actions = PyTuple_New(game->turns);
    for (int i = 0; actions && i < game->turns; i++) PyTuple_SET_ITEM(actions, i, PyLong_FromLong(game->actions[i]));
    return Py_BuildValue("{sN si si si ss si si sd sd}", "actions", actions, "black_discs", game->discs[0],
                         "white_discs", game->discs[1], "winner", game->winner, "ending", ENDINGS[game->ending],
                         "black_illegal", game->illegal[0], "white_illegal", game->illegal[1], "black_seconds",
                         game->seconds[0], "white_seconds", game->seconds[1]);
}

static PyObject *Seat_self_play(PyObject *self, PyObject *args) {
    int games, played = 0;
    double game_seconds, slice_seconds;
    PyObject *record = NULL;
    if (!PyArg_ParseTuple(args, "idd|O!", &games, &game_seconds, &slice_seconds, &PyList_Type, &record) || !claim(self)) {
        return NULL;
    }
    Py_BEGIN_ALLOW_THREADS
    double stop = alarm_clock() + slice_seconds;
    for (bool going = true; going && played < games && (!played || alarm_clock() < stop);) {
        Game game;
        going = referee_self_play(seat_of(self), game_seconds, &game);
        played += going;
        /* Discs are counted at a game's end, so this keeps one whose outcome made the agent fail. */
        if (record && (going || game.discs[0] + game.discs[1])) {
            Py_BLOCK_THREADS
            PyObject *fields = game_fields(&game);
            if (!fields || PyList_Append(record, fields)) going = false;
            Py_XDECREF(fields);
            Py_UNBLOCK_THREADS
        }
    }
    Py_END_ALLOW_THREADS
    return release(self) && !PyErr_Occurred() ? PyLong_FromLong(played) : NULL;
}

static PyObject *Seat_freeze(PyObject *self, PyObject *Py_UNUSED(args)) {
    if (!claim(self)) return NULL;
    Py_BEGIN_ALLOW_THREADS
    referee_freeze(seat_of(self));
    Py_END_ALLOW_THREADS
    return release(self) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *Seat_turn(PyObject *self, PyObject *args) {
    PositionObject *shown;
    double allowed, seconds;
    int action;
    if (!PyArg_ParseTuple(args, "O!d", PositionType, &shown, &allowed)) return NULL;
    if (!cells_any(shown->position.legal) || !(allowed > 0 && allowed < 1e6)) {
        return PyErr_Format(PyExc_ValueError, "a turn needs a game that is not over, and a time above 0");
    }
    if (!claim(self)) return NULL;
    Py_BEGIN_ALLOW_THREADS
    referee_turn(seat_of(self), &shown->position, allowed, &action, &seconds);
    Py_END_ALLOW_THREADS
    return release(self) ? Py_BuildValue("id", action, seconds) : NULL;
}

static PyObject *decode(const Detail *detail) {
    return PyUnicode_DecodeUTF8(detail->text, (Py_ssize_t)detail->size, "replace");
}

static PyObject *Seat_usage(PyObject *self, void *Py_UNUSED(closure)) {
    const Seat *seat = seat_of(self);
    return Py_BuildValue("{sl sd s{sl sl sl sl} sN}", "moves", seat->moves, "seconds", seat->seconds, "illegal",
                         "illegal_action", seat->illegal[ILLEGAL_ACTION], "not_an_integer",
                         seat->illegal[NOT_AN_INTEGER], "exception", seat->illegal[EXCEPTION], "too_slow",
                         seat->illegal[TOO_SLOW], "first_illegal", decode(&seat->first_illegal));
}

static PyObject *Seat_breakdown(PyObject *self, void *Py_UNUSED(closure)) {
    const Seat *seat = seat_of(self);
    if (seat->breakdown == SOUND || seat->breakdown == SYSTEM_ERROR) Py_RETURN_NONE;
    return Py_BuildValue("{ss sN}", "kind", BREAKDOWNS[seat->breakdown], "detail", decode(&seat->detail));
}

static PyTypeObject SeatType = {
    PyVarObject_HEAD_INIT(NULL, 0).tp_name = "arena_envd._referee.Seat",
    .tp_basicsize = sizeof(SeatObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = Seat_new,
    .tp_dealloc = Seat_dealloc,
    .tp_methods = (PyMethodDef[]){{"await_ready", Seat_await_ready, METH_VARARGS, NULL},
                                  {"attach_meter", Seat_attach_meter, METH_VARARGS, NULL},
                                  {"attach_keeper", Seat_attach_keeper, METH_VARARGS, NULL},
                                  {"move_to", Seat_move_to, METH_VARARGS, NULL},
                                  {"hold", Seat_hold, METH_O, NULL},
                                  {"prepare", Seat_prepare, METH_VARARGS, NULL},
                                  {"self_play", Seat_self_play, METH_VARARGS, NULL},
                                  {"freeze", Seat_freeze, METH_NOARGS, NULL},
                                  {"turn", Seat_turn, METH_VARARGS, NULL},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{.name = "usage", .get = Seat_usage},
                                 {.name = "conditions", .get = Seat_conditions},
                                 {.name = "unstoppable", .get = Seat_unstoppable},
                                 {.name = "breakdown", .get = Seat_breakdown},
                                 {0}},
};

static bool to_legal_action(PyObject *answer, const Position *position, int *action) {
    Py_ssize_t number = PyNumber_AsSsize_t(answer, NULL);
    if (number >= 0 && number < MAX_CELLS && position_allows(position, *action = (int)number)) return true;
    if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "the opponent chose %R, which is not a legal action", answer);
    return false;
}

/* A failure leaves its exception set. */
static bool call_opponent(void *callable, const Rules *rules, const Position *position, int *action) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *its_rules = binding_wrap_rules(rules);
    PyObject *shown = its_rules ? binding_wrap_position((RulesObject *)its_rules, *position) : NULL;
    PyObject *answer = shown ? PyObject_CallOneArg(callable, shown) : NULL;
    bool legal = answer && to_legal_action(answer, position, action);
    Py_XDECREF(answer);
    Py_XDECREF(shown);
    Py_XDECREF(its_rules);
    PyGILState_Release(gil);
    return legal;
}

static int to_player(PyObject *object, void *target) {
    if (PyObject_TypeCheck(object, &SeatType)) {
        *(Player *)target = (Player){.seat = seat_of(object)};
    } else if (PyBytes_Check(object) && PyBytes_GET_SIZE(object) >= TAPE_SIZE) {
        *(Player *)target = (Player){.tape = (const uint8_t *)PyBytes_AS_STRING(object)};
    } else if (PyCallable_Check(object)) {
        *(Player *)target = (Player){.choose = call_opponent, .context = object};
    } else {
        PyErr_Format(PyExc_TypeError, "a player is a Seat, a function of the position, or a tape of %d bytes", TAPE_SIZE);
        return 0;
    }
    return 1;
}

static bool follow(const Seat *seat, PyObject *actions, Position *position, Game *game) {
    for (Py_ssize_t turn = 0; turn < PyTuple_GET_SIZE(actions); turn++) {
        int action;
        if (!PyArg_Parse(PyTuple_GET_ITEM(actions, turn), "i", &action)) return false;
        if (!referee_follow(seat, action, position, game)) {
            PyErr_Format(PyExc_ValueError, "the game can't go on after turn %zd", turn + 1);
            return false;
        }
    }
    return true;
}

static PyObject *play(PyObject *Py_UNUSED(module), PyObject *args) {
    Player black, white;
    double game_seconds;
    int feedback = false, share_a_core = false;
    PyObject *actions = NULL;
    Game game = {.ending = PLAYED_OUT};
    if (!PyArg_ParseTuple(args, "O&O&d|p(O!dd)p", to_player, &black, to_player, &white, &game_seconds, &feedback,
                          &PyTuple_Type, &actions, &game.seconds[0], &game.seconds[1], &share_a_core)) {
        return NULL;
    }
    if (black.seat == white.seat) return PyErr_Format(PyExc_ValueError, "a game needs one agent, or two different ones");
    PyObject *first = PyTuple_GET_ITEM(args, black.seat ? 0 : 1);
    PyObject *second = black.seat && white.seat ? PyTuple_GET_ITEM(args, 1) : NULL;
    Position position = position_start(&seat_of(first)->rules);
    if (actions && !follow(seat_of(first), actions, &position, &game)) return NULL;
    if (!claim(first)) return NULL;
    if (second && !claim(second)) {
        release(first);
        return NULL;
    }

    bool finished;
    Py_BEGIN_ALLOW_THREADS
    finished = share_a_core && second ? referee_take_turns(black.seat, white.seat, position, game_seconds, &game)
                                      : referee_resume(black, white, position, game_seconds, feedback, &game);
    Py_END_ALLOW_THREADS

    bool sound = release(first);
    if (second && !release(second)) sound = false;
    if (!sound || PyErr_Occurred()) return NULL;
    return finished || actions ? game_fields(&game) : Py_NewRef(Py_None);
}

/* The toolkit's distribution has an arena_engine too, and one of another release may have been installed over ours. */
static PyTypeObject *engine_type(const char *name, size_t size) {
    PyObject *engine = PyImport_ImportModule("arena_engine._native");
    PyTypeObject *type = engine ? (PyTypeObject *)PyObject_GetAttrString(engine, name) : NULL;
    Py_XDECREF(engine);
    if (!type || type->tp_basicsize == (Py_ssize_t)size) return type;
    PyErr_SetString(PyExc_ImportError, "arena_engine is from another release than the arena; install the arena again");
    return NULL;
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "arena_envd._referee",
    .m_size = -1,
    .m_methods = (PyMethodDef[]){{"play", play, METH_VARARGS, NULL}, {0}},
};

PyMODINIT_FUNC PyInit__referee(void) {
    if (!(RulesType = engine_type("Rules", sizeof(RulesObject)))) return NULL;
    if (!(PositionType = engine_type("Position", sizeof(PositionObject)))) return NULL;
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddType(module, &SeatType)) Py_CLEAR(module);
    return module;
}
