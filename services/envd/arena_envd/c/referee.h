/* Plays whole games and keeps the clocks. kit/arena_client/play/referee.py does the same in Python. */
#ifndef ARENA_REFEREE_H
#define ARENA_REFEREE_H

#include "game.h"
#include "keeper.h"
#include "wire.h"

enum {
    LOST_TURN = -1,
    NO_CORE = -1,
    MAX_ILLEGAL_MOVES = 100,
    MAX_TURNS = MAX_CELLS + 2 * MAX_ILLEGAL_MOVES,
    TAPE_SIZE = 4 * MAX_CELLS,
};

typedef enum { ILLEGAL_ACTION, NOT_AN_INTEGER, EXCEPTION, TOO_SLOW, CAUSES, LEGAL = CAUSES } Cause;

typedef enum { SOUND, CLOSED, TIMEOUT, CLOCK, GARBAGE, LOAD_FAILED, RAISED, SYSTEM_ERROR } Breakdown;

typedef enum { PLAYED_OUT, ILLEGAL_MOVES, OUT_OF_TIME } Ending;

typedef struct {
    double act_soft_seconds, call_hard_seconds, start_seconds, trial_seconds;
    int illegal_moves, budget;
} Limits;

/* One agent in one environment. */
typedef struct Seat {
    Rules rules;
    Limits limits;
    Wire wire;
    Keeper keeper;
    struct Seat *sharing_with; /* its opponent, during a game in which they share a core */
    /* Another thread may set these two during a game. No call is made while the seat is held. */
    _Atomic int core;
    _Atomic bool held;
    void (*wait_while_held)(struct Seat *);

    int games_used;
    long moves;
    double seconds;
    long illegal[CAUSES];
    Detail first_illegal;

    Breakdown breakdown; /* once set, the seat takes no more calls */
    Detail detail;
    int error_number;
} Seat;

/* An agent; or the random mover, which takes one 32-bit word from `tape` for each move; or an opponent of the
 * arena's own, which has no clock. */
typedef struct {
    Seat *seat;
    const uint8_t *tape;
    /* Sets a legal action, or returns false to abandon the game. */
    bool (*choose)(void *context, const Rules *rules, const Position *position, int *action);
    void *context;
} Player;

typedef struct {
    int turns;
    int16_t actions[MAX_TURNS];
    int discs[2], illegal[2]; /* black's first */
    double seconds[2];
    int winner;
    Ending ending;
} Game;

/* Each returns false if a seat broke down, its keeper failed, or the game was abandoned. A `game_seconds` above 0 takes the trial
 * clock's place. */
bool referee_prepare(Seat *seat, const uint8_t *env_info, size_t size);
bool referee_self_play(Seat *seat, double game_seconds, Game *game);
bool referee_play(Player black, Player white, double game_seconds, bool feedback, Game *game);
/* Plays on from where `referee_follow` has led. After a breakdown `game` has the turns and the clocks so far. */
bool referee_resume(Player black, Player white, Position position, double game_seconds, bool feedback, Game *game);
/* The same for two agents on one core. Only the one that is to move runs. */
bool referee_take_turns(Seat *black, Seat *white, Position position, double game_seconds, Game *game);
bool referee_freeze(Seat *seat);
/* One turn under a time control: `allowed` seconds take the place of the call limits and the trial clock. */
bool referee_turn(Seat *seat, const Position *position, double allowed, int *action, double *seconds);

/* Adds a turn that was played before. False if the game could not have gone on that way. */
bool referee_follow(const Seat *seat, int action, Position *position, Game *game);

#endif
