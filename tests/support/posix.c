/* The parts of the harness that need POSIX. */
#include "posix.h"

#include "descriptors.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Descriptors are handed out lowest first, so none lies beyond a gap this wide. */
enum {
    WIDEST_GAP = 4096
};

/* libkqueue has descriptors of most other kinds, and closes them when it sees fit. */
static bool is_counted(int fd) {
#ifdef TEST_WITH_LIBKQUEUE
    struct stat status;
    struct sockaddr name;
    if (getsockname(fd, &name, &(socklen_t){sizeof name}) == 0)
        return name.sa_family != AF_UNIX;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
#else
    (void)fd;
    return true;
#endif
}

size_t open_descriptors(void) {
    size_t count = 0;
    for (int fd = 0, end = WIDEST_GAP; fd < end; fd++) {
        if (fcntl(fd, F_GETFD) != -1) {
            count += is_counted(fd);
            end = fd + WIDEST_GAP;
        }
    }
    return count;
}

/* Linux lists them, which spares each test thousands of system calls. The listing takes a
 * descriptor itself, and a test may have left none. */
size_t open_descriptors_at_rest(void) {
#ifdef __linux__
    DIR *listing = opendir("/proc/self/fd");
    if (listing) {
        size_t count = 0;
        for (const struct dirent *entry; (entry = readdir(listing));) {
            int fd = (int)strtol(entry->d_name, NULL, 10);
            count += entry->d_name[0] != '.' && fd != dirfd(listing) && is_counted(fd);
        }
        closedir(listing);
        return count;
    }
#endif
    return open_descriptors();
}

void allow_descriptors(size_t count) {
    int end = 0;
    for (; count > 0; end++)
        count -= fcntl(end, F_GETFD) == -1;
    struct rlimit limit;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = (rlim_t)end;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        SKIP("the hard limit on open files is too low");
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *where) {
    (void)info, (void)type, (void)where;
    return remove(path);
}

static void remove_tree(void *path) {
    CHECK_EQ(nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

static char *join(const char *directory, const char *name) {
    size_t size = strlen(directory) + strlen(name) + 2;
    char *path = test_alloc(size);
    (void)snprintf(path, size, "%s/%s", directory, name);
    return path;
}

const char *test_path(const char *name) {
    static char *directory;
    if (!directory) {
        const char *parent = getenv("TMPDIR");
        directory = join(parent && *parent ? parent : "/tmp", "proactor-test-XXXXXX");
        CHECK(mkdtemp(directory));
        test_cleanup(remove_tree, directory);
    }
    return join(directory, name);
}

void in_child(void (*body)(void *arg), void *arg) {
    pid_t child = fork();
    CHECK_GE(child, 0);
    if (child == 0) {
        alarm(TEST_TIME_LIMIT_SECONDS);
        body(arg);
        _exit(0);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

pro_handle *adopt(pro_loop *loop, int fd, unsigned flags) {
    pro_handle *handle;
    CHECK_OK(pro_adopt(loop, fd, flags, &handle));
    return keep(handle);
}
