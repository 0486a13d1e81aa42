#include "kernel.h"

typedef Cells Bits;

static inline Bits bits_from_cells(const Cells *set) { return *set; }
static inline Cells bits_to_cells(Bits set) { return set; }
#define bits_one cells_one
#define bits_or cells_or
#define bits_without cells_without
#define bits_any cells_any
#define bits_count cells_count
static inline Bits bits_nth(Bits set, int n) { return cells_one(cells_nth(set, n)); }

/* The next cell of each line, which is beyond any obstacles where lines skip them. */
static inline Cells advance(const Rules *rules, Cells set, int direction) {
    Cells next = rules_step(rules, set, direction);
    if (rules->capture_through_obstacles) {
        for (Cells blocked; cells_any(blocked = cells_and(next, rules->obstacles));) {
            next = cells_or(cells_without(next, blocked), rules_step(rules, blocked, direction));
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

static Cells flips(const Rules *rules, Cells mover, Cells other, Cells placed) {
    Cells captured = {{0}};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        Cells line = {{0}}, cell = advance(rules, placed, direction);
        while (cells_any(cells_and(cell, other))) {
            line = cells_or(line, cell);
            cell = advance(rules, cell, direction);
        }
        if (cells_any(cells_and(cell, mover))) captured = cells_or(captured, line);
    }
    return captured;
}

#include "kernel_turns.h"

const Kernel KERNEL_PORTABLE = {"portable", false, MAX_CELLS, offer_turn, play, play_randomly, pick};
