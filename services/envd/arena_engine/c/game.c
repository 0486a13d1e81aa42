#include "game.h"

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
}

int rules_winner(const Rules *rules, int black_discs, int white_discs) {
    if (black_discs == white_discs) return DRAW;
    int leader = black_discs > white_discs ? BLACK : WHITE;
    int64_t more = leader == BLACK ? black_discs : white_discs;
    int64_t fewer = black_discs + white_discs - more;
    int64_t threshold = rules->k_millionths * (more + fewer);
    if (rules->k_millionths > K_SCALE / 2 && more * K_SCALE < threshold) return leader;
    if (rules->k_millionths < K_SCALE / 2 && fewer * K_SCALE > threshold) return -leader;
    return DRAW;
}

static inline Cells step_once(const Rules *rules, Cells set, int direction) {
    return cells_and(cells_shift(set, rules->step[direction]), rules->reachable[direction]);
}

/* The next cell of each line, which is beyond any obstacles where lines skip them. */
static inline Cells advance(const Rules *rules, Cells set, int direction) {
    Cells next = step_once(rules, set, direction);
    if (rules->capture_through_obstacles) {
        for (Cells blocked; cells_any(blocked = cells_and(next, rules->obstacles));) {
            next = cells_or(cells_without(next, blocked), step_once(rules, blocked, direction));
        }
    }
    return next;
}

static Cells legal_moves(const Rules *rules, Cells mover, Cells other) {
    Cells ends = {{0}};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        Cells front = cells_and(advance(rules, mover, direction), other);
        while (cells_any(front)) {
            front = advance(rules, front, direction);
            ends = cells_or(ends, front);
            front = cells_and(front, other);
        }
    }
    return cells_and(ends, cells_without(rules->free, cells_or(mover, other)));
}

static Cells flips(const Rules *rules, const Position *position, Cells placed) {
    Cells captured = {{0}};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        Cells line = {{0}}, cell = advance(rules, placed, direction);
        while (cells_any(cells_and(cell, position->other))) {
            line = cells_or(line, cell);
            cell = advance(rules, cell, direction);
        }
        if (cells_any(cells_and(cell, position->mover))) captured = cells_or(captured, line);
    }
    return captured;
}

static void swap_sides(Position *position) {
    Cells mover = position->mover;
    position->mover = position->other;
    position->other = mover;
    position->player = -position->player;
    position->repeating = false;
}

/* Offers the turn to the mover, who passes if it has no move. */
static void offer_turn(const Rules *rules, Position *position) {
    if (rules->turn_limit && position->placements >= rules->turn_limit) {
        position->legal = (Cells){{0}};
        return;
    }
    position->legal = legal_moves(rules, position->mover, position->other);
    if (cells_any(position->legal)) return;
    swap_sides(position);
    position->legal = legal_moves(rules, position->mover, position->other);
}

Position position_start(const Rules *rules) {
    int corner = (rules->rows / 2 - 1) * rules->cols + rules->cols / 2 - 1;
    Position position = {
        .mover = cells_and(cells_or(cells_one(corner), cells_one(corner + rules->cols + 1)), rules->free),
        .other = cells_and(cells_or(cells_one(corner + 1), cells_one(corner + rules->cols)), rules->free),
        .player = BLACK,
    };
    offer_turn(rules, &position);
    return position;
}

bool position_allows(const Position *position, int action) {
    return action >= 0 && action < MAX_CELLS && cells_has(&position->legal, action);
}

void position_play(const Rules *rules, Position *position, int action) {
    Cells placed = cells_one(action), captured = flips(rules, position, placed);
    position->mover = cells_or(position->mover, cells_or(placed, captured));
    position->other = cells_without(position->other, captured);
    position->placements++;
    if (rules->fewer_consecutive && !position->repeating &&
        cells_count(position->mover) < cells_count(position->other)) {
        position->repeating = true;
    } else {
        swap_sides(position);
    }
    offer_turn(rules, position);
}

void position_lose_turn(const Rules *rules, Position *position) {
    swap_sides(position);
    offer_turn(rules, position);
}

int position_discs(const Position *position, int color) {
    return cells_count(position->player == color ? position->mover : position->other);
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
