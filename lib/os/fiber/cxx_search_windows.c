/* Finding MinGW's C++ runtimes, which are linked into the program or have well-known names. */
#include "os/fiber/exceptions.h"

#include <windows.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the ABI's name */
extern cxx_runtime __cxa_get_globals __attribute__((weak));
/* GCC for MinGW forgets that a function is weak if code only takes its address. */
static cxx_runtime *const volatile linked_runtime = __cxa_get_globals;

static void *const nothing_more = NULL;

bool pro__cxx_search_is_due(void) {
    return !pro__cxx_is_known();
}

/* The hint stops switches from searching, so only a new fiber or coroutine does. */
void pro__cxx_search(void) {
    static const wchar_t *const names[] = {L"libstdc++-6.dll", L"libc++.dll"};
    pro__cxx_add(linked_runtime);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        HMODULE module;
        if (GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN, names[i], &module))
            pro__cxx_add(
                (cxx_runtime *)(void (*)(void))GetProcAddress(module, "__cxa_get_globals"));
    }
    pro__cxx_set_hint(&nothing_more);
}
