/* A program for checks.sh to run under valgrind, gdb and the sanitizers. It exits with 0 if its
 * scenario went as it should. */
#include <proactor/proactor.h>

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    GUARD_ADVICE = 102,
    STACK_BYTES = 256 * 1024
};

static bool old_kernel;

/* Stands in for libc's, to play a kernel on which every guard costs a mapping. */
int madvise(void *addr, size_t len, int advice) {
    if (old_kernel && advice == GUARD_ADVICE) {
        errno = EINVAL;
        return -1;
    }
    return (int)syscall(SYS_madvise, addr, len, advice);
}

static void require(bool holds, const char *claim) {
    if (!holds) {
        fprintf(stderr, "not true: %s\n", claim);
        _exit(EXIT_FAILURE);
    }
}

static char *volatile escaped;

__attribute__((noinline)) static void wait_with_a_local(void) {
    char local[200];
    memset(local, 7, sizeof local);
    escaped = local;
    pro_yield();
    require(local[199] == 7, "a local survives a switch");
}

static void *wait_in_coroutine(pro_coroutine *self, void *arg) {
    do
        wait_with_a_local();
    while (!pro_coroutine_yield(self, NULL));
    return arg;
}

static pro_result work(void *arg) {
    pro_coroutine *coroutine;
    require(!pro_coroutine_create(pro_fiber_loop(), wait_in_coroutine, NULL, 0, &coroutine),
            "a coroutine is made");
    pro_coroutine_resume(coroutine, NULL);
    wait_with_a_local();
    pro_coroutine_destroy(coroutine);
    ++*(int *)arg;
    return (pro_result){0};
}

static pro_result recycle(void *arg) {
    (void)arg;
    int done = 0;
    pro_scope *scope;
    require(!pro_scope_create(pro_fiber_loop(), &(pro_scope_options){.limit = 8}, &scope),
            "a scope opens");
    for (int i = 0; i < 10000; i++)
        pro_fork(scope, pro_fiber_run(work, &done, NULL), NULL);
    pro_result result = pro_await(pro_scope_join(scope));
    require(done == 10000, "every fiber ran");
    return result;
}

/* The planted bugs come after the stacks have been used many times. */
static pro_result use_after_return(void *arg) {
    recycle(arg);
    wait_with_a_local();
    return pro_result_of_number(*escaped);
}

static pro_result use_uninitialised(void *arg) {
    recycle(arg);
    int never_set;
    int *volatile hidden = &never_set;
    if (*hidden == 12345) /* NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult): planted */
        puts("a coincidence");
    return (pro_result){0};
}

static pro_result park(void *arg) {
    (void)arg;
    return pro_await(pro_never());
}

static char *stack_top;

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    ptrdiff_t depth = stack_top - (char *)info->si_addr;
    _exit(depth > STACK_BYTES - 16384 && depth < STACK_BYTES + 32768 ? 0 : 3);
}

/* Frames of several pages, each touched once, would step over a guard of one page. */
__attribute__((noinline)) static int recurse(int depth) {
    volatile char *frame = __builtin_alloca(20000);
    frame[0] = 1;
    return depth ? recurse(depth - 1) + frame[0] : 0;
}

static pro_result overflow(void *arg) {
    (void)arg;
    static char spare[1 << 16];
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, NULL);
    sigaction(SIGSEGV, &action, NULL);
    stack_top = __builtin_frame_address(0);
    recurse(100);
    require(false, "the overflow faults");
    return (pro_result){0};
}

/* Returns how many it could spawn. They are cancelled when the caller returns. */
static int park_many(int count, pro_fiber **last) {
    int parked = 0;
    for (*last = NULL; parked < count; parked++) {
        pro_fiber *fiber;
        int error = pro_spawn(pro_fiber_loop(), park, NULL,
                              &(pro_fiber_options){.background = true}, &fiber);
        require(!error || error == PRO_ENOMEM, "a spawn succeeds or gives PRO_ENOMEM");
        if (error)
            break;
        pro_fiber_release(*last);
        *last = fiber;
    }
    pro_yield();
    return parked;
}

/* Overflows the last stack that could be had, which has parked neighbours below it. */
static pro_result crowd(void *arg) {
    pro_fiber *last;
    int parked = park_many(40000, &last);
    fprintf(stderr, "parked %d\n", parked);
    require(parked >= 1000, "many fibers park");
    pro_fiber_cancel(last);
    pro_await(pro_join(last));
    pro_fiber_release(last);
    pro_result result = pro_await(pro_fiber_run(overflow, arg, NULL));
    require(false, pro_result_message(result));
    return result;
}

static pro_result crowd_on_old_kernel(void *arg) {
    old_kernel = true;
    return crowd(arg);
}

static long resident_pages(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    require(file && fgets(text, sizeof text, file), "statm can be read");
    fclose(file);
    return strtol(text + strcspn(text, " "), NULL, 10);
}

static pro_result measure_parked(void *arg) {
    pro_fiber *last;
    require(park_many(10000, &last) == 10000, "all fibers park");
    pro_fiber_release(last);
    require(resident_pages() - *(long *)arg < 11000, "a parked fiber takes one page");
    return (pro_result){0};
}

static pro_result footprint(void *arg) {
    (void)arg;
    long before = resident_pages();
    pro_result result = pro_await(pro_fiber_run(measure_parked, &before, NULL));
    require(resident_pages() - before < 1000, "the pages go back to the system");
    return result;
}

static pro_result no_address_space(void *arg) {
    struct rlimit limit = {.rlim_cur = PRO_STACK_MAX / 2, .rlim_max = PRO_STACK_MAX / 2};
    require(setrlimit(RLIMIT_AS, &limit) == 0, "the limit is set");
    pro_fiber *last;
    require(park_many(10000, &last) < 10000, "spawning comes to an end");
    pro_fiber_release(last);
    pro_coroutine *coroutine;
    require(pro_await(pro_fiber_run(park, arg, NULL)).error == PRO_ENOMEM &&
                pro_coroutine_create(NULL, wait_in_coroutine, arg, PRO_STACK_MAX, &coroutine) ==
                    PRO_ENOMEM,
            "other stacks are refused too");
    return (pro_result){0};
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        pro_fiber_fn *run;
    } scenarios[] = {{"recycle", recycle},
                     {"use-after-return", use_after_return},
                     {"use-uninitialised", use_uninitialised},
                     {"crowd", crowd},
                     {"crowd-on-old-kernel", crowd_on_old_kernel},
                     {"footprint", footprint},
                     {"no-address-space", no_address_space}};
    pro_fiber_fn *run = NULL;
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            run = scenarios[i].run;
    require(run, "the argument names a scenario");
    pro_loop *loop;
    require(!pro_loop_create(&loop, &(pro_loop_options){.backend = "poll"}, NULL), "a loop starts");
    pro_result result = pro_block_on(loop, pro_fiber_run(run, NULL, NULL));
    require(!result.error, pro_result_message(result));
    pro_loop_destroy(loop);
    return 0;
}
