/* A console's control events, as signals. Windows calls the handler on a thread of its own. */
#include "os/signal.h"
#include "os/windows/win32.h"

#include <signal.h>

#define FROM_CONSOLE (PRO_SIGINT | PRO_SIGQUIT | PRO_SIGHUP | PRO_SIGTERM)

static SRWLOCK lock = SRWLOCK_INIT;
static _Atomic(os_subscriber *) first;

static const struct {
    unsigned signal;
    int native;
} numbers[] = {{PRO_SIGINT, SIGINT},   {PRO_SIGTERM, SIGTERM}, {PRO_SIGQUIT, SIGBREAK},
               {PRO_SIGABRT, SIGABRT}, {PRO_SIGSEGV, SIGSEGV}, {PRO_SIGFPE, SIGFPE},
               {PRO_SIGILL, SIGILL}};

int pro_signal_to_native(unsigned signal) {
    size_t i = sizeof numbers / sizeof *numbers;
    while (i && numbers[i - 1].signal != signal)
        i--;
    return i ? numbers[i - 1].native : 0;
}

unsigned pro_signal_from_native(int native) {
    size_t i = sizeof numbers / sizeof *numbers;
    while (i && numbers[i - 1].native != native)
        i--;
    return i ? numbers[i - 1].signal : 0;
}

bool pro__os_can_subscribe(unsigned signals) {
    return signals && signals < PRO_SIGCONT << 1;
}

static unsigned signal_for(DWORD event) {
    switch (event) {
    case CTRL_C_EVENT:
        return PRO_SIGINT;
    case CTRL_BREAK_EVENT:
        return PRO_SIGQUIT;
    case CTRL_CLOSE_EVENT:
        return PRO_SIGHUP;
    case CTRL_SHUTDOWN_EVENT:
        return PRO_SIGTERM;
    default:
        return 0;
    }
}

/* An event that nobody wants goes on to the handlers that were there before. */
static BOOL WINAPI fan_out(DWORD event) {
    unsigned signal = signal_for(event);
    bool wanted = false;
    AcquireSRWLockShared(&lock);
    for (os_subscriber *each = first; each; each = each->next) {
        if (!(each->wanted & signal))
            continue;
        wanted = true;
        atomic_fetch_or(&each->arrived, signal);
        pro__os_waker_signal(&each->waker);
    }
    ReleaseSRWLockShared(&lock);
    /* After these two, the process ends once this returns, or else when Windows loses patience. */
    if (wanted && signal & (PRO_SIGHUP | PRO_SIGTERM))
        Sleep(INFINITE);
    return wanted;
}

/* It is never removed: that waits for a running handler, and one may be sleeping for good. */
static BOOL CALLBACK install(INIT_ONCE *once, void *arg, void **result) {
    (void)once, (void)arg, (void)result;
    DWORD how = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    return GetModuleHandleExW(how, (const WCHAR *)&lock, &(HMODULE){NULL}) &&
           SetConsoleCtrlHandler(fan_out, TRUE);
}

int pro__os_subscribe(os_subscriber *subscriber) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    if (!(subscriber->wanted & FROM_CONSOLE))
        return -EOPNOTSUPP;
    if (!InitOnceExecuteOnce(&once, install, NULL, NULL))
        return win32_last_error();
    AcquireSRWLockExclusive(&lock);
    subscriber_insert(&first, subscriber);
    ReleaseSRWLockExclusive(&lock);
    return 0;
}

void pro__os_unsubscribe(os_subscriber *subscriber) {
    AcquireSRWLockExclusive(&lock);
    subscriber_remove(subscriber);
    ReleaseSRWLockExclusive(&lock);
}
