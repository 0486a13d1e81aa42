/* Monte Carlo tree search with UCB1. Each simulation adds at most one node, and rolls out from it. */
#include <math.h>
#include <stdlib.h>

#include "search.h"

enum { SIMULATIONS_BETWEEN_CHECKS = 1 << 13 };

typedef struct Node {
    struct Node *parent, *first_child, *last_child, *next_sibling;
    int action;
    int scored_for; /* a colour */
    int visits;
    int half_points; /* 2 for a win and 1 for a draw */
    Cells untried;
    Position position;
} Node;

typedef struct {
    Mcts mcts;
    Rules rules; /* as the tree sees them */
    int turn_limit;
    Chance *chance;
    Node *root, *newest;
} Tree;

/* Every child has been visited. Of equals, the one that was tried first. */
static Node *most_promising(const Node *node, double exploration) {
    Node *best = node->first_child;
    double best_bound = -1, log_visits = log(node->visits);
    for (Node *child = best; child; child = child->next_sibling) {
        double bound = child->half_points / (2.0 * child->visits) + exploration * sqrt(log_visits / child->visits);
        if (bound > best_bound) {
            best = child;
            best_bound = bound;
        }
    }
    return best;
}

static Node *expand(Tree *tree, Node *parent) {
    Node *child = ++tree->newest;
    *child = (Node){
        .parent = parent,
        .action = tree->mcts.in_index_order ? cells_pop(&parent->untried) : chance_take(tree->chance, &parent->untried),
        /* Passes and repeated turns mean that colours need not alternate down the tree. */
        .scored_for = (tree->mcts.scores_for_searcher ? tree->root : parent)->position.player,
        .position = parent->position,
    };
    position_play(&tree->rules, &child->position, child->action);
    child->untried = child->position.legal;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = child;
    return parent->last_child = child;
}

static int roll_out(const Tree *tree, Position position) {
    int placements = tree->mcts.rollout_depth, until_limit = tree->turn_limit - position.placements;
    if (tree->turn_limit && until_limit < placements) placements = until_limit;
    position_play_randomly(&tree->rules, &position, placements, tree->chance);
    return position_winner(&tree->rules, &position);
}

static void simulate(Tree *tree) {
    Node *node = tree->root;
    while (node->first_child && !cells_any(node->untried)) node = most_promising(node, tree->mcts.exploration);
    if (cells_any(node->untried)) node = expand(tree, node);
    for (int winner = roll_out(tree, node->position); node; node = node->parent) {
        node->visits++;
        node->half_points += 1 + winner * node->scored_for;
    }
}

static int most_visited(const Tree *tree) {
    const Node *best = tree->root->first_child;
    for (const Node *child = best; child; child = child->next_sibling) {
        bool wins_tie = !tree->mcts.in_index_order && child->half_points > best->half_points;
        if (child->visits > best->visits || (child->visits == best->visits && wins_tie)) best = child;
    }
    return best->action;
}

int search_mcts(Search *search, const Rules *rules, const Position *position, Mcts mcts) {
    Node *nodes = malloc(((size_t)mcts.simulations + 1) * sizeof *nodes);
    if (!nodes) return SEARCH_OUT_OF_MEMORY;
    nodes[0] = (Node){.untried = position->legal, .position = *position};
    Tree tree = {mcts, *rules, rules->turn_limit, &search->chance, nodes, nodes};
    if (mcts.tree_ignores_turn_limit) tree.rules.turn_limit = 0;

    bool interrupted = false;
    while (tree.root->visits < mcts.simulations && !interrupted) {
        simulate(&tree);
        interrupted = tree.root->visits % SIMULATIONS_BETWEEN_CHECKS == 0 && search->interrupted();
    }
    int action = interrupted ? SEARCH_INTERRUPTED : most_visited(&tree);
    free(nodes);
    return action;
}
