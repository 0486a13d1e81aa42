/* What follows from a board: its steps, its rays and its kernel. */
#include "game.h"

#include <stddef.h>

#include "kernels/kernel.h"

const Kernel *const KERNELS[] = {
#ifdef HAS_AVX2_KERNELS
    &KERNEL_64_AVX2,
    &KERNEL_128_AVX2,
#endif
    &KERNEL_64,
#ifdef __SIZEOF_INT128__
    &KERNEL_128,
#endif
    &KERNEL_PORTABLE,
    NULL,
};

static void derive_rays(Rules *rules) {
    for (int axis = 0; axis < AXES; axis++) {
        Cells up = {{0}}, down = {{0}};
        for (int step = rules->step[AXES + axis], far = step; far < MAX_SIDE * step && far < MAX_CELLS; far += step) {
            up = cells_or(up, cells_one(far));
            down = cells_or(down, cells_one(MAX_CELLS - 1 - far));
        }
        rules->ray_up[axis] = up;
        rules->ray_down[axis] = down;
    }
}

void rules_derive(Rules *rules) {
    Cells board = {{0}}, first_col = {{0}}, last_col = {{0}};
    for (int cell = 0; cell < rules->rows * rules->cols; cell++) {
        board = cells_or(board, cells_one(cell));
        if (cell % rules->cols == 0) first_col = cells_or(first_col, cells_one(cell));
        if (cell % rules->cols == rules->cols - 1) last_col = cells_or(last_col, cells_one(cell));
    }
    rules->free = cells_without(board, rules->obstacles);

    int direction = 0;
    for (int down = -1; down <= 1; down++) {
        for (int right = -1; right <= 1; right++) {
            if (!down && !right) continue;
            rules->step[direction] = down * rules->cols + right;
            rules->reachable[direction] = right ? cells_without(board, right > 0 ? first_col : last_col) : board;
            direction++;
        }
    }

    rules->inner_cols = cells_without(board, cells_or(first_col, last_col));
    rules->longest_capture = (rules->rows > rules->cols ? rules->rows : rules->cols) - 2;
    derive_rays(rules);

    const Kernel *const *kernel = KERNELS;
    while (!kernel_suits(*kernel, rules)) kernel++;
    rules->kernel = *kernel;
}
