/* A set stays in two vectors, with a lane for each axis. Between moves the lanes are all the same. A shift takes four
 * instructions here, so unlike kernel_64_avx2.c this is arranged for few of them. */
#include "kernel.h"

#ifdef HAS_AVX2_KERNELS
#include <immintrin.h>

BEGIN_AVX2
#include "lanes.h"

typedef struct {
    Words low, high;
} Bits;

static inline Bits bits_from_cells(const Cells *set) { return (Bits){words_all(set->word[0]), words_all(set->word[1])}; }
static inline Bits bits_and(Bits a, Bits b) { return (Bits){a.low & b.low, a.high & b.high}; }
static inline Bits bits_or(Bits a, Bits b) { return (Bits){a.low | b.low, a.high | b.high}; }
static inline Bits bits_without(Bits a, Bits b) { return (Bits){a.low & ~b.low, a.high & ~b.high}; }
static inline Bits bits_merge(Bits set) { return (Bits){words_merge(set.low), words_merge(set.high)}; }
static inline bool bits_any(Bits set) { return set.low[0] | set.high[0]; }
static inline int bits_count(Bits set) { return word_count(set.low[0]) + word_count(set.high[0]); }

static inline Cells bits_to_cells(Bits set) {
    return words_as_cells((set.low & (Words){UINT64_MAX}) | (set.high & (Words){0, UINT64_MAX}));
}

/* 0 where `place` is outside the word. */
static inline uint64_t bit_at(int place) { return (uint64_t)((unsigned)place < 64) << (place & 63); }

static inline Bits bits_one(int cell) { return (Bits){words_all(bit_at(cell)), words_all(bit_at(cell - 64))}; }

static inline Bits bits_nth(Bits set, int n) {
    uint64_t low = set.low[0], high = set.high[0];
    return (Bits){words_all(_pdep_u64(bit_at(n), low)), words_all(_pdep_u64(bit_at(n - word_count(low)), high))};
}

static inline Bits bits_up(Bits set, Words by) {
    return (Bits){words_up(set.low, by), words_up(set.high, by) | words_down(set.low, 64 - by)};
}

static inline Bits bits_down(Bits set, Words by) {
    return (Bits){words_down(set.low, by) | words_up(set.high, 64 - by), words_down(set.high, by)};
}

/* The runs of the other side's discs that lead up from some cells, and those that lead down. */
typedef struct {
    Bits up, down;
} Runs;

static inline Runs runs_from(const Rules *rules, Bits cells, Bits other) {
    Words step = axis_steps(rules), leap = 2 * step;
    Bits crossable = bits_or(bits_from_cells(&rules->inner_cols), (Bits){vertical_lane(), vertical_lane()});
    Bits prey = bits_and(other, crossable);
    Bits up_pairs = bits_and(prey, bits_up(prey, step)), down_pairs = bits_down(up_pairs, step);
    Bits up = bits_or(bits_and(prey, bits_up(cells, step)), bits_and(up_pairs, bits_up(cells, leap)));
    Bits down = bits_or(bits_and(prey, bits_down(cells, step)), bits_and(down_pairs, bits_down(cells, leap)));
    for (int length = 2; length < rules->longest_capture; length += 2) {
        up = bits_or(up, bits_and(up_pairs, bits_up(up, leap)));
        down = bits_or(down, bits_and(down_pairs, bits_down(down, leap)));
    }
    return (Runs){up, down};
}

static inline Bits legal_moves(const Rules *rules, Bits mover, Bits other) {
    Runs runs = runs_from(rules, mover, other);
    Bits ends = bits_or(bits_up(runs.up, axis_steps(rules)), bits_down(runs.down, axis_steps(rules)));
    return bits_and(bits_merge(ends), bits_without(bits_from_cells(&rules->free), bits_or(mover, other)));
}

/* Empties each lane in which `run` has no cell of `set`. */
static inline Bits if_it_meets(Bits run, Bits set) {
    Words misses = (Words)(((run.low & set.low) | (run.high & set.high)) == 0);
    return bits_without(run, (Bits){misses, misses});
}

/* A run is captured if the cell beyond it is the mover's. */
static inline Bits flips(const Rules *rules, Bits mover, Bits other, Bits placed) {
    Runs runs = runs_from(rules, placed, other);
    Words step = axis_steps(rules);
    return bits_merge(bits_or(if_it_meets(runs.up, bits_down(mover, step)), if_it_meets(runs.down, bits_up(mover, step))));
}

#include "kernel_turns.h"
END_AVX2

const Kernel KERNEL_128_AVX2 = {"128-avx2", true, 128, offer_turn, play, play_randomly, pick};

#endif
