#include "soak.h"

#include <dirent.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static long memory_of(int process) {
    static const char label[] = "RssAnon:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *file = fopen(line, "r");
    long kib = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtol(line + strlen(label), NULL, 10);
    if (!kib)
        errx(1, "process %d has gone", process);
    fclose(file);
    return kib;
}

usage usage_of(int process) {
    usage found = {.memory_kib = memory_of(process)};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *folder = opendir(path);
    if (!folder)
        err(1, "cannot read %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[8] = "";
        found.descriptors += readlinkat(dirfd(folder), entry->d_name, target, 7) > 0;
        found.sockets += strcmp(target, "socket:") == 0;
    }
    closedir(folder);

    clockid_t clock;
    struct timespec spent;
    if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &spent) != 0)
        errx(1, "cannot read the CPU time of process %d", process);
    found.cpu_seconds = (double)spent.tv_sec + (double)spent.tv_nsec / 1e9;
    return found;
}
