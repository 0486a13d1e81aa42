#define _GNU_SOURCE

#include "meter.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef __linux__

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "alarm.h"

/* Another process keeps a core for longer than this, so a quicker call, or a shorter pause, has lost nothing. */
static const double QUICK_SECONDS = 250e-6;
/* Quick calls share one reading for this long, which bounds what a slow one can inherit from them. */
static const double STALE_SECONDS = 0.01;
static const double SAMPLE_SECONDS = 0.1;
/* An agent that ran or waited to run for this much of the time has not slept. */
static const double AWAKE = 0.9;
enum { MAX_READINGS = 3 };
/* The waits of the agent's other threads and children are not counted anywhere that outlives them. They are
 * estimated from the share of the core that others had, on the generous side and up to a bound. */
static const double BENEFIT_OF_DOUBT = 2, MAX_WAIT_OF_HELPERS = 4;

/* Running totals, in seconds. */
typedef struct {
    double cpu, wait;
} Schedstat;

struct Meter {
    int schedstat, cpu_account;
    /* At the last reading. `helpers_cpu` is that of everything in the sandbox but the host's main thread. */
    Schedstat host;
    double helpers_cpu;
    double wall, last_end; /* of the calls since then */

    /* At the last sample of the core. `stolen` is what is left to excuse, `cpu` the sandbox's, `wait` the host's. */
    double sampled_at, idle, steal, stolen, cpu, wait;
    int core;
    double wait_of_helpers; /* for each second that they run */

    Conditions conditions;
};

/* The thread that times calls waits for the core too. It may serve two agents by turns, and others later. */
typedef struct {
    double wait, last_end;
    long preemptions;
} Timer;
static _Thread_local Timer timer;

static double least(double a, double b) { return a < b ? a : b; }
static double positive(double number) { return number > 0 ? number : 0; }

static bool read_text(int descriptor, char *text, size_t room) {
    ssize_t size = pread(descriptor, text, room - 1, 0);
    text[size > 0 ? size : 0] = 0;
    return size > 0;
}

/* A process that has ended leaves `totals` as they were. */
static void read_schedstat(int descriptor, Schedstat *totals) {
    char text[80], *rest;
    if (!read_text(descriptor, text, sizeof text)) return;
    totals->cpu = 1e-9 * (double)strtoull(text, &rest, 10);
    totals->wait = 1e-9 * (double)strtoull(rest, NULL, 10);
}

static double read_cpu_account(int descriptor) {
    char text[512];
    unsigned long long used[4];
    if (!read_text(descriptor, text, sizeof text)) return 0;
    const char *after_name = strrchr(text, ')');
    if (after_name) {
        const char *format = ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %llu %llu %llu %llu";
        if (sscanf(after_name, format, used, used + 1, used + 2, used + 3) != 4) return 0;
        return (double)(used[0] + used[1] + used[2] + used[3]) / (double)sysconf(_SC_CLK_TCK);
    }
    return sscanf(text, "usage_usec %llu", used) == 1 ? 1e-6 * (double)used[0] : 1e-9 * (double)strtoull(text, NULL, 10);
}

static pthread_key_t timers_file; /* its descriptor plus one, closed when the thread ends */
static void close_timers_file(void *stored) { close((int)(intptr_t)stored - 1); }
static void make_timers_key(void) { pthread_key_create(&timers_file, close_timers_file); }

static void read_timer(void) {
    if (!pthread_getspecific(timers_file)) {
        intptr_t descriptor = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
        pthread_setspecific(timers_file, (void *)(descriptor + 1));
    }
    Schedstat own = {.wait = timer.wait};
    struct rusage usage;
    read_schedstat((int)(intptr_t)pthread_getspecific(timers_file) - 1, &own);
    getrusage(RUSAGE_THREAD, &usage);
    timer.wait = own.wait;
    timer.preemptions = usage.ru_nivcsw;
}

static void read_agent(Meter *meter) {
    read_schedstat(meter->schedstat, &meter->host);
    /* It only rises, since a stat file rounds down to whole ticks. */
    meter->helpers_cpu += positive(read_cpu_account(meter->cpu_account) - meter->host.cpu - meter->helpers_cpu);
    meter->conditions.cpu_seconds = meter->host.cpu + meter->helpers_cpu;
    meter->wall = 0;
}

static bool read_core(int core, double *idle, double *steal) {
    FILE *file = fopen("/proc/stat", "re");
    char line[256];
    int number = -1;
    unsigned long long idle_ticks = 0, io_ticks = 0, steal_ticks = 0;
    while (file && number != core && fgets(line, sizeof line, file) && !strncmp(line, "cpu", 3)) {
        if (line[3] == ' ') continue; /* all cores together */
        sscanf(line, "cpu%d %*u %*u %*u %llu %llu %*u %*u %llu", &number, &idle_ticks, &io_ticks, &steal_ticks);
    }
    if (file) fclose(file);
    *idle = (double)(idle_ticks + io_ticks) / (double)sysconf(_SC_CLK_TCK);
    *steal = (double)steal_ticks / (double)sysconf(_SC_CLK_TCK);
    return number == core;
}

static double thread_cpu(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* The CPU time of a fixed piece of work. Its chains are independent, so that it slows as an interpreter does when
 * the core is shared. The best of three leaves out interrupts, and whatever the agent did to the caches. */
static double time_a_probe(void) {
    enum { CHAINS = 8, STEPS = 4000 };
    double best = 1;
    for (int attempt = 0; attempt < 3; attempt++) {
        volatile uint32_t table[256] = {0};
        uint32_t chains[CHAINS] = {1, 2, 3, 4, 5, 6, 7, 8};
        double started = thread_cpu();
        for (int step = 0; step < STEPS; step++) {
            for (int i = 0; i < CHAINS; i++) chains[i] = 5 * chains[i] + table[chains[i] & 255] + 1;
        }
        best = least(best, thread_cpu() - started);
    }
    return best;
}

/* Steal counts only if the agent has been in its calls throughout, which is `playing`. */
static void sample_core(Meter *meter, double now, bool playing) {
    double since = now - meter->sampled_at, idle, steal;
    if (since < SAMPLE_SECONDS) return;
    if (!playing) read_agent(meter);
    int core = sched_getcpu();
    bool comparable = read_core(core, &idle, &steal) && core == meter->core;
    double cpu = meter->conditions.cpu_seconds - meter->cpu, stolen = steal - meter->steal;
    /* The hypervisor took the rest while others ran, which cost a sleeping agent nothing. */
    double share = least(1, BENEFIT_OF_DOUBT * cpu / (positive(since - (idle - meter->idle) - stolen) + QUICK_SECONDS));
    if (cpu + meter->host.wait - meter->wait > AWAKE * positive(since - stolen)) share = 1;
    meter->stolen = comparable && (playing || since < 2 * SAMPLE_SECONDS) ? share * stolen : 0;
    double available = least(since, positive(idle - meter->idle + cpu));
    double crowding = (since - available) / (available + QUICK_SECONDS);
    meter->wait_of_helpers = comparable ? least(MAX_WAIT_OF_HELPERS, BENEFIT_OF_DOUBT * crowding) : 0;
    meter->sampled_at = now;
    meter->core = core;
    meter->idle = idle;
    meter->steal = steal;
    meter->cpu = meter->conditions.cpu_seconds;
    meter->wait = meter->host.wait;
    meter->conditions.probes++;
    meter->conditions.probe_seconds += time_a_probe();
}

Meter *meter_open(int schedstat, int cpu_account) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_timers_key);
    Meter *meter = malloc(sizeof *meter);
    if (meter) *meter = (Meter){.schedstat = schedstat, .cpu_account = cpu_account, .core = -1};
    return meter;
}

void meter_close(Meter *meter) {
    if (!meter) return;
    close(meter->schedstat);
    close(meter->cpu_account);
    free(meter);
}

double meter_begin(Meter *meter, double now) {
    if (now - meter->last_end < QUICK_SECONDS && now - timer.last_end < QUICK_SECONDS && meter->wall < STALE_SECONDS) return now;
    /* What either thread waited between calls was on no clock. */
    sample_core(meter, now, false);
    for (int attempt = 1;; attempt++) {
        double began = alarm_clock();
        read_agent(meter);
        read_timer();
        now = alarm_clock();
        /* A wait between the readings and the clock's start would be excused without having been charged. */
        if (now - began < QUICK_SECONDS || attempt == MAX_READINGS) return now;
    }
}

/* Writing the request often costs this thread the core. If there is no reply yet when it gets the core back, that
 * wait has delayed nothing: the agent was running, sleeping, or waiting on its own account. */
void meter_sent(int replies, double started) {
    if (alarm_clock() - started < QUICK_SECONDS) return;
    const Timer before = timer;
    read_timer();
    if (poll(&(struct pollfd){.fd = replies, .events = POLLIN}, 1, 0) != 0) timer = before;
}

double meter_excuse(Meter *meter, double seconds, double now) {
    meter->wall += seconds;
    meter->last_end = timer.last_end = now;
    if (seconds < QUICK_SECONDS) return 0;

    const Meter before = *meter;
    double timer_waited = timer.wait;
    long preemptions = timer.preemptions;
    read_timer();
    read_agent(meter);
    sample_core(meter, now, true);

    double helpers_cpu = meter->helpers_cpu - before.helpers_cpu, cpu = meter->host.cpu - before.host.cpu + helpers_cpu;
    double spare = least(seconds, positive(before.wall - cpu));
    /* A wait may have been for the agent's own work: its helpers' or, if this thread was preempted, any of it. */
    double waited = positive(meter->host.wait - before.host.wait - helpers_cpu) +
                    positive(timer.wait - timer_waited - (timer.preemptions == preemptions ? helpers_cpu : cpu));
    double excused = least(spare, waited + meter->wait_of_helpers * helpers_cpu);
    double stolen = least(spare - excused, meter->stolen);
    meter->stolen -= stolen;
    meter->conditions.excused_seconds += excused + stolen;
    meter->last_end = timer.last_end = alarm_clock();
    return excused + stolen;
}

Conditions *meter_conditions(Meter *meter) { return &meter->conditions; }

#else

Meter *meter_open(int schedstat, int cpu_account) { return close(schedstat), close(cpu_account), NULL; }
void meter_close(Meter *meter) { (void)meter; }
double meter_begin(Meter *meter, double now) { return (void)meter, now; }
void meter_sent(int replies, double started) { (void)replies, (void)started; }
double meter_excuse(Meter *meter, double seconds, double now) { return (void)meter, (void)seconds, (void)now, 0; }
Conditions *meter_conditions(Meter *meter) { return (void)meter, NULL; }

#endif
