/* A playout is one chain of dependent steps, so this is arranged for a short chain, and not for few instructions. A set
 * stays in a vector, with a lane for each axis. Between moves the lanes are all the same. */
#include "kernel.h"

#ifdef HAS_AVX2_KERNELS
#include <immintrin.h>

BEGIN_AVX2
#include "lanes.h"

typedef Words Bits;

static inline Bits bits_from_cells(const Cells *set) { return words_all(set->word[0]); }
static inline Cells bits_to_cells(Bits set) { return words_as_cells(set & (Words){UINT64_MAX}); }
static inline Bits bits_one(int cell) { return words_all(UINT64_C(1) << cell); }
static inline Bits bits_or(Bits a, Bits b) { return a | b; }
static inline Bits bits_without(Bits a, Bits b) { return a & ~b; }
static inline bool bits_any(Bits set) { return set[0] != 0; }
static inline int bits_count(Bits set) { return word_count(set[0]); }
static inline Bits bits_nth(Bits set, int n) { return words_all(_pdep_u64(UINT64_C(1) << n, set[0])); }

typedef Words Shift(Words words, Words by);

/* The runs of the other side's discs that lead from the mover's. No run wraps round the board, because only a vertical
 * one may cross the first or last column. */
static inline Words runs_from(const Rules *rules, Bits mover, Bits other, Shift shift) {
    Words step = axis_steps(rules), one = other & (bits_from_cells(&rules->inner_cols) | vertical_lane());
    Words two = one & shift(one, step); /* the far ends of two in a row */
    Words runs = (one & shift(mover, step)) | (two & shift(mover, 2 * step));
    runs |= two & shift(runs, 2 * step);
    runs |= two & shift(runs, 2 * step);
    for (int length = 6; __builtin_expect(length < rules->longest_capture, 0); length += 2) {
        runs |= two & shift(runs, 2 * step);
    }
    return runs;
}

static inline Bits legal_moves(const Rules *rules, Bits mover, Bits other) {
    Words ends = words_up(runs_from(rules, mover, other, words_up), axis_steps(rules)) |
                 words_down(runs_from(rules, mover, other, words_down), axis_steps(rules));
    return words_merge(ends) & bits_from_cells(&rules->free) & ~(mover | other);
}

/* The one of `runs` that ends at the new disc. */
static inline Words back_from(const Rules *rules, Bits placed, Words runs, Shift shift) {
    Words step = axis_steps(rules), two = runs & shift(runs, step), three = two & shift(two, step);
    Words taken = (runs & shift(placed, step)) | (two & shift(placed, 2 * step)) | (three & shift(placed, 3 * step));
    taken |= three & shift(taken, 3 * step);
    for (int length = 6; __builtin_expect(length < rules->longest_capture, 0); length += 3) {
        taken |= three & shift(taken, 3 * step);
    }
    return taken;
}

/* The runs don't depend on the move, so the processor finds them while the move is being drawn. */
static inline Bits flips(const Rules *rules, Bits mover, Bits other, Bits placed) {
    return words_merge(back_from(rules, placed, runs_from(rules, mover, other, words_up), words_down) |
                       back_from(rules, placed, runs_from(rules, mover, other, words_down), words_up));
}

#include "kernel_turns.h"
END_AVX2

const Kernel KERNEL_64_AVX2 = {"64-avx2", true, 64, offer_turn, play, play_randomly, pick};

#endif
