/* A seeded random stream: SplitMix64 (Steele, Lea and Flood, 2014). Any number is a good seed. */
#ifndef ARENA_CHANCE_H
#define ARENA_CHANCE_H

#include "cells.h"

typedef struct {
    uint64_t state;
} Chance;

/* From 0 to `bound` - 1. A bound of at most MAX_CELLS is uniform to one part in 16 million. */
static inline int chance_below(Chance *chance, int bound) {
    uint64_t mixed = chance->state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (int)((mixed >> 32) * (uint64_t)bound >> 32);
}

/* Removes a random member and returns it. The set is not empty. */
static inline int chance_take(Chance *chance, Cells *set) {
    int cell = cells_nth(*set, chance_below(chance, cells_count(*set)));
    *set = cells_without(*set, cells_one(cell));
    return cell;
}

#endif
