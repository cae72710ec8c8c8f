/* Clocks and pages. No process is ever forked. */
#include "os/file.h"
#include "os/inspect.h"
#include "os/system.h"
#include "os/windows/win32.h"

pro_time pro__os_now(void) {
    LARGE_INTEGER ticks;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return ticks.QuadPart / per_second.QuadPart * PRO_SECOND +
           ticks.QuadPart % per_second.QuadPart * PRO_SECOND / per_second.QuadPart;
}

/* The tick count starts from another instant. */
pro_time pro__os_coarse_now(void) {
    return pro__os_now();
}

pro_time pro__os_calendar(void) {
    const int64_t ticks_before_1970 = INT64_C(116444736000000000);
    FILETIME now;
    GetSystemTimePreciseAsFileTime(&now);
    return (((int64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) - ticks_before_1970) * 100;
}

int64_t pro__os_process_id(void) {
    return GetCurrentProcessId();
}

bool pro__os_process_id_changed(const os_fork_guard *guard) {
    (void)guard;
    return false;
}

void pro__os_fork_guard_open(os_fork_guard *guard) {
    static char never_zeroed = 1;
    *guard = (os_fork_guard){.page = &never_zeroed};
}

void pro__os_fork_guard_close(os_fork_guard *guard) {
    (void)guard;
}

void *pro__os_pages_take(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void pro__os_pages_give(void *pages, size_t size) {
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}
