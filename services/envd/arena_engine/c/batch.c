#include "batch.h"

#include "planes.h"

static bool allows(const Position *game, int64_t action) {
    return action >= 0 && action < MAX_CELLS && cells_has(&game->legal, (int)action);
}

void batch_reset(Batch *batch) {
    for (size_t i = 0; i < batch->count; i++) batch->games[i] = batch->start;
}

ptrdiff_t batch_first_illegal(const Batch *batch, const int64_t *actions) {
    for (size_t i = 0; i < batch->count; i++) {
        if (!allows(&batch->games[i], actions[i])) return (ptrdiff_t)i;
    }
    return -1;
}

void batch_step(Batch *batch, const int64_t *actions, const BatchArrays *arrays) {
    const Rules *rules = &batch->rules;
    size_t cells = (size_t)(rules->rows * rules->cols);
    for (size_t i = 0; i < batch->count; i++) {
        Position *game = &batch->games[i];
        int64_t action = actions ? actions[i] : -1;
        int mover = 0, winner = DRAW, black_discs = 0, white_discs = 0;
        if (allows(game, action)) {
            mover = game->player;
            position_play(rules, game, (int)action);
        }
        bool done = !cells_any(game->legal);
        if (done) {
            black_discs = position_discs(game, BLACK);
            white_discs = position_discs(game, WHITE);
            winner = position_winner(rules, game);
            *game = batch->start;
        }
        planes_write(rules, game, game->player, arrays->observations + i * PLANES * cells);
        planes_write_bytes(rules, &game->legal, arrays->masks + i * cells);
        arrays->players[i] = (int8_t)game->player;
        arrays->rewards[i] = (float)(winner * mover);
        arrays->dones[i] = done;
        arrays->movers[i] = (int8_t)mover;
        arrays->winners[i] = (int8_t)winner;
        arrays->final_counts[2 * i] = (int16_t)black_discs;
        arrays->final_counts[2 * i + 1] = (int16_t)white_discs;
    }
}

void batch_pick(const Batch *batch, const double *fractions, int64_t *actions) {
    for (size_t i = 0; i < batch->count; i++) {
        Cells legal = batch->games[i].legal;
        double fraction = fractions[i] >= 0 && fractions[i] < 1 ? fractions[i] : 0;
        actions[i] = cells_nth(legal, (int)(fraction * cells_count(legal)));
    }
}
