/* plugin-host LIBRARY loads libproactor, or a library that needs it, with dlopen. It runs a fiber,
 * and calls dlclose while a thread and a signal handler of the library are still alive. */
#include <proactor/proactor.h>

#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void *library;

static void *find(const char *name) {
    void *symbol = dlsym(library, name);
    if (!symbol)
        errx(1, "%s", dlerror());
    return symbol;
}

#define LOADED(name) (__extension__(__typeof__(name) *) find(#name))

static void check(int error, const char *step) {
    if (error)
        errx(1, "%s: %s", step, LOADED(pro_strerror)(error));
}

static pro_loop *create_loop(void) {
    pro_loop *loop;
    check(LOADED(pro_loop_create)(&loop, NULL, NULL), "pro_loop_create");
    return loop;
}

static pro_result start_sleeper(void *id) {
    const char *const words[] = {"sleep", "100", NULL};
    pro_result started = LOADED(pro_await)(LOADED(pro_process_start)(words, NULL));
    *(pid_t *)id = (pid_t)LOADED(pro_process_id)(started.pointer);
    LOADED(pro_result_release)(&started);
    return (pro_result){.error = started.error};
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: plugin-host LIBRARY");
    library = dlopen(argv[1], RTLD_NOW);
    if (!library)
        errx(1, "%s", dlerror());

    /* A child that outlives its loop leaves a thread that waits for it. */
    pro_loop *loop = create_loop();
    pid_t child = 0;
    pro_request fiber = LOADED(pro_fiber_run)(start_sleeper, &child, NULL);
    check(LOADED(pro_block_on)(loop, fiber).error, "the fiber");
    check(LOADED(pro_loop_destroy)(loop), "pro_loop_destroy");

    static pro_op subscription;
    pro_request signals = LOADED(pro_signal_each)(PRO_SIGUSR1);
    check(LOADED(pro_submit)(create_loop(), &subscription, signals, NULL, NULL), "pro_submit");

    if (dlclose(library) != 0 || kill(child, SIGKILL) != 0 || raise(SIGUSR1) != 0)
        err(1, "cannot unload the library and send the signals");
    while (kill(child, 0) == 0)
        usleep(1000);
    puts("survived");
    return 0;
}
