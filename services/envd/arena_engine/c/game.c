#include "game.h"

#include <stddef.h>

#include "kernel.h"

const Kernel *const KERNELS[] = {
#ifdef HAS_AVX2_KERNELS
    &KERNEL_64_AVX2,
    &KERNEL_128_AVX2,
#endif
    &KERNEL_64,
#ifdef __SIZEOF_INT128__
    &KERNEL_128,
#endif
    &KERNEL_PORTABLE,
    NULL,
};

static void derive_rays(Rules *rules) {
    for (int axis = 0; axis < AXES; axis++) {
        Cells up = {{0}}, down = {{0}};
        for (int step = rules->step[AXES + axis], far = step; far < MAX_SIDE * step && far < MAX_CELLS; far += step) {
            up = cells_or(up, cells_one(far));
            down = cells_or(down, cells_one(MAX_CELLS - 1 - far));
        }
        rules->ray_up[axis] = up;
        rules->ray_down[axis] = down;
    }
}

void rules_derive(Rules *rules) {
    Cells board = {{0}}, first_col = {{0}}, last_col = {{0}};
    for (int cell = 0; cell < rules->rows * rules->cols; cell++) {
        board = cells_or(board, cells_one(cell));
        if (cell % rules->cols == 0) first_col = cells_or(first_col, cells_one(cell));
        if (cell % rules->cols == rules->cols - 1) last_col = cells_or(last_col, cells_one(cell));
    }
    rules->free = cells_without(board, rules->obstacles);

    int direction = 0;
    for (int down = -1; down <= 1; down++) {
        for (int right = -1; right <= 1; right++) {
            if (!down && !right) continue;
            rules->step[direction] = down * rules->cols + right;
            rules->reachable[direction] = right ? cells_without(board, right > 0 ? first_col : last_col) : board;
            direction++;
        }
    }

    rules->inner_cols = cells_without(board, cells_or(first_col, last_col));
    rules->longest_capture = (rules->rows > rules->cols ? rules->rows : rules->cols) - 2;
    derive_rays(rules);

    const Kernel *const *kernel = KERNELS;
    while (!kernel_suits(*kernel, rules)) kernel++;
    rules->kernel = *kernel;
}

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
