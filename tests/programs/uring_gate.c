/* uring-gate probe         succeeds if this process may create a ring
 * uring-gate deny CMD...   runs CMD with io_uring_setup denied, as Docker's default profile does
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

static void deny_io_uring(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {.len = sizeof steps / sizeof *steps, .filter = steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        err(1, "cannot install the filter");
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "probe") == 0) {
        struct io_uring_params parameters = {0};
        return syscall(SYS_io_uring_setup, 1, &parameters) < 0;
    }
    if (argc < 3 || strcmp(argv[1], "deny") != 0)
        errx(2, "expected 'probe' or 'deny COMMAND...'");
    deny_io_uring();
    execvp(argv[2], argv + 2);
    err(1, "cannot run %s", argv[2]);
}
