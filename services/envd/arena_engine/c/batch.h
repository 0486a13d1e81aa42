/* Many games of one environment, stepped together. toolkit/expanded_othello/batch.py describes the arrays. */
#ifndef ARENA_BATCH_H
#define ARENA_BATCH_H

#include <stddef.h>

#include "game.h"

/* No game is ever over: one that ends starts again. */
typedef struct {
    Rules rules;
    Position start;
    size_t count;
    Position *games;
} Batch;

/* Each has a row for every game. */
typedef struct {
    float *observations;
    int8_t *masks, *players;
    float *rewards;
    bool *dones;
    int8_t *movers, *winners;
    int16_t *final_counts;
} BatchArrays;

void batch_reset(Batch *batch);
/* The first game that does not allow its action, or -1. */
ptrdiff_t batch_first_illegal(const Batch *batch, const int64_t *actions);
/* A game that does not allow its action stays as it is. With no actions, they all do. */
void batch_step(Batch *batch, const int64_t *actions, const BatchArrays *arrays);
/* Turns a fraction from 0 up to 1 into a legal action, for each game. */
void batch_pick(const Batch *batch, const double *fractions, int64_t *actions);

#endif
