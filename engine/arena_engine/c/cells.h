/* A set of cells: bit `row * cols + col` of a 256-bit number. */
#ifndef ARENA_CELLS_H
#define ARENA_CELLS_H

#include <stdbool.h>
#include <stdint.h>

enum { MIN_SIDE = 4, MAX_SIDE = 16, MAX_CELLS = MAX_SIDE * MAX_SIDE, WORDS = MAX_CELLS / 64 };

typedef struct {
    uint64_t word[WORDS];
} Cells;

#ifdef __GNUC__
static inline int word_count(uint64_t word) { return __builtin_popcountll(word); }
/* The place of the lowest set bit; there must be one. */
static inline int word_first(uint64_t word) { return __builtin_ctzll(word); }
/* The highest set bit alone, or 0. */
static inline uint64_t word_highest(uint64_t word) { return word & UINT64_C(1) << (63 ^ __builtin_clzll(word | 1)); }
#else
/* The same in plain C, for Microsoft's compiler. */
static inline int word_count(uint64_t word) {
    word -= word >> 1 & UINT64_MAX / 3;
    word = (word & UINT64_MAX / 5) + (word >> 2 & UINT64_MAX / 5);
    return (int)(((word + (word >> 4)) & UINT64_MAX / 17) * (UINT64_MAX / 255) >> 56);
}
static inline int word_first(uint64_t word) { return word_count(~word & (word - 1)); }
static inline uint64_t word_highest(uint64_t word) {
    for (int by = 1; by < 64; by *= 2) word |= word >> by;
    return word ^ word >> 1;
}
#endif

/* The place of the set bit that has `n` others below it. */
static inline int word_nth(uint64_t word, int n) {
    for (; n > 0; n--) word &= word - 1;
    return word_first(word);
}

static inline Cells cells_one(int cell) {
    Cells set = {{0}};
    set.word[cell / 64] = UINT64_C(1) << cell % 64;
    return set;
}

static inline bool cells_has(const Cells *set, int cell) { return set->word[cell / 64] >> cell % 64 & 1; }

static inline bool cells_any(Cells set) { return set.word[0] | set.word[1] | set.word[2] | set.word[3]; }

static inline Cells cells_or(Cells a, Cells b) {
    for (int i = 0; i < WORDS; i++) a.word[i] |= b.word[i];
    return a;
}

static inline Cells cells_and(Cells a, Cells b) {
    for (int i = 0; i < WORDS; i++) a.word[i] &= b.word[i];
    return a;
}

static inline Cells cells_without(Cells a, Cells b) {
    for (int i = 0; i < WORDS; i++) a.word[i] &= ~b.word[i];
    return a;
}

/* Adds `by` to every member; it is not 0, and under 64 in size. */
static inline Cells cells_shift(Cells set, int by) {
    Cells moved;
    for (int i = 0; i < WORDS; i++) {
        if (by > 0) {
            moved.word[i] = set.word[i] << by | (i > 0 ? set.word[i - 1] >> (64 - by) : 0);
        } else {
            moved.word[i] = set.word[i] >> -by | (i < WORDS - 1 ? set.word[i + 1] << (64 + by) : 0);
        }
    }
    return moved;
}

static inline int cells_count(Cells set) {
    int count = 0;
    for (int i = 0; i < WORDS; i++) count += word_count(set.word[i]);
    return count;
}

/* The member that has `n` others below it; there must be one. */
static inline int cells_nth(Cells set, int n) {
    int i = 0;
    while (n >= word_count(set.word[i])) n -= word_count(set.word[i++]);
    return 64 * i + word_nth(set.word[i], n);
}

/* Removes the lowest member and returns it, or -1 from an empty set. */
static inline int cells_pop(Cells *set) {
    for (int i = 0; i < WORDS; i++) {
        if (set->word[i]) {
            int cell = 64 * i + word_first(set->word[i]);
            set->word[i] &= set->word[i] - 1;
            return cell;
        }
    }
    return -1;
}

#endif
