#define _XOPEN_SOURCE 700

#include "alarm.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* An alarm rings up to this late. Verdicts go by the clock, so that only delays them. */
static const struct timespec TICK = {.tv_nsec = 20 * 1000 * 1000};

/* A busy machine does not delay a tick by this much. */
static const double STANDSTILL_SECONDS = 0.5;

/* Nothing else in the process uses it, and a stray one does no harm. */
enum { RING = SIGURG };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Alarm *alarms;
static bool watching;
static double last_tick, last_standstill_end;

double alarm_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void ignore(int number) { (void)number; }

/* It rings on every tick, since a ring just before the read begins is lost. */
static void *watch(void *nothing) {
    for (;;) {
        nanosleep(&TICK, NULL);
        double now = alarm_clock();
        pthread_mutex_lock(&lock);
        if (now - last_tick > STANDSTILL_SECONDS) last_standstill_end = now;
        last_tick = now;
        for (const Alarm *alarm = alarms; alarm; alarm = alarm->next) {
            if (alarm->deadline <= now) pthread_kill(alarm->thread, RING);
        }
        pthread_mutex_unlock(&lock);
    }
    return nothing;
}

int alarm_start(void) {
    int error = 0;
    pthread_mutex_lock(&lock);
    if (!watching) {
        sigaction(RING, &(struct sigaction){.sa_handler = ignore}, NULL); /* without SA_RESTART */
        last_tick = alarm_clock();
        pthread_t watcher;
        error = pthread_create(&watcher, NULL, watch, NULL);
        watching = !error;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

double alarm_set(Alarm *alarm, double seconds) {
    /* It can't ring yet. The clock is read last, so that a wait for the lock is not on the agent's. */
    *alarm = (Alarm){.deadline = INFINITY, .thread = pthread_self()};
    pthread_mutex_lock(&lock);
    alarm->next = alarms;
    alarms = alarm;
    pthread_mutex_unlock(&lock);
    double now = alarm_clock();
    atomic_store_explicit(&alarm->deadline, now + seconds, memory_order_relaxed);
    return now;
}

void alarm_clear(Alarm *alarm) {
    pthread_mutex_lock(&lock);
    Alarm **link = &alarms;
    while (*link != alarm) link = &(*link)->next;
    *link = alarm->next;
    pthread_mutex_unlock(&lock);
}

bool alarm_stood_still(double moment, double now) {
    if (now - moment <= STANDSTILL_SECONDS) return false;
    pthread_mutex_lock(&lock);
    /* The caller may have woken before the watcher. */
    bool stood_still = last_standstill_end > moment || now - last_tick > STANDSTILL_SECONDS;
    pthread_mutex_unlock(&lock);
    return stood_still;
}
