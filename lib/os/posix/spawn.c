/* Starting a program. posix_spawn copies no page tables, runs no fork hooks, and reports a failed
 * exec as its own error. */
#include "os/child.h"
#include "os/parent.h"
#include "os/posix/posix.h"
#include "os/posix/spawn_order.h"

#include <dirent.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define BUSY_PAUSE_MAX (128 * PRO_MILLISECOND)

#ifdef __NetBSD__
#define posix_spawn_file_actions_addchdir_np posix_spawn_file_actions_addchdir
#endif

#ifdef __APPLE__
#define SYSTEM_FLAGS POSIX_SPAWN_CLOEXEC_DEFAULT
#else
#define SYSTEM_FLAGS 0
#endif

#ifndef __linux__
extern char **environ;
#endif

/* The static functions here return an errno as it is, like the posix_spawn family. */

const char *const *pro__os_environment(void) {
    static const char *const none[] = {NULL};
    return environ ? (const char *const *)environ : none;
}

void pro__os_child_stream_block(pro_fd stream) {
    fcntl((int)stream, F_SETFL, fcntl((int)stream, F_GETFL) & ~O_NONBLOCK);
}

/* Strays are descriptors that the program opened without close-on-exec, from `first` on. */
#if defined __FreeBSD__ || defined __GLIBC__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
static int close_strays(posix_spawn_file_actions_t *actions, int first) {
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
}
#elif defined __APPLE__
/* POSIX_SPAWN_CLOEXEC_DEFAULT closes whatever no action names. */
static int close_strays(posix_spawn_file_actions_t *actions, int first) {
    (void)first;
    int error = 0;
    for (int fd = 0; !error && fd < STREAM_COUNT; fd++)
        if (fcntl(fd, F_GETFD) == 0)
            error = posix_spawn_file_actions_addinherit_np(actions, fd);
    return error;
}
#elif defined __NetBSD__
static int close_strays(posix_spawn_file_actions_t *actions, int first) {
    int error = 0;
    for (int fd = fcntl(0, F_MAXFD); !error && fd >= first; fd--)
        if (fcntl(fd, F_GETFD) == 0)
            error = posix_spawn_file_actions_addclose(actions, fd);
    return error;
}
#else
/* This misses one that another thread opens just now. */
static int close_strays(posix_spawn_file_actions_t *actions, int first) {
    DIR *open_now = opendir("/dev/fd");
    if (!open_now)
        return errno == ENOENT ? 0 : errno;
    int error = 0;
    for (const struct dirent *entry; !error && (entry = readdir(open_now));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first && fcntl(fd, F_GETFD) == 0)
            error = posix_spawn_file_actions_addclose(actions, fd);
    }
    closedir(open_now);
    return error;
}
#endif

static int set_stream(posix_spawn_file_actions_t *actions, const os_command *command, int fd) {
    switch (command->modes[fd]) {
    case PRO_STDIO_INHERIT:
        return 0;
    case PRO_STDIO_NULL:
        return posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    case PRO_STDIO_OUTPUT:
        /* If the child gets no output, its writes to `errors` must fail too. */
        if (command->modes[STREAM_OUTPUT] == PRO_STDIO_INHERIT && fcntl(STDOUT_FILENO, F_GETFD))
            return posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDONLY, 0);
        return posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, fd);
    default:
        return posix_spawn_file_actions_adddup2(actions, (int)command->streams[fd], fd);
    }
}

static int set_actions(posix_spawn_file_actions_t *actions, const os_command *command) {
    int error = 0;
    for (int fd = 0; !error && fd < STREAM_COUNT; fd++)
        error = set_stream(actions, command, fd);
    int next = STREAM_COUNT;
    for (size_t i = 0; !error && i < command->extra_count; i++)
        error = posix_spawn_file_actions_adddup2(actions, (int)command->extras[i], next++);
    if (!error)
        error = close_strays(actions, next); /* before anything that can wait for a disk */
    if (!error && command->directory)
        error = posix_spawn_file_actions_addchdir_np(actions, command->directory);
    return error;
}

static int set_attributes(posix_spawnattr_t *attributes, const os_command *command) {
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    int flags = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | SYSTEM_FLAGS;
    return posix_spawnattr_setflags(
        attributes, (short)(flags | (command->own_process_group ? POSIX_SPAWN_SETPGROUP : 0)));
}

typedef struct launcher {
    const os_command *command;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    char directory[PATH_MAX]; /* the child's, absolute; empty if it is this process's */
    pid_t child;
} launcher;

static int spawn_in_order(launcher *self, const char *path) {
    spawn_turn turn;
    int error = pro__posix_spawn_begin(&turn);
    if (error)
        return error;
    error = posix_spawn(&self->child, path, &self->actions, &self->attributes,
                        self->command->arguments, self->command->environment);
    pro__posix_spawn_end(&turn);
    return error;
}

/* A file that was closed can stay open for a moment longer in a child that the program forked
 * itself, or in the kernel. Nothing announces the end of that. */
static int spawn(launcher *self, const char *path) {
    for (pro_time pause = PRO_MILLISECOND;; pause *= 2) {
        int error = spawn_in_order(self, path);
        if (error != ETXTBSY || pause > BUSY_PAUSE_MAX)
            return error;
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
}

/* Systems disagree on whose directory a relative path starts from, so none is given one. Looking
 * first is far cheaper than trying each entry of PATH. */
static int run(launcher *self, const char *program) {
    const char *base = program[0] == '/' ? "" : self->directory;
    char path[PATH_MAX];
    if ((size_t)snprintf(path, sizeof path, "%s%s%s", base, *base ? "/" : "", program) >=
        sizeof path)
        return ENAMETOOLONG;
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode) || !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return EACCES;
    return spawn(self, path);
}

static const char *search_path(const os_command *command) {
    for (char **variable = command->environment; *variable; variable++)
        if (strncmp(*variable, "PATH=", strlen("PATH=")) == 0)
            return *variable + strlen("PATH=");
    return DEFAULT_PATH;
}

/* posix_spawnp would search this process's PATH, not the child's. As in a shell, a match that may
 * not be run is passed over, and is the error only if there is no other. */
static int search_and_run(launcher *self, const char *name) {
    int failure = ENOENT;
    for (const char *rest = search_path(self->command); rest;) {
        int length = (int)strcspn(rest, ":");
        char path[PATH_MAX];
        int size = snprintf(path, sizeof path, "%.*s%s%s", length, rest, length ? "/" : "", name);
        rest = rest[length] ? rest + length + 1 : NULL;
        int error = (size_t)size < sizeof path ? run(self, path) : ENAMETOOLONG;
        if (error == EACCES)
            failure = error;
        else if (error != ENOENT && error != ENOTDIR && error != ENAMETOOLONG && error != ELOOP)
            return error;
    }
    return failure;
}

/* Left to the child, a missing directory would look like a missing program. */
static int find_directory(launcher *self) {
    struct stat status;
    if (!realpath(self->command->directory, self->directory) || stat(self->directory, &status) != 0)
        return errno == ENOENT ? ENOTDIR : errno;
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

static int configure_and_run(launcher *self) {
    const char *program = self->command->arguments[0];
    int error = set_actions(&self->actions, self->command);
    if (!error)
        error = set_attributes(&self->attributes, self->command);
    if (error)
        return error;
    return strchr(program, '/') ? run(self, program) : search_and_run(self, program);
}

int pro__os_child_start(const os_command *command, os_child *child) {
    launcher self = {.command = command};
    int error = command->directory ? find_directory(&self) : 0;
    if (!error)
        error = posix_spawn_file_actions_init(&self.actions);
    if (error)
        return -error;
    error = posix_spawnattr_init(&self.attributes);
    if (!error) {
        error = configure_and_run(&self);
        posix_spawnattr_destroy(&self.attributes);
    }
    posix_spawn_file_actions_destroy(&self.actions);
    if (error)
        return -error;
    *child =
        (os_child){.id = self.child,
                   .parent = pro__os_parent_add_child(),
                   .group = command->own_process_group ? pro__posix_group_open(self.child) : -1,
                   .reaches_group = command->own_process_group};
    return 0;
}
