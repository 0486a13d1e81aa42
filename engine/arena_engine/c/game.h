/* The rules of the game. kit/arena_client/engine.py has the same ones, and tests hold the two equal. */
#ifndef ARENA_GAME_H
#define ARENA_GAME_H

#include "cells.h"
#include "chance.h"

enum { BLACK = 1, WHITE = -1, DRAW = 0, DIRECTIONS = 8, K_SCALE = 1000000 };
/* Direction AXES + axis goes along that axis toward higher cells. */
enum { AXES = DIRECTIONS / 2, VERTICAL = 2 };

typedef struct Kernel Kernel;

typedef struct {
    int rows, cols;
    Cells obstacles;
    int64_t k_millionths, k_from_millionths; /* the winner's share lies strictly between these */
    int turn_limit; /* 0 for none */
    bool capture_through_obstacles;
    bool fewer_consecutive;
    Cells unjudged; /* discs here don't count toward the share */

    /* Filled in by rules_derive. */
    Cells free;
    int step[DIRECTIONS];
    Cells reachable[DIRECTIONS]; /* the cells that a step can land on without wrapping */
    Cells inner_cols;            /* all but the first and last */
    Cells ray_up[AXES];          /* whole steps from cell 0, wrapping */
    Cells ray_down[AXES];        /* the same, back from cell MAX_CELLS - 1 */
    int longest_capture;
    const Kernel *kernel;
} Rules;

/* Nothing branches on colour: `player` only says who the mover is. */
typedef struct {
    Cells mover, other;
    Cells legal; /* empty once the game is over */
    int player;
    int placements;
    bool repeating; /* this is the second of two turns under fewer_consecutive */
} Position;

/* Moves every cell one step. The opposite of a direction is DIRECTIONS - 1 - direction. */
static inline Cells rules_step(const Rules *rules, Cells set, int direction) {
    return cells_and(cells_shift(set, rules->step[direction]), rules->reachable[direction]);
}

void rules_derive(Rules *rules);
int rules_winner(const Rules *rules, int black_discs, int white_discs);

Position position_start(const Rules *rules);
bool position_allows(const Position *position, int action);
/* The action must be allowed. A side with no move then passes. */
void position_play(const Rules *rules, Position *position, int action);
/* Uniformly random moves, until the game is over or that many more placements are made. */
void position_play_randomly(const Rules *rules, Position *position, int placements, Chance *chance);
void position_lose_turn(const Rules *rules, Position *position);
int position_discs(const Position *position, int color);
/* Judges the board as it stands, over or not. */
int position_winner(const Rules *rules, const Position *position);
/* How many ways there are to make `depth` more placements. */
uint64_t position_perft(const Rules *rules, const Position *position, int depth);

#endif
