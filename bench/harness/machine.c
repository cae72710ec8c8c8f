#include "machine.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

static cpu_set_t allowed; /* before anything was pinned */
static int harness_cpu;

bool machine_read_line(const char *path, const char *prefix, char *line, int size) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, size, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    fclose(file);
    if (found)
        line[strcspn(line, "\n")] = '\0';
    return found;
}

/* Two hardware threads of one core have the same list of siblings. */
static bool share_a_core(int first, int second) {
    const int cpus[2] = {first, second};
    char siblings[2][64];
    for (int i = 0; i < 2; i++) {
        char path[96];
        snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
                 cpus[i]);
        if (!machine_read_line(path, "", siblings[i], sizeof siblings[i]))
            return first == second;
    }
    return strcmp(siblings[0], siblings[1]) == 0;
}

static bool is_spare(const settings *options, int cpu) {
    return CPU_ISSET(cpu, &allowed) && !share_a_core(options->harness_cpu, cpu);
}

bool machine_pin(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}

bool machine_enter_lockstep(int cpu) {
    return machine_pin(cpu) && sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0;
}

bool machine_leave_lockstep(void) {
    return machine_pin(harness_cpu) &&
           sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0}) == 0;
}

bool machine_prepare(settings *options) {
    struct rlimit descriptors;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
        getrlimit(RLIMIT_NOFILE, &descriptors) != 0)
        return false;

    int first = 0;
    while (!CPU_ISSET(first, &allowed))
        first++;
    int second = first;
    for (int cpu = first + 1; cpu < CPU_SETSIZE && share_a_core(first, second); cpu++)
        if (CPU_ISSET(cpu, &allowed))
            second = cpu;
    options->harness_cpu = harness_cpu = first;
    options->server_cpu = second;

    descriptors.rlim_cur = descriptors.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &descriptors) == 0 && machine_pin(first);
}

bool machine_pin_server(const settings *options) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(options->server_cpu, &set);
    for (int cpu = options->server_cpu + 1; cpu < CPU_SETSIZE; cpu++)
        if (CPU_COUNT(&set) < options->server_cores && is_spare(options, cpu))
            CPU_SET(cpu, &set);
    if (CPU_COUNT(&set) < options->server_cores)
        CPU_SET(options->harness_cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}

int machine_second_cpu(const settings *options) {
    for (int cpu = options->server_cpu + 1; cpu < CPU_SETSIZE; cpu++)
        if (is_spare(options, cpu))
            return cpu;
    return options->harness_cpu;
}

int machine_server_cores(const settings *options) {
    int count = 1;
    for (int cpu = options->server_cpu + 1; cpu < CPU_SETSIZE; cpu++)
        count += is_spare(options, cpu);
    return count;
}

machine machine_identify(const settings *options) {
    machine self = {.cpus = CPU_COUNT(&allowed),
                    .client_cpu = options->harness_cpu,
                    .server_cpu = options->server_cpu,
                    .server_cores = options->server_cores,
                    .memory_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)getpagesize(),
                    .shares_a_core = share_a_core(options->harness_cpu, options->server_cpu)};
    char line[sizeof self.processor];
    const char *colon = machine_read_line("/proc/cpuinfo", "model name", line, sizeof line)
                            ? strstr(line, ": ")
                            : NULL;
    struct utsname system = {0};
    uname(&system);
    snprintf(self.processor, sizeof self.processor, "%s", colon ? colon + 2 : system.machine);
    snprintf(self.kernel, sizeof self.kernel, "%s %s", system.sysname, system.release);
    snprintf(self.summary, sizeof self.summary,
             "%s, %d CPU%s, %.0f GiB, %s; client on CPU %d, servers on %d%s", self.processor,
             self.cpus, self.cpus == 1 ? "" : "s", self.memory_bytes / (1 << 30), self.kernel,
             options->harness_cpu, options->server_cpu,
             self.shares_a_core          ? " (warning: one core, so each slows the other)"
             : options->server_cores > 1 ? " and up"
                                         : "");
    return self;
}
