/* Runs the tests on Windows, each on a thread of its own. Starting a process takes longer than most
 * tests, so they share one child, and only a failure makes the rest start in another. */
#ifndef TEST_RUNNER_FORK
#define TEST_RUNNER_FORK
#endif
#include "runner.h"

#include <process.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

/* Tells a child how many tests to pass over. */
#define START_VARIABLE "PROACTOR_TEST_START"

/* A child's exit code has these, unless it has died. */
typedef union report {
    struct {
        unsigned done : 12;
        unsigned skipped : 12;
        unsigned failed : 1;
        unsigned mark : 7;
    };
    DWORD code;
} report;

enum {
    REPORT_MARK = 0x15
};

static runner_entry *entries;
static runner_entry **last_link = &entries;

static const char *running;
static report progress = {.mark = REPORT_MARK};

void runner_add(runner_entry *entry) {
    *last_link = entry;
    last_link = &entry->next;
}

/* The linker sorts by what follows the dollar, which puts every PER_TEST static between these. */
__attribute__((section(".fresh$a"))) static char fresh_start;
__attribute__((section(".fresh$z"))) static char fresh_end;

void runner_enter(void) {
    volatile uintptr_t start = (uintptr_t)&fresh_start; /* to the compiler it is one byte */
    memset((void *)start, 0, (uintptr_t)&fresh_end - start);
}

static _Noreturn void end_child(bool failed) {
    if (failed)
        (void)fprintf(stderr, "[FAIL] %s\n", running);
    (void)fflush(NULL);
    progress.failed = failed;
    TerminateProcess(GetCurrentProcess(), progress.code);
    abort();
}

void runner_fail(const char *file, int line, const char *message) {
    (void)fprintf(stderr, "%s:%d: %s\n", file, line, message);
    end_child(true);
}

void runner_skip(const char *reason) {
    (void)fprintf(stderr, "%s\n[SKIP] %s\n", reason, running);
    progress.skipped++;
    ExitThread(0);
}

static LONG WINAPI on_crash(EXCEPTION_POINTERS *crash) {
    (void)fprintf(stderr, "exception %lx at %p\n", crash->ExceptionRecord->ExceptionCode,
                  crash->ExceptionRecord->ExceptionAddress);
    end_child(true);
}

static unsigned __stdcall run_entry(void *entry) {
    ((const runner_entry *)entry)->run();
    return 0;
}

static void run(const runner_entry *entry, DWORD limit_seconds) {
    running = entry->title;
    HANDLE thread = (HANDLE)_beginthreadex(NULL, 8 << 20, run_entry, (void *)entry,
                                           STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    if (!thread || WaitForSingleObject(thread, limit_seconds * 1000) != WAIT_OBJECT_0)
        runner_fail(__FILE__, __LINE__, thread ? "timed out" : "cannot start a thread");
    CloseHandle(thread);
}

/* A star may end the pattern. */
static bool matches(const char *pattern, const char *title) {
    size_t fixed = strcspn(pattern, "*");
    return strncmp(pattern, title, fixed + !pattern[fixed]) == 0;
}

static _Noreturn void run_in_child(const char *pattern, unsigned start, DWORD limit_seconds) {
    SetUnhandledExceptionFilter(on_crash);
    for (const runner_entry *entry = entries; entry; entry = entry->next)
        if (matches(pattern, entry->title) && progress.done++ >= start)
            run(entry, limit_seconds);
    end_child(false);
}

static report start_child(unsigned start) {
    char number[16];
    (void)snprintf(number, sizeof number, "%u", start);
    SetEnvironmentVariableA(START_VARIABLE, number);
    WCHAR program[MAX_PATH];
    GetModuleFileNameW(NULL, program, MAX_PATH);
    PROCESS_INFORMATION child;
    report outcome = {.code = 0};
    if (CreateProcessW(program, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL,
                       &(STARTUPINFOW){.cb = sizeof(STARTUPINFOW)}, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &outcome.code);
        CloseHandle(child.hThread);
        CloseHandle(child.hProcess);
    }
    return outcome;
}

bool runner_run_all(int argc, char **argv) {
    const char *pattern = "*";
    DWORD limit_seconds = TEST_TIME_LIMIT_SECONDS;
    for (int i = 1; i < argc; i += 2) {
        if (i + 1 < argc && strcmp(argv[i], "--filter") == 0) {
            pattern = argv[i + 1];
        } else if (i + 1 < argc && strcmp(argv[i], "--timeout") == 0) {
            limit_seconds = strtoul(argv[i + 1], NULL, 10);
        } else {
            (void)fprintf(stderr, "usage: %s [--filter SUITE/NAME] [--timeout SECONDS]\n", argv[0]);
            return false;
        }
    }
    const char *start = getenv(START_VARIABLE);
    if (start)
        run_in_child(pattern, strtoul(start, NULL, 10), limit_seconds);

    unsigned failing = 0;
    unsigned skipped = 0;
    report latest = {.code = 0};
    do {
        latest = start_child(latest.done);
        if (latest.mark != REPORT_MARK) {
            (void)fprintf(stderr, "[FAIL] the process of the tests ended with %lx\n", latest.code);
            return false;
        }
        failing += latest.failed;
        skipped += latest.skipped;
    } while (latest.failed);
    (void)fprintf(stderr, "Tested: %u | Failing: %u | Skipped: %u\n", (unsigned)latest.done,
                  failing, skipped);
    return latest.done > 0 && failing == 0;
}
