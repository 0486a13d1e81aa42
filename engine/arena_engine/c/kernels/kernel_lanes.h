/* The captures of kernel_integer.h, along all four axes at once. A kernel includes this once it has defined the
 * type Lanes, which is a set of cells for each axis, and the lanes_ functions used below. */

/* The other side's discs that a line along each axis may run through, and those that have another one step below. */
typedef struct {
    Lanes discs, pairs;
} Prey;

/* The runs of prey that lead up from some cells, and those that lead down. */
typedef struct {
    Lanes up, down;
} Runs;

static inline Prey prey_among(const Rules *rules, Bits other) {
    Lanes crossable = lanes_with(lanes_all(bits_from_cells(&rules->inner_cols)), vertical_lane());
    Lanes discs = lanes_and(lanes_all(other), crossable);
    return (Prey){discs, lanes_and(discs, lanes_up(discs, axis_steps(rules)))};
}

static inline Runs runs_from(const Rules *rules, Lanes cells, Prey prey) {
    Words step = axis_steps(rules), leap = step + step;
    Lanes up = lanes_and(prey.discs, lanes_up(cells, step)), down = lanes_and(prey.discs, lanes_down(cells, step));
    up = lanes_or(up, lanes_and(prey.discs, lanes_up(up, step)));
    down = lanes_or(down, lanes_and(prey.discs, lanes_down(down, step)));
    Lanes down_pairs = lanes_down(prey.pairs, step);
    for (int length = 2; length < rules->longest_capture; length += 2) {
        up = lanes_or(up, lanes_and(prey.pairs, lanes_up(up, leap)));
        down = lanes_or(down, lanes_and(down_pairs, lanes_down(down, leap)));
    }
    return (Runs){up, down};
}

static inline Bits legal_moves(const Rules *rules, Bits mover, Bits other) {
    Runs runs = runs_from(rules, lanes_all(mover), prey_among(rules, other));
    Lanes ends = lanes_or(lanes_up(runs.up, axis_steps(rules)), lanes_down(runs.down, axis_steps(rules)));
    return lanes_merge(ends) & bits_from_cells(&rules->free) & ~(mover | other);
}

/* A run is captured if the cell beyond it is the mover's. */
static inline Bits flips(const Rules *rules, Bits mover, Bits other, int action) {
    Runs runs = runs_from(rules, lanes_one(action), prey_among(rules, other));
    Words step = axis_steps(rules);
    Lanes anchors = lanes_all(mover);
    return lanes_merge(lanes_or(lanes_if(runs.up, lanes_and(runs.up, lanes_down(anchors, step))),
                                lanes_if(runs.down, lanes_and(runs.down, lanes_up(anchors, step)))));
}
