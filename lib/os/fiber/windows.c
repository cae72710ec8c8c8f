/* continuation.h, jump.h and stack.h on the fibers of Windows, which keep exceptions, debuggers and
 * shadow stacks working. Windows makes their stacks itself, so of the one that the caller provides
 * only the top page is real, for the records that lie there. */
#include "os/fiber/continuation.h"
#include "os/fiber/stack.h"

#include <fenv.h>
#include <windows.h>

/* GCC takes the thread's block, which GetCurrentFiber reads, for an array at address 0. */
#pragma GCC diagnostic ignored "-Warray-bounds"

enum {
    PAGE_BYTES = 4096
};

/* It lies on the stack that it suspends. A continuation's first lies just below its `top`. */
typedef struct place {
    void *fiber;
    int status;
} place;

_Static_assert(STACK_RECORD_BYTES + 64 + sizeof(place) <= PAGE_BYTES, "one page holds it all");

/* The thread stays a fiber from then on. */
static bool become_fiber(void) {
    return IsThreadAFiber() || ConvertThreadToFiberEx(NULL, FIBER_FLAG_FLOAT_SWITCH);
}

int pro__jump(void **from, void *to, int status) {
    /* Only a coroutine that moves to another thread can get here unprepared, and cannot fail. */
    while (!become_fiber())
        Sleep(1);
    volatile place here = {GetCurrentFiber(), 0};
    place *there = to;
    there->status = status;
    *from = (place *)&here;
    int rounding = fegetround(); /* Wine ignores FIBER_FLAG_FLOAT_SWITCH */
    SwitchToFiber(there->fiber);
    fesetround(rounding);
    return here.status;
}

int pro__continuation_switch_fully(continuation *self, int to, int status) {
    pro__exceptions_swap(self->exceptions);
    return pro__jump(&self->places[!to], self->places[to], status);
}

static place *first_place(const continuation *self) {
    return (place *)(void *)self->top - 1;
}

static void WINAPI run_on_fiber(void *arg) {
    continuation *self = arg;
    continuation_leave(self, self->function(self));
}

bool pro__continuation_init(continuation *self, void *bottom, size_t size,
                            int (*function)(continuation *self)) {
    if (pro__cxx_search_is_due())
        pro__cxx_search();
    *self = (continuation){.function = function, .top = (char *)bottom + size};
    place *first = first_place(self);
    self->places[SIDE_INSIDE] = first;
    /* Windows takes its guard pages out of what is reserved. */
    first->fiber = become_fiber() ? CreateFiberEx(PAGE_BYTES, size + STACK_GUARD_BYTES,
                                                  FIBER_FLAG_FLOAT_SWITCH, run_on_fiber, self)
                                  : NULL;
    return first->fiber;
}

void pro__continuation_destroy(continuation *self) {
    DeleteFiber(first_place(self)->fiber);
}

char *pro__stack_map(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE, PAGE_NOACCESS);
}

void pro__stack_unmap(char *memory, size_t size) {
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

bool pro__stack_guard(char *guard, size_t size) {
    char *top = guard + STACK_GUARD_BYTES + size;
    return VirtualAlloc(top - PAGE_BYTES, PAGE_BYTES, MEM_COMMIT, PAGE_READWRITE);
}

void pro__stack_discard(char *bottom, size_t size) {
    VirtualAlloc(bottom + size - PAGE_BYTES, PAGE_BYTES, MEM_RESET, PAGE_READWRITE);
}

void pro__stack_renew(char *bottom, size_t size) {
    (void)bottom, (void)size;
}

size_t pro__stack_page_size(void) {
    return PAGE_BYTES;
}
