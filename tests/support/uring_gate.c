/* uring-gate probe               succeeds if this process may create a ring
 * uring-gate deny CMD...         runs CMD with io_uring_setup denied, as Docker does by default
 * uring-gate fail-enable CMD...  runs CMD where a ring can be created, but enabling it gives EIO
 * uring-gate fail-accept CMD...  runs CMD where accept and accept4 give EINVAL
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Fails a system call if its second argument is `second`, or always if that is negative. */
static void fail_call(unsigned call, int second, unsigned error) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)second, 0, second >= 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {.len = sizeof steps / sizeof *steps, .filter = steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        err(1, "cannot install the filter");
}

/* A plain POSIX build calls accept, which some processors have no system call for. */
static void fail_accepts(void) {
    fail_call(SYS_accept4, -1, EINVAL);
#ifdef SYS_accept
    fail_call(SYS_accept, -1, EINVAL);
#endif
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "probe") == 0) {
        struct io_uring_params parameters = {0};
        return syscall(SYS_io_uring_setup, 1, &parameters) < 0;
    }
    const char *mode = argc < 3 ? "" : argv[1];
    if (strcmp(mode, "deny") == 0)
        fail_call(SYS_io_uring_setup, -1, EPERM);
    else if (strcmp(mode, "fail-enable") == 0)
        fail_call(SYS_io_uring_register, IORING_REGISTER_ENABLE_RINGS, EIO);
    else if (strcmp(mode, "fail-accept") == 0)
        fail_accepts();
    else
        errx(2, "expected 'probe', or 'deny', 'fail-enable' or 'fail-accept' and a command");
    execvp(argv[2], argv + 2);
    err(1, "cannot run %s", argv[2]);
}
