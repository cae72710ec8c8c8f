/* A failed assertion, a bad pointer, a sanitizer's report or a call of exit ends the whole process.
 * The seed must not be lost with it. */
#include "sim/explore/replay.h"
#include "sim/host/thread.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __ELF__
__attribute__((weak, visibility("default"))) void
__sanitizer_set_death_callback(void (*)(void)); /* NOLINT(*reserved-identifier*) */
#endif

#define SIGNAL_STACK_BYTES ((size_t)256 * 1024)

static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction previous[sizeof crashes / sizeof *crashes];

static void name_the_run(void) {
    const pro_sim *sim = pro__sim_current_world;
    const pro_sim_host *host = pro__sim_current_host();
    if (!sim)
        return;
    pro__sim_current_world = NULL; /* one end can come by several of these ways */
    char run[sizeof((pro_sim_outcome *)0)->replay];
    char line[512];
    pro__sim_replay_describe(sim, run, sizeof run);
    int size = snprintf(
        line, sizeof line,
        "The process ended inside a simulation%s%s. Replay it with PROACTOR_SIM_REPLAY=%s\n",
        host ? ", on the host " : "", host ? host->name : "", run);
    (void)!write(STDERR_FILENO, line, (size_t)size);
}

/* A fault comes again when this returns, and then goes to the handler that was there before. */
static void on_crash(int signal, siginfo_t *info, void *context) {
    (void)context;
    name_the_run();
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        if (crashes[i] == signal)
            sigaction(signal, &previous[i], NULL);
    if (signal == SIGABRT || info->si_code <= 0)
        (void)raise(signal);
}

static void install(void) {
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++)
        sigaction(crashes[i], &action, &previous[i]);
    (void)atexit(name_the_run);
#ifdef __ELF__
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(name_the_run);
#endif
}

void pro__sim_watch_for_crashes(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

void *pro__sim_signal_stack_open(void) {
    stack_t stack;
    if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
        return NULL;
    stack = (stack_t){.ss_sp = malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    if (stack.ss_sp && sigaltstack(&stack, NULL) == 0)
        return stack.ss_sp;
    free(stack.ss_sp);
    return NULL;
}

/* macOS checks the size even of a stack that is disabled. */
void pro__sim_signal_stack_close(void *stack) {
    if (stack)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE, .ss_size = SIGNAL_STACK_BYTES}, NULL);
    free(stack);
}
