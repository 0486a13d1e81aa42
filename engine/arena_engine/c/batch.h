/* Many games on boards of one size, stepped together. toolkit/expanded_othello/batch.py describes the arrays. */
#ifndef ARENA_BATCH_H
#define ARENA_BATCH_H

#include <stddef.h>

#include "game.h"

typedef struct {
    size_t count;
    const Rules **rules; /* of each game */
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
/* A game that ends starts again at once. One that does not allow its action stays as it is; with no actions, all do. */
void batch_step(Batch *batch, const int64_t *actions, const BatchArrays *arrays);
/* A learner's move in each game, and random replies until its next turn. An illegal action loses. A game that has
 * ended starts again at the next step, as all do with no actions. The learner then has `color`, or if that is 0 either. */
void batch_step_against_random(Batch *batch, const int64_t *actions, int color, Chance *chance, const BatchArrays *arrays);
/* Turns a fraction from 0 up to 1 into a legal action, for each game. */
void batch_pick(const Batch *batch, const double *fractions, int64_t *actions);

#endif
