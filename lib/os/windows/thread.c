/* Threads, their locks, and the CPUs that they run on. */
#include "os/cpus.h"
#include "os/system.h"
#include "os/windows/win32.h"

#include <process.h>
#include <stdatomic.h>

_Static_assert(sizeof(os_mutex) == sizeof(SRWLOCK) &&
                   sizeof(os_condition) == sizeof(CONDITION_VARIABLE),
               "they are the system's own");

uint64_t pro__os_thread_id(void) {
    static _Atomic uint64_t latest;
    static _Thread_local uint64_t own;
    if (!own)
        own = ++latest; /* Windows reuses its own numbers at once */
    return own;
}

typedef struct thread_start {
    void *(*run)(void *);
    void *arg;
} thread_start;

static unsigned __stdcall thread_main(void *arg) {
    thread_start start = *(thread_start *)arg;
    free(arg);
    start.run(start.arg);
    return 0;
}

int pro__os_thread_start(os_thread *thread, const char *name, void *(*run)(void *), void *arg) {
    (void)name;
    thread_start *start = malloc(sizeof *start);
    if (!start)
        return -ENOMEM;
    *start = (thread_start){run, arg};
    *thread = (HANDLE)_beginthreadex(NULL, 0, thread_main, start, CREATE_SUSPENDED, NULL);
    if (!*thread) {
        free(start);
        return -EAGAIN;
    }
    ResumeThread(*thread); /* only now, since it may read `*thread` */
    return 0;
}

void pro__os_thread_join(os_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

/* Nobody waits for the thread, so FreeLibrary must not unmap its code. */
void pro__os_thread_detach(os_thread thread) {
    static const WCHAR in_this_module = 0;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       &in_this_module, &(HMODULE){NULL});
    CloseHandle(thread);
}

void pro__os_thread_yield(void) {
    SwitchToThread();
}

void pro__os_mutex_init(os_mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void pro__os_mutex_destroy(os_mutex *mutex) {
    (void)mutex;
}

void pro__os_lock(os_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void pro__os_unlock(os_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void pro__os_condition_init(os_condition *condition) {
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void pro__os_condition_destroy(os_condition *condition) {
    (void)condition;
}

void pro__os_condition_wait(os_condition *condition, os_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void pro__os_condition_signal(os_condition *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void pro__os_condition_broadcast(os_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

/* Within one processor group, of at most 64. It is 0 for a process that spans several. */
static DWORD_PTR allowed_cpus(void) {
    DWORD_PTR process = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &process, &(DWORD_PTR){0});
    return process;
}

unsigned pro__os_cpu_count(void) {
    DWORD_PTR allowed = allowed_cpus();
    return allowed ? (unsigned)__builtin_popcountll(allowed)
                   : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

void pro__os_pin(os_pin *pin, size_t share, size_t shares) {
    (void)pin;
    DWORD_PTR left = allowed_cpus();
    size_t count = (size_t)__builtin_popcountll(left);
    DWORD_PTR mine = 0;
    for (size_t rank = 0; left; rank++, left &= left - 1)
        if (shares > count ? rank == share % count : rank * shares / count == share)
            mine |= left & -left;
    if (mine)
        SetThreadAffinityMask(GetCurrentThread(), mine);
}

/* A new thread gets the CPUs of its process, not those of its maker, so these have no work.
 */

void pro__os_pin_suspend(void) {
}

void pro__os_pin_resume(void) {
}
