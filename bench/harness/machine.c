#include "machine.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>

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

bool machine_pin(int cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    return sched_setaffinity(0, sizeof set, &set) == 0;
}

bool machine_prepare(settings *options) {
    cpu_set_t allowed;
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
    options->harness_cpu = first;
    options->server_cpu = second;

    descriptors.rlim_cur = descriptors.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &descriptors) == 0 && machine_pin(first);
}

void machine_describe(const settings *options) {
    char line[256];
    const char *colon = machine_read_line("/proc/cpuinfo", "model name", line, sizeof line)
                            ? strstr(line, ": ")
                            : NULL;
    struct utsname system = {0};
    uname(&system);
    printf("%s, %s %s; harness on CPU %d, servers on CPU %d\n", colon ? colon + 2 : system.machine,
           system.sysname, system.release, options->harness_cpu, options->server_cpu);
    if (share_a_core(options->harness_cpu, options->server_cpu))
        puts("warning: they share one core, so each slows the other");
}
