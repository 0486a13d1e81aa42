/* Interrupts a thread's blocking read once its deadline has passed.
 *
 * A poll with a timeout before each read would do the same, and make every move a tenth slower. */
#ifndef ARENA_ALARM_H
#define ARENA_ALARM_H

#include <stdbool.h>

/* Monotonic seconds. */
double alarm_clock(void);

/* Call before any alarm is set. Returns 0, or an error number. */
int alarm_start(void);

/* Returns the time. From `seconds` later until the alarm is cleared, this thread's system calls keep failing with
 * EINTR. */
double alarm_set(double seconds);
void alarm_move(double deadline);
void alarm_clear(void);

/* Whether this whole process stood still, as a stopped or frozen one does, between `moment` and `now`. */
bool alarm_stood_still(double moment, double now);

#endif
