/* Positions as arrays. Planes are three of rows * cols floats: one side, the other side, the obstacles. */
#ifndef ARENA_PLANES_H
#define ARENA_PLANES_H

#include "game.h"

enum { PLANES = 3 };

/* The first plane has the discs of `color`. */
void planes_write(const Rules *rules, const Position *position, int color, float *planes);
/* One plane of a byte a cell, such as a mask. */
void planes_write_bytes(const Rules *rules, const Cells *set, void *plane);
/* The free cells that are not 0 in one plane. */
Cells planes_read(const Rules *rules, const float *plane);

#endif
