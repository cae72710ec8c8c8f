/* The CPU quota of Linux's control groups, in versions 1 and 2. Any ancestor may set one. */
#include "os/cpus.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct cgroup {
    bool version_1;
    char path[PATH_MAX]; /* within its hierarchy */
} cgroup;

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    bool fits = (size_t)snprintf(path, sizeof path, "%s/%s", folder, name) < sizeof path;
    return fits ? fopen(path, "re") : NULL;
}

static bool lists_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ",\n"));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* Lines are "ID:CONTROLLERS:PATH". Version 2 names none, and has those that version 1 has not. */
static bool find_cgroup(const char *root, cgroup *found) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file)
        return false;
    char *line = NULL;
    for (size_t room = 0; !found->version_1 && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        bool version_2 = !*controllers;
        found->version_1 = lists_cpu(controllers);
        if (found->version_1 || version_2)
            snprintf(found->path, sizeof found->path, "%s", strsep(&rest, "\n"));
    }
    free(line);
    fclose(file);
    return found->path[0];
}

/* The `field`th number in a file, or 0 or less if there is none. No limit is "max" or -1. */
static long long read_number(const char *folder, const char *name, int field) {
    char text[64] = "";
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    char *next = fgets(text, sizeof text, file);
    fclose(file);
    long long number = 0;
    for (int i = 0; next && i <= field; i++)
        number = strtoll(next, &next, 10);
    return number;
}

static size_t quota_in(const char *folder, bool version_1) {
    long long quota = read_number(folder, version_1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    long long period =
        version_1 ? read_number(folder, "cpu.cfs_period_us", 0) : read_number(folder, "cpu.max", 1);
    return quota > 0 && period > 0 ? (size_t)((quota - 1) / period + 1) : SIZE_MAX;
}

/* mountinfo writes a space, tab, newline or backslash as three octal digits. */
static char *unescape(char *text) {
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escaped ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
    return text;
}

/* `mount` is "ID PARENT DEVICE TOP POINT OPTIONS... - TYPE SOURCE CONTROLLERS". In a container, TOP
 * is often the process's own cgroup rather than the root of the hierarchy. */
static size_t quota_under(const char *root, char *mount, const cgroup *own) {
    char *tail = strstr(mount, " - ");
    if (!tail)
        return SIZE_MAX;
    *tail = '\0';
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    for (int field = 0; field < 3; field++)
        strsep(&mount, " ");
    char *top = strsep(&mount, " ");
    char *point = strsep(&mount, " ");
    if (!point || strcmp(type, own->version_1 ? "cgroup" : "cgroup2") != 0 ||
        (own->version_1 && !lists_cpu(tail)))
        return SIZE_MAX;

    size_t hidden = strcmp(unescape(top), "/") == 0 ? 0 : strlen(top);
    if (strncmp(own->path, top, hidden) != 0 || (own->path[hidden] && own->path[hidden] != '/'))
        return SIZE_MAX;
    char folder[PATH_MAX];
    if ((size_t)snprintf(folder, sizeof folder, "%s%s%s", root, unescape(point),
                         own->path + hidden) >= sizeof folder)
        return SIZE_MAX;

    char *below_point = folder + strlen(root) + strlen(point);
    size_t least = quota_in(folder, own->version_1);
    for (char *slash; (slash = strrchr(below_point, '/'));) {
        *slash = '\0';
        size_t quota = quota_in(folder, own->version_1);
        least = quota < least ? quota : least;
    }
    return least;
}

size_t pro__os_cpu_quota(const char *root) {
    cgroup own = {0};
    FILE *mounts = find_cgroup(root, &own) ? open_in(root, "proc/self/mountinfo") : NULL;
    if (!mounts)
        return SIZE_MAX;
    size_t least = SIZE_MAX;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, mounts) > 0;) {
        size_t quota = quota_under(root, line, &own);
        least = quota < least ? quota : least;
    }
    free(line);
    fclose(mounts);
    return least;
}
