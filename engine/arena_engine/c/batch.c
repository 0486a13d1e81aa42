#include "batch.h"

#include <string.h>

#include "kernels/kernel.h"
#include "planes.h"

static bool allows(const Position *game, int64_t action) {
    return action >= 0 && action < MAX_CELLS && cells_has(&game->legal, (int)action);
}

void batch_reset(Batch *batch) {
    for (size_t i = 0; i < batch->count; i++) batch->games[i] = position_start(batch->rules[i]);
}

ptrdiff_t batch_first_illegal(const Batch *batch, const int64_t *actions) {
    for (size_t i = 0; i < batch->count; i++) {
        if (!allows(&batch->games[i], actions[i])) return (ptrdiff_t)i;
    }
    return -1;
}

/* What a step did to one game. */
typedef struct {
    int mover, winner, black_discs, white_discs;
    bool done;
} Step;

static inline Step step_of(const Rules *rules, const Position *game, int mover) {
    if (cells_any(game->legal)) return (Step){.mover = mover};
    return (Step){mover, position_winner(rules, game), position_discs(game, BLACK), position_discs(game, WHITE), true};
}

static inline void write_step(size_t i, int viewer, Step step, const BatchArrays *arrays) {
    arrays->players[i] = (int8_t)viewer;
    arrays->rewards[i] = (float)(step.winner * step.mover);
    arrays->dones[i] = step.done;
    arrays->movers[i] = (int8_t)step.mover;
    arrays->winners[i] = (int8_t)step.winner;
    arrays->final_counts[2 * i] = (int16_t)step.black_discs;
    arrays->final_counts[2 * i + 1] = (int16_t)step.white_discs;
}

/* From the side in `players`. */
static void write_boards(const Batch *batch, const BatchArrays *arrays) {
    size_t cells = (size_t)(batch->rules[0]->rows * batch->rules[0]->cols);
    for (size_t i = 0; i < batch->count; i++) {
        planes_write(batch->rules[i], &batch->games[i], arrays->players[i], arrays->observations + i * PLANES * cells);
        if (cells_any(batch->games[i].legal)) {
            planes_write_bytes(batch->rules[i], &batch->games[i].legal, arrays->masks + i * cells);
        } else { /* the next action is ignored, and a policy still has to choose one */
            memset(arrays->masks + i * cells, 1, cells);
        }
    }
}

/* `movers` gets the side that moved, or 0. In a loop of their own, the processor overlaps several games' moves. */
static void play_legal_actions(Batch *batch, const int64_t *actions, int8_t *movers) {
    for (size_t i = 0; i < batch->count; i++) {
        Position *game = &batch->games[i];
        bool moves = actions && allows(game, actions[i]);
        movers[i] = (int8_t)(moves ? game->player : 0);
        if (moves) position_play(batch->rules[i], game, (int)actions[i]);
    }
}

void batch_step(Batch *batch, const int64_t *actions, const BatchArrays *arrays) {
    play_legal_actions(batch, actions, arrays->movers);
    for (size_t i = 0; i < batch->count; i++) {
        Position *game = &batch->games[i];
        Step step = step_of(batch->rules[i], game, arrays->movers[i]);
        if (step.done) *game = position_start(batch->rules[i]);
        write_step(i, game->player, step, arrays);
    }
    write_boards(batch, arrays);
}

void batch_step_against_random(Batch *batch, const int64_t *actions, int color, Chance *chance, const BatchArrays *arrays) {
    play_legal_actions(batch, actions, arrays->movers);
    for (size_t i = 0; i < batch->count; i++) {
        const Rules *rules = batch->rules[i];
        Position *game = &batch->games[i];
        int learner = arrays->movers[i];
        bool forfeits = !learner && actions && cells_any(game->legal);
        if (forfeits) {
            learner = game->player;
            game->legal = (Cells){{0}};
        } else if (!learner) {
            *game = position_start(rules);
            learner = color ? color : chance_below(chance, 2) ? WHITE : BLACK;
        }
        while (cells_any(game->legal) && game->player != learner) position_play_randomly(rules, game, 1, chance);
        Step step = step_of(rules, game, learner);
        if (forfeits) step.winner = -learner;
        write_step(i, learner, step, arrays);
    }
    write_boards(batch, arrays);
}

void batch_pick(const Batch *batch, const double *fractions, int64_t *actions) {
    for (size_t i = 0; i < batch->count; i++) {
        const Position *game = &batch->games[i];
        double fraction = fractions[i] >= 0 && fractions[i] < 1 ? fractions[i] : 0;
        actions[i] = cells_any(game->legal) ? batch->rules[i]->kernel->pick(game, fraction) : -1;
    }
}
