/* jump.h for every other processor. It is far slower: each jump sets the signal mask. */
#include "os/fiber/jump.h"

#include <stdint.h>
#include <ucontext.h>

/* It lies on the stack that it suspends. */
typedef struct place {
    ucontext_t registers;
    int status;
    void (*entry)(void *);
    void *arg;
} place;

/* makecontext passes only ints. */
static void stack_base(unsigned high, unsigned low) {
    place *first = (place *)(uintptr_t)((uint64_t)high << 32 | low);
    first->entry(first->arg);
}

void *pro__jump_prepare(void *bottom, size_t size, void (*entry)(void *), void *arg) {
    size_t below = (size - sizeof(place)) & ~(size_t)63;
    place *first = (place *)(void *)((char *)bottom + below);
    *first = (place){.entry = entry, .arg = arg};
    getcontext(&first->registers);
    first->registers.uc_stack = (stack_t){.ss_sp = bottom, .ss_size = below};
    first->registers.uc_link = NULL;
    uint64_t address = (uintptr_t)first;
    makecontext(&first->registers, (void (*)(void))stack_base, 2, (unsigned)(address >> 32),
                (unsigned)address);
    return first;
}

/* On a stack's last jump, ASan has already freed the fake stack that `here` would be put on. */
__attribute__((no_sanitize("address"))) int pro__jump(void **from, void *to, int status) {
    place here;
    here.registers.uc_stack = (stack_t){0}; /* ASan's swapcontext reads it */
    here.status = 0;
    place *there = to;
    there->status = status;
    *from = &here;
    swapcontext(&here.registers, &there->registers);
    return here.status; /* NOLINT(clang-analyzer-core.StackAddressEscape): used only until now */
}
