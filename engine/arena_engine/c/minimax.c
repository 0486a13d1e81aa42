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
    int length;       /* the most placements that this game can have */
    Cells corners;
    uint64_t nodes;
    bool interrupted;
} Minimax;

/* The middle of the winning band; all the discs, or none, where the band has no far edge. */
static int wanted_share(const Rules *rules) {
    if (rules->k_millionths > K_SCALE) return K_SCALE;
    if (rules->k_millionths < 0) return 0;
    return (int)(rules->k_millionths + rules->k_from_millionths) / 2;
}

/* The cells that no capture line can cross, so that a disc there is never flipped. */
static Cells corners(const Rules *rules) {
    Cells open = rules->capture_through_obstacles ? cells_or(rules->free, rules->obstacles) : rules->free;
    Cells found = rules->free;
    for (int ahead = 0, back = DIRECTIONS - 1; ahead < back; ahead++, back--) {
        found = cells_without(found, cells_and(rules_step(rules, open, ahead), rules_step(rules, open, back)));
    }
    return found;
}

static int game_length(const Rules *rules, const Position *position) {
    int empty = cells_count(cells_without(rules->free, cells_or(position->mover, position->other)));
    int length = position->placements + empty;
    return rules->turn_limit && rules->turn_limit < length ? rules->turn_limit : length;
}

/* Other discs may yet be flipped, so a corner counts once more for each placement that is left. */
static int weight(const Minimax *minimax, Cells discs, int left) {
    Cells judged = cells_without(discs, minimax->rules->unjudged);
    return cells_count(judged) + left * cells_count(cells_and(judged, minimax->corners));
}

/* The result, which outweighs any share, less the distance from the wanted share. */
static int evaluate(const Minimax *minimax, const Position *position) {
    bool over = !cells_any(position->legal), moves = position->player == minimax->searcher;
    int left = over ? 0 : minimax->length - position->placements;
    int64_t mover = weight(minimax, position->mover, left), other = weight(minimax, position->other, left);
    int share = mover + other ? (int)((moves ? mover : other) * K_SCALE / (mover + other)) : K_SCALE / 2;
    int result = over ? position_winner(minimax->rules, position) * minimax->searcher : DRAW;
    return WIN * result - abs(share - minimax->wanted_share);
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
    Minimax minimax = {.search = search,
                       .rules = rules,
                       .searcher = position->player,
                       .wanted_share = wanted_share(rules),
                       .length = game_length(rules, position),
                       .corners = corners(rules)};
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
