#include "os/fiber/continuation.h"

#include "os/fiber/checkers.h"

/* Covers the frames that never return, and is less than the smallest stack. */
enum {
    BASE_FRAMES_BYTES = 8192
};

/* Either side may be on any stack, since coroutines nest, so each switch asks the sanitizers where
 * it came from. Whatever resumes `from` comes from `to`. */
int pro__continuation_switch_sanitized(continuation_side *from, continuation_side *to, int status) {
    void *fake_stack = NULL;
    void *place = to->place;
    if (HAS_ASAN)
        __sanitizer_start_switch_fiber(&fake_stack, to->asan_bottom, to->asan_size);
    if (HAS_TSAN) {
        from->tsan_fiber = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan_fiber, 0);
    }
    status = pro__jump(&from->place, place, status);
    if (HAS_ASAN)
        __sanitizer_finish_switch_fiber(fake_stack, &to->asan_bottom, &to->asan_size);
    return status;
}

static void run_on_stack(void *arg) {
    continuation *self = arg;
    continuation_side *outside = &self->outside;
    if (HAS_ASAN)
        __sanitizer_finish_switch_fiber(NULL, &outside->asan_bottom, &outside->asan_size);
    int status = self->function(self);
    if (HAS_ASAN) /* NULL frees this stack's fake frames */
        __sanitizer_start_switch_fiber(NULL, outside->asan_bottom, outside->asan_size);
    if (HAS_TSAN)
        __tsan_switch_to_fiber(outside->tsan_fiber, 0);
    pro__jump(&self->inside.place, outside->place, status);
}

bool pro__continuation_init(continuation *self, void *bottom, size_t size,
                            int (*function)(continuation *self)) {
    self->function = function;
    self->top = (char *)bottom + size;
    self->sanitized = HAS_ASAN || HAS_TSAN;
    self->tsan_fiber = HAS_TSAN ? __tsan_create_fiber(0) : NULL;
    self->valgrind_stack = VALGRIND_STACK_REGISTER(bottom, self->top - 1);
    self->inside = (continuation_side){.place = pro__jump_prepare(bottom, size, run_on_stack, self),
                                       .asan_bottom = bottom,
                                       .asan_size = size,
                                       .tsan_fiber = self->tsan_fiber};
    return true;
}

void pro__continuation_destroy(continuation *self) {
    VALGRIND_STACK_DEREGISTER(self->valgrind_stack);
    if (HAS_TSAN)
        __tsan_destroy_fiber(self->tsan_fiber);
    if (HAS_ASAN)
        __asan_unpoison_memory_region(self->top - BASE_FRAMES_BYTES, BASE_FRAMES_BYTES);
}
