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

static inline void write_row(const Batch *batch, size_t i, int viewer, Step step, const BatchArrays *arrays) {
    const Rules *rules = batch->rules[i];
    size_t cells = (size_t)(rules->rows * rules->cols);
    planes_write(rules, &batch->games[i], viewer, arrays->observations + i * PLANES * cells);
    if (cells_any(batch->games[i].legal)) {
        planes_write_bytes(rules, &batch->games[i].legal, arrays->masks + i * cells);
    } else { /* the next action is ignored, and a policy still has to choose one */
        memset(arrays->masks + i * cells, 1, cells);
    }
    arrays->players[i] = (int8_t)viewer;
    arrays->rewards[i] = (float)(step.winner * step.mover);
    arrays->dones[i] = step.done;
    arrays->movers[i] = (int8_t)step.mover;
    arrays->winners[i] = (int8_t)step.winner;
    arrays->final_counts[2 * i] = (int16_t)step.black_discs;
    arrays->final_counts[2 * i + 1] = (int16_t)step.white_discs;
}

void batch_step(Batch *batch, const int64_t *actions, const BatchArrays *arrays) {
    for (size_t i = 0; i < batch->count; i++) {
        Position *game = &batch->games[i];
        int mover = actions && allows(game, actions[i]) ? game->player : 0;
        if (mover) position_play(batch->rules[i], game, (int)actions[i]);
        Step step = step_of(batch->rules[i], game, mover);
        if (step.done) *game = position_start(batch->rules[i]);
        write_row(batch, i, game->player, step, arrays);
    }
}

void batch_step_against_random(Batch *batch, const int64_t *actions, int color, Chance *chance, const BatchArrays *arrays) {
    for (size_t i = 0; i < batch->count; i++) {
        const Rules *rules = batch->rules[i];
        Position *game = &batch->games[i];
        bool starts = !actions || !cells_any(game->legal), forfeits = !starts && !allows(game, actions[i]);
        int learner = game->player;
        if (starts) {
            *game = position_start(rules);
            learner = color ? color : chance_below(chance, 2) ? WHITE : BLACK;
        } else if (forfeits) {
            game->legal = (Cells){{0}};
        } else {
            position_play(rules, game, (int)actions[i]);
        }
        while (cells_any(game->legal) && game->player != learner) position_play_randomly(rules, game, 1, chance);
        Step step = step_of(rules, game, learner);
        if (forfeits) step.winner = -learner;
        write_row(batch, i, learner, step, arrays);
    }
}

void batch_pick(const Batch *batch, const double *fractions, int64_t *actions) {
    for (size_t i = 0; i < batch->count; i++) {
        const Position *game = &batch->games[i];
        double fraction = fractions[i] >= 0 && fractions[i] < 1 ? fractions[i] : 0;
        actions[i] = cells_any(game->legal) ? batch->rules[i]->kernel->pick(game, fraction) : -1;
    }
}
