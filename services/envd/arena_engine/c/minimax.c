/* Depth-limited minimax with alpha-beta cuts. Every value is the searcher's. */
#include <limits.h>
#include <stdlib.h>

#include "search.h"

enum { NODES_BETWEEN_CHECKS = 1 << 19, WIN = 2 * K_SCALE };

typedef struct {
    Search *search;
    const Rules *rules;
    int searcher;
    int wanted_share; /* in millionths */
    uint64_t nodes;
    bool interrupted;
} Minimax;

/* The middle of the winning band; all the discs, or none, where the band has no far edge. */
static int wanted_share(const Rules *rules) {
    if (rules->k_millionths > K_SCALE) return K_SCALE;
    if (rules->k_millionths < 0) return 0;
    return (int)(rules->k_millionths + K_SCALE / 2) / 2;
}

/* A result outweighs any share. */
static int evaluate(const Minimax *minimax, const Position *position) {
    int own = position_discs(position, minimax->searcher), others = position_discs(position, -minimax->searcher);
    int result = cells_any(position->legal) ? DRAW : position_winner(minimax->rules, position) * minimax->searcher;
    return WIN * result - abs(own * K_SCALE / (own + others) - minimax->wanted_share);
}

/* The value of `action`, which uses one of `depth` placements. It is exact only between the two bounds. */
static int value_of(Minimax *minimax, Position position, int action, int depth, int floor, int ceiling) {
    position_play(minimax->rules, &position, action);
    if (++minimax->nodes % NODES_BETWEEN_CHECKS == 0) minimax->interrupted = minimax->search->interrupted();
    if (depth <= 1 || !cells_any(position.legal)) return evaluate(minimax, &position);

    bool maximises = position.player == minimax->searcher;
    Cells untried = position.legal;
    while (floor < ceiling && cells_any(untried) && !minimax->interrupted) {
        int value = value_of(minimax, position, cells_pop(&untried), depth - 1, floor, ceiling);
        if (maximises && value > floor) floor = value;
        if (!maximises && value < ceiling) ceiling = value;
    }
    return maximises ? floor : ceiling;
}

int search_minimax(Search *search, const Rules *rules, const Position *position, int depth) {
    Minimax minimax = {search, rules, position->player, wanted_share(rules), 0, false};
    int best = 0, best_value = INT_MIN;
    /* The first of the best moves in a random order is any of them with equal chance. */
    for (Cells untried = position->legal; cells_any(untried);) {
        int action = chance_take(&search->chance, &untried);
        int value = value_of(&minimax, *position, action, depth, best_value, INT_MAX);
        if (minimax.interrupted) return SEARCH_INTERRUPTED;
        if (value > best_value) {
            best = action;
            best_value = value;
        }
    }
    return best;
}
