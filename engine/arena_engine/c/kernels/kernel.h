/* A kernel makes moves on sets of one width. rules_derive takes the fastest that suits the board and the processor.
 *
 *   kernel_portable.c                       any board and rule: slow and obvious, the judge of the others
 *   kernel_64.c, kernel_128.c               boards that fit one integer, by way of kernel_integer.h
 *   kernel_64_avx2.c, kernel_128_avx2.c     the same boards, along four axes at once
 *   kernel_turns.h                          turns, passes and playouts, which each of them compiles for itself
 */
#ifndef ARENA_KERNEL_H
#define ARENA_KERNEL_H

#include "avx2.h"
#include "../game.h"

struct Kernel {
    const char *name;
    bool needs_avx2;
    int width; /* the most cells */
    /* Sets `legal`. A mover with no move passes. */
    void (*offer_turn)(const Rules *rules, Position *position);
    void (*play)(const Rules *rules, Position *position, int action);
    void (*play_randomly)(const Rules *rules, Position *position, int placements, Chance *chance);
    /* The legal move that is `fraction`, from 0 up to 1, of the way through them; there must be one. */
    int (*pick)(const Position *position, double fraction);
};

extern const Kernel KERNEL_64_AVX2, KERNEL_128_AVX2, KERNEL_64, KERNEL_128, KERNEL_PORTABLE;
/* Fastest first, and then NULL. */
extern const Kernel *const KERNELS[];

static inline bool kernel_suits(const Kernel *kernel, const Rules *rules) {
    /* Only the portable kernel, which is the widest, captures through obstacles. */
    if (rules->capture_through_obstacles && cells_any(rules->obstacles) && kernel->width < MAX_CELLS) return false;
    return rules->rows * rules->cols <= kernel->width && (!kernel->needs_avx2 || avx2_is_present());
}

#endif
