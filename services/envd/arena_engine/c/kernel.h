/* A kernel makes moves on sets of one width. rules_derive takes the fastest that suits the board.
 *
 *   kernel_portable.c             any board and rule: slow and obvious, the judge of the others
 *   kernel_64.c, kernel_128.c     boards that fit one integer, by way of kernel_integer.h
 *   kernel_turns.h                turns, passes and playouts, which each of them compiles for its own width
 */
#ifndef ARENA_KERNEL_H
#define ARENA_KERNEL_H

#include "game.h"

struct Kernel {
    const char *name;
    bool (*suits)(const Rules *rules);
    /* Sets `legal`. A mover with no move passes. */
    void (*offer_turn)(const Rules *rules, Position *position);
    void (*play)(const Rules *rules, Position *position, int action);
    void (*play_randomly)(const Rules *rules, Position *position, int placements, Chance *chance);
};

extern const Kernel KERNEL_64, KERNEL_128, KERNEL_PORTABLE;
/* Fastest first, and then NULL. */
extern const Kernel *const KERNELS[];

#endif
