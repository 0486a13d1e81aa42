#define _XOPEN_SOURCE 700

#include "alarm.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

/* An alarm rings up to this late. Verdicts go by the clock, so that only delays them. */
static const struct timespec TICK = {.tv_nsec = 20 * 1000 * 1000};

/* A busy machine does not delay a tick by this much. */
static const double STANDSTILL_SECONDS = 0.5;

/* Nothing else in the process uses it, and a stray one does no harm. */
enum { RING = SIGURG };

/* A thread's alarm stays listed until it ends, so that the referees of many cores share no lock as they play. */
typedef struct Alarm {
    _Atomic double deadline;
    pthread_t thread;
    bool is_listed;
    struct Alarm *next;
} Alarm;

static _Thread_local Alarm own;
static pthread_key_t at_thread_end;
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

static void unlist(void *alarm) {
    pthread_mutex_lock(&lock);
    Alarm **link = &alarms;
    while (*link != alarm) link = &(*link)->next;
    *link = (*link)->next;
    pthread_mutex_unlock(&lock);
}

int alarm_start(void) {
    int error = 0;
    pthread_mutex_lock(&lock);
    if (!watching) {
        sigaction(RING, &(struct sigaction){.sa_handler = ignore}, NULL); /* without SA_RESTART */
        last_tick = alarm_clock();
        pthread_t watcher;
        error = pthread_key_create(&at_thread_end, unlist);
        if (!error) error = pthread_create(&watcher, NULL, watch, NULL);
        watching = !error;
    }
    pthread_mutex_unlock(&lock);
    return error;
}

double alarm_set(double seconds) {
    if (!own.is_listed) {
        own = (Alarm){.deadline = INFINITY, .thread = pthread_self(), .is_listed = true};
        pthread_mutex_lock(&lock);
        own.next = alarms;
        alarms = &own;
        pthread_mutex_unlock(&lock);
        pthread_setspecific(at_thread_end, &own);
    }
    double now = alarm_clock();
    alarm_move(now + seconds);
    return now;
}

void alarm_move(double deadline) { atomic_store_explicit(&own.deadline, deadline, memory_order_relaxed); }

void alarm_clear(void) { alarm_move(INFINITY); }

bool alarm_stood_still(double moment, double now) {
    if (now - moment <= STANDSTILL_SECONDS) return false;
    pthread_mutex_lock(&lock);
    /* The caller may have woken before the watcher. */
    bool stood_still = last_standstill_end > moment || now - last_tick > STANDSTILL_SECONDS;
    pthread_mutex_unlock(&lock);
    return stood_still;
}
