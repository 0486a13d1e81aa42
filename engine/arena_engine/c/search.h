/* Opponents that know K and every rule. docs/researcher/opponents.md describes each one. */
#ifndef ARENA_SEARCH_H
#define ARENA_SEARCH_H

#include "game.h"

enum { SEARCH_INTERRUPTED = -1, SEARCH_OUT_OF_MEMORY = -2 };

/* What one search runs on. */
typedef struct {
    Chance chance;
    bool (*interrupted)(void); /* asked now and then, so that a long search can be stopped */
} Search;

typedef struct {
    int simulations; /* at least 1 */
    double exploration;
    int rollout_depth; /* MAX_CELLS plays every rollout to the end */
    /* All false in the textbook's, and all true in the paper's. */
    bool scores_for_searcher, tree_ignores_turn_limit, in_index_order;
} Mcts;

/* The game must not be over. Each returns a legal action, or one of the two failures. */
int search_mcts(Search *search, const Rules *rules, const Position *position, Mcts mcts);
int search_minimax(Search *search, const Rules *rules, const Position *position, int depth);

#endif
