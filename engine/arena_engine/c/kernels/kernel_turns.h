/* Turns, passes and playouts. A kernel includes this once it has defined the type Bits, the bits_ functions
 * used below, legal_moves and flips. bits_nth gives a set of one member. */

/* A Position at the kernel's width, small enough to stay in registers. */
typedef struct {
    Bits mover, other, legal;
    int player, placements;
    bool repeating;
} State;

static inline State load(const Position *position) {
    return (State){bits_from_cells(&position->mover), bits_from_cells(&position->other),
                   bits_from_cells(&position->legal), position->player,
                   position->placements,              position->repeating};
}

static inline void store(const State *state, Position *position) {
    *position = (Position){bits_to_cells(state->mover), bits_to_cells(state->other), bits_to_cells(state->legal),
                           state->player,               state->placements,           state->repeating};
}

static inline void swap_sides(State *state) {
    Bits mover = state->mover;
    state->mover = state->other;
    state->other = mover;
    state->player = -state->player;
    state->repeating = false;
}

static inline void find_moves(const Rules *rules, State *state) {
    if (rules->turn_limit && state->placements >= rules->turn_limit) {
        state->legal = bits_from_cells(&(Cells){{0}});
        return;
    }
    state->legal = legal_moves(rules, state->mover, state->other);
    if (bits_any(state->legal)) return;
    swap_sides(state);
    state->legal = legal_moves(rules, state->mover, state->other);
}

static inline void place(const Rules *rules, State *state, Bits disc) {
    Bits captured = flips(rules, state->mover, state->other, disc);
    state->mover = bits_or(bits_or(state->mover, disc), captured);
    state->other = bits_without(state->other, captured);
    state->placements++;
    if (rules->fewer_consecutive && !state->repeating && bits_count(state->mover) < bits_count(state->other)) {
        state->repeating = true;
    } else {
        swap_sides(state);
    }
    find_moves(rules, state);
}

static void offer_turn(const Rules *rules, Position *position) {
    State state = load(position);
    find_moves(rules, &state);
    store(&state, position);
}

static void play(const Rules *rules, Position *position, int action) {
    State state = load(position);
    place(rules, &state, bits_one(action));
    store(&state, position);
}

static void play_randomly(const Rules *rules, Position *position, int placements, Chance *chance) {
    State state = load(position);
    Chance stream = *chance; /* a copy, or the compiler would read the rules again after each draw */
    for (; placements > 0 && bits_any(state.legal); placements--) {
        place(rules, &state, bits_nth(state.legal, chance_below(&stream, bits_count(state.legal))));
    }
    *chance = stream;
    store(&state, position);
}

static int pick(const Position *position, double fraction) {
    Bits legal = bits_from_cells(&position->legal);
    Cells chosen = bits_to_cells(bits_nth(legal, (int)(fraction * bits_count(legal))));
    return cells_pop(&chosen);
}
