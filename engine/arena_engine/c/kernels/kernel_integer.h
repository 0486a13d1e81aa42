/* Standard captures, one axis after another. A kernel includes this after bits_64.h or bits_128.h.
 *
 * An obstacle is neither side's disc, so it ends a line with no help. No line wraps round the board, because
 * only a vertical one may run through the first or last column. */

static inline Bits capturable(const Rules *rules, Bits other, int axis) {
    return axis == VERTICAL ? other : other & bits_from_cells(&rules->inner_cols);
}

/* Grows runs of the other side's discs from each of the mover's, both ways along each axis. */
static inline Bits legal_moves(const Rules *rules, Bits mover, Bits other) {
    Bits ends = 0;
    for (int axis = 0; axis < AXES; axis++) {
        /* The masks change nothing, but tell the compiler that no shift skips a whole word. */
        int step = rules->step[AXES + axis] & 63, leap = 2 * step & 63;
        Bits prey = capturable(rules, other, axis);
        Bits up = prey & mover << step, down = prey & mover >> step;
        up |= prey & up << step;
        down |= prey & down >> step;
        Bits up_pairs = prey & prey << step, down_pairs = up_pairs >> step;
        for (int length = 2; length < rules->longest_capture; length += 2) {
            up |= up_pairs & up << leap;
            down |= down_pairs & down >> leap;
        }
        ends |= up << step | down >> step;
    }
    return ends & bits_from_cells(&rules->free) & ~(mover | other);
}

/* A ray captures as far as its nearest cell that can't be captured, if that one is the mover's. */
static inline Bits flips(const Rules *rules, Bits mover, Bits other, Bits placed) {
    int action = bits_first(placed);
    Bits captured = 0;
    for (int axis = 0; axis < AXES; axis++) {
        Bits prey = capturable(rules, other, axis);

        Bits ray = bits_from_cells(&rules->ray_up[axis]) << action, stops = ray & ~prey;
        Bits anchor = stops & (0 - stops) & mover;
        captured |= ray & (anchor - (anchor != 0));

        ray = bits_from_words(rules->ray_down[axis].word + WORDS - WIDTH / 64) >> (WIDTH - 1 - action);
        anchor = bits_highest(ray & ~prey) & mover;
        captured |= ray & (0 - anchor) << 1;
    }
    return captured;
}
