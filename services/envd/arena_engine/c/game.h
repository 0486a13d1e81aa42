/* The rules of the game. kit/arena_client/engine.py has the same ones, and tests hold the two equal. */
#ifndef ARENA_GAME_H
#define ARENA_GAME_H

#include "cells.h"

enum { BLACK = 1, WHITE = -1, DRAW = 0, DIRECTIONS = 8, K_SCALE = 1000000 };

typedef struct {
    int rows, cols;
    Cells obstacles;
    int64_t k_millionths;
    int turn_limit; /* 0 for none */
    bool capture_through_obstacles;
    bool fewer_consecutive;

    /* Filled in by rules_derive. */
    Cells free;
    int step[DIRECTIONS];
    Cells reachable[DIRECTIONS]; /* the cells that a step can land on without wrapping */
} Rules;

/* Nothing branches on colour: `player` only says who the mover is. */
typedef struct {
    Cells mover, other;
    Cells legal; /* empty once the game is over */
    int player;
    int placements;
    bool repeating; /* this is the second of two turns under fewer_consecutive */
} Position;

void rules_derive(Rules *rules);
int rules_winner(const Rules *rules, int black_discs, int white_discs);

Position position_start(const Rules *rules);
bool position_allows(const Position *position, int action);
/* The action must be allowed. A side with no move then passes. */
void position_play(const Rules *rules, Position *position, int action);
void position_lose_turn(const Rules *rules, Position *position);
int position_discs(const Position *position, int color);
/* How many ways there are to make `depth` more placements. */
uint64_t position_perft(const Rules *rules, const Position *position, int depth);

#endif
