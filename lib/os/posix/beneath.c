/* Opening a path without leaving a directory, one component at a time.
 *
 * The kernel is never allowed to follow a symlink or a "..". Both are resolved here, on the text of
 * the path, and the walk then starts again from the top, so no rename can carry it outside. */
#include "os/posix/posix.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    SYMLINKS_MAX = 40,
    WALK_AGAIN = INT_MIN
};

typedef struct path_walk {
    char path[PATH_MAX];
    int flags;
    mode_t permissions;
    int symlinks;
} path_walk;

/* Replaces the part of the path from `start` to `end` with `size` bytes of `text`. */
static int splice_path(path_walk *walk, char *start, const char *end, const char *text,
                       size_t size) {
    size_t tail = strlen(end) + 1;
    if ((size_t)(start - walk->path) + size + tail > sizeof walk->path)
        return -ENAMETOOLONG;
    memmove(start + size, end, tail);
    memcpy(start, text, size);
    return WALK_AGAIN;
}

/* Opens the component from `start` to `end`, or if it is a symlink puts its target in the path. */
static int step(path_walk *walk, int directory, char *start, const char *end) {
    char name[NAME_MAX + 1] = ".";
    size_t size = (size_t)(end - start);
    if (size > NAME_MAX)
        return -ENAMETOOLONG;
    if (size) {
        memcpy(name, start, size);
        name[size] = '\0';
    }
    bool last = !*end;
    int flags = last ? walk->flags : O_SEARCH | O_DIRECTORY | O_CLOEXEC;
    int fd = openat(directory, name, flags | O_NOFOLLOW, walk->permissions);
    if (fd >= 0)
        return posix_new_fd(fd);

    int error = errno;
    if (last && walk->flags & (O_NOFOLLOW | O_EXCL))
        return -error;
    char target[PATH_MAX];
    ssize_t target_size = readlinkat(directory, name, target, sizeof target);
    if (target_size <= 0)
        return -error;
    if (++walk->symlinks > SYMLINKS_MAX)
        return -ELOOP;
    return target[0] == '/' ? -EXDEV : splice_path(walk, start, end, target, (size_t)target_size);
}

static int walk_from(path_walk *walk, int top) {
    int directory = top;
    char *parent = NULL; /* the latest component that went down a level */
    char *start = walk->path;
    for (;;) {
        char *end = start + strcspn(start, "/");
        bool last = !*end;
        bool stays = end == start || (end - start == 1 && *start == '.');
        int next;
        if (end - start == 2 && start[0] == '.' && start[1] == '.')
            next = parent ? splice_path(walk, parent, end, ".", 1) : -EXDEV;
        else
            next = step(walk, directory, start, end);
        if (directory != top)
            close(directory);
        if (next < 0 || last)
            return next;
        directory = next;
        parent = stays ? parent : start;
        start = end + 1;
    }
}

int pro__posix_open_beneath(int directory, const char *path, int flags, mode_t permissions) {
    path_walk walk = {.flags = flags, .permissions = permissions};
    if (!*path)
        return -ENOENT;
    if (*path == '/')
        return -EXDEV;
    int outcome = splice_path(&walk, walk.path, walk.path, path, strlen(path));
    while (outcome == WALK_AGAIN)
        outcome = walk_from(&walk, directory);
    return outcome;
}
