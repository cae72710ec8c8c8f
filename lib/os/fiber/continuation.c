#include "os/fiber/continuation.h"

#include "os/fiber/checkers.h"
#include "os/fiber/stack.h"
#include "os/substitute.h"

/* Covers the frames that never return, and is less than the smallest stack. */
enum {
    BASE_FRAMES_BYTES = 8192
};

#define SEARCH_STACK_BYTES ((size_t)256 * 1024)

/* Either side may be on any stack, since coroutines nest, so each switch asks the sanitizers where
 * it came from. Whatever resumes this side comes from the other. */
__attribute__((noinline)) static int jump_sanitized(continuation *self, int to, int status) {
    continuation_side *other = &self->sides[to];
    continuation_side *own = &self->sides[!to];
    void *place = self->places[to];
    if (HAS_ASAN)
        __sanitizer_start_switch_fiber(&own->asan_fake_stack, other->asan_bottom, other->asan_size);
    if (HAS_TSAN) {
        own->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(other->tsan_fiber, 0);
    }
    status = pro__jump(&self->places[!to], place, status);
    if (HAS_ASAN) {
        __sanitizer_finish_switch_fiber(own->asan_fake_stack, &other->asan_bottom,
                                        &other->asan_size);
        own->asan_fake_stack = NULL;
    }
    return status;
}

static int search(continuation *self) {
    (void)self;
    pro__cxx_search();
    return 0;
}

static void run_on_stack(void *arg) {
    continuation *self = arg;
    continuation_side *outside = &self->sides[SIDE_OUTSIDE];
    if (HAS_ASAN)
        __sanitizer_finish_switch_fiber(NULL, &outside->asan_bottom, &outside->asan_size);
    int status = self->function(self);
    if (self->function != search)
        pro__exceptions_swap(self->exceptions);
    void *place = self->places[SIDE_OUTSIDE];
    if (HAS_ASAN) /* NULL frees this stack's fake frames */
        __sanitizer_start_switch_fiber(NULL, outside->asan_bottom, outside->asan_size);
    if (HAS_TSAN)
        __tsan_switch_to_fiber(outside->tsan_fiber, 0);
    pro__jump(&self->places[SIDE_INSIDE], place, status);
}

static void prepare(continuation *self, void *bottom, size_t size,
                    int (*function)(continuation *self)) {
    self->function = function;
    self->top = (char *)bottom + size;
    self->sanitized = HAS_ASAN || HAS_TSAN;
    self->tsan_fiber = HAS_TSAN ? __tsan_create_fiber(0) : NULL;
    self->valgrind_stack = VALGRIND_STACK_REGISTER(bottom, self->top - 1);
    self->places[SIDE_INSIDE] = pro__jump_prepare(bottom, size, run_on_stack, self);
    self->sides[SIDE_INSIDE] = (continuation_side){
        .asan_bottom = bottom, .asan_size = size, .tsan_fiber = self->tsan_fiber};
}

/* The caller's stack may be a small one. Without memory, the search stays due. */
__attribute__((noinline)) static void search_on_own_stack(void) {
    char *memory = pro__stack_map(SEARCH_STACK_BYTES);
    if (!memory)
        return;
    continuation searching = {0};
    prepare(&searching, memory, SEARCH_STACK_BYTES, search);
    jump_sanitized(&searching, SIDE_INSIDE, 0);
    pro__continuation_destroy(&searching);
    pro__stack_unmap(memory, SEARCH_STACK_BYTES);
}

/* Once one runtime is known, only a new continuation looks for more. */
int pro__continuation_switch_fully(continuation *self, int to, int status) {
    if (!pro__cxx_is_known() && pro__cxx_search_is_due())
        search_on_own_stack();
    pro__exceptions_swap(self->exceptions);
    if (self->sanitized)
        return jump_sanitized(self, to, status);
    return pro__jump(&self->places[!to], self->places[to], status);
}

static void release(void *self, size_t size) {
    (void)size;
    pro__continuation_destroy(self);
}

bool pro__continuation_init(continuation *self, void *bottom, size_t size,
                            int (*function)(continuation *self)) {
    if (pro__cxx_search_is_due())
        search_on_own_stack();
    prepare(self, bottom, size, function);
    os_own(self, release);
    return true;
}

/* ASan frees a fake stack only on leaving it for good, so this pretends to enter it first. */
__attribute__((no_sanitize_address)) static void free_fake_stack(void *abandoned) {
    if (!HAS_ASAN) /* without optimisation, nothing else keeps the calls from the linker */
        return;
    void *own;
    const void *bottom;
    size_t size;
    __sanitizer_start_switch_fiber(&own, NULL, 0);
    __sanitizer_finish_switch_fiber(abandoned, &bottom, &size);
    __sanitizer_start_switch_fiber(NULL, bottom, size);
    __sanitizer_finish_switch_fiber(own, NULL, NULL);
}

void pro__continuation_destroy(continuation *self) {
    os_disown(self);
    for (size_t i = 0; HAS_ASAN && i < 2; i++) /* a simulated host was killed in it */
        if (self->sides[i].asan_fake_stack)
            free_fake_stack(self->sides[i].asan_fake_stack);
    VALGRIND_STACK_DEREGISTER(self->valgrind_stack);
    if (HAS_TSAN)
        __tsan_destroy_fiber(self->tsan_fiber);
    if (HAS_ASAN)
        __asan_unpoison_memory_region(self->top - BASE_FRAMES_BYTES, BASE_FRAMES_BYTES);
}
