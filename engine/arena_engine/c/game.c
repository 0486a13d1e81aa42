#include "game.h"

#include "kernels/kernel.h"

int rules_winner(const Rules *rules, int black_discs, int white_discs) {
    int64_t total = black_discs + white_discs;
    int64_t start = rules->k_from_millionths * total, end = rules->k_millionths * total;
    int64_t low = start < end ? start : end, high = start < end ? end : start;
    int64_t black = (int64_t)black_discs * K_SCALE, white = (int64_t)white_discs * K_SCALE;
    return low < black && black < high ? BLACK : low < white && white < high ? WHITE : DRAW;
}

Position position_start(const Rules *rules) {
    int corner = (rules->rows / 2 - 1) * rules->cols + rules->cols / 2 - 1;
    Position position = {
        .mover = cells_and(cells_or(cells_one(corner), cells_one(corner + rules->cols + 1)), rules->free),
        .other = cells_and(cells_or(cells_one(corner + 1), cells_one(corner + rules->cols)), rules->free),
        .player = BLACK,
    };
    rules->kernel->offer_turn(rules, &position);
    return position;
}

bool position_allows(const Position *position, int action) {
    return action >= 0 && action < MAX_CELLS && cells_has(&position->legal, action);
}

void position_play(const Rules *rules, Position *position, int action) { rules->kernel->play(rules, position, action); }

void position_play_randomly(const Rules *rules, Position *position, int placements, Chance *chance) {
    rules->kernel->play_randomly(rules, position, placements, chance);
}

void position_lose_turn(const Rules *rules, Position *position) {
    *position = (Position){.mover = position->other,
                           .other = position->mover,
                           .player = -position->player,
                           .placements = position->placements};
    rules->kernel->offer_turn(rules, position);
}

int position_discs(const Position *position, int color) {
    return cells_count(position->player == color ? position->mover : position->other);
}

int position_winner(const Rules *rules, const Position *position) {
    int mover = cells_count(cells_without(position->mover, rules->unjudged));
    int other = cells_count(cells_without(position->other, rules->unjudged));
    return position->player * rules_winner(rules, mover, other);
}

uint64_t position_perft(const Rules *rules, const Position *position, int depth) {
    if (depth <= 1) return depth == 1 ? (uint64_t)cells_count(position->legal) : 1;
    uint64_t leaves = 0;
    Cells untried = position->legal;
    for (int action; (action = cells_pop(&untried)) >= 0;) {
        Position next = *position;
        position_play(rules, &next, action);
        leaves += position_perft(rules, &next, depth - 1);
    }
    return leaves;
}
