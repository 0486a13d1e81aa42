/* Works out how much of a call's wall time was taken from the agent, so that its clock can leave that out.
 *
 * The kernel counts how long each thread has waited for a core, and how long the hypervisor has kept each core.
 * Reading that costs about as much as a quick move, so it is done only after a slow call. What is excused never
 * brings the charge below the CPU time of all the sandbox's threads and children.
 * docs/operator/scheduling.md has the rule. */
#ifndef ARENA_METER_H
#define ARENA_METER_H

#include <stdbool.h>

/* The fields of the Conditions message. */
typedef struct {
    double excused_seconds, cpu_seconds;
    long probes;
    double probe_seconds;
    bool starved;
} Conditions;

typedef struct Meter Meter;

/* It takes over the descriptors of the agent host's schedstat, and of a file with the whole sandbox's CPU time:
 * a cgroup's cpuacct.usage or cpu.stat, or else the host's stat. NULL where it can't measure. */
Meter *meter_open(int schedstat, int cpu_account);
void meter_close(Meter *meter);

/* Call on the thread that times the call. It gives the time at which the clock starts. */
double meter_begin(Meter *meter, double now);
/* Call once the request is written, with the time at which the clock started. */
void meter_sent(int replies, double started);
/* The part of the `seconds` up to `now` that is not the agent's. A call that is extended asks again for the rest. */
double meter_excuse(Meter *meter, double seconds, double now);
Conditions *meter_conditions(Meter *meter);

#endif
