/* Each fiber and coroutine has C++ exceptions of its own. This is a program and also a plugin. */
#include <proactor/proactor.h>

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace {

void require(bool holds, const char *claim) {
    if (holds)
        return;
    std::fprintf(stderr, "it is not true that %s\n", claim);
    std::_Exit(1);
}

void require_no_exception() {
    require(std::uncaught_exceptions() == 0, "no exception is in flight");
    require(!std::current_exception(), "no exception is being handled");
}

using pause_fn = void(void *arg);

class pauses_while_unwinding {
    pause_fn *pause;
    void *arg;

  public:
    pauses_while_unwinding(pause_fn *function, void *argument) : pause(function), arg(argument) {
    }
    ~pauses_while_unwinding() {
        pause(arg);
        require(std::uncaught_exceptions() == 1, "one exception is in flight");
    }
};

struct failure {
    void *thrower;
};

void require_handling(void *thrower) {
    try {
        throw;
    } catch (const failure &thrown) {
        require(thrown.thrower == thrower, "a rethrow gives the same exception");
    }
}

void throw_and_pause(pause_fn *pause, void *arg) {
    int own = 0;
    require_no_exception();
    try {
        pauses_while_unwinding guard(pause, arg);
        throw failure{&own};
    } catch (...) {
        pause(arg);
        require_handling(&own);
    }
    require_no_exception();
}

void yield_fiber(void * /*unused*/) {
    pro_yield();
}

/* It leaves the coroutine, and the fiber from inside the coroutine. */
void yield_both(void *coroutine) {
    pro_coroutine_yield(static_cast<pro_coroutine *>(coroutine), nullptr);
    pro_yield();
}

void *throw_in_coroutine(pro_coroutine *self, void * /*unused*/) {
    throw_and_pause(yield_both, self);
    return nullptr;
}

pro_result throw_in_fiber(void * /*unused*/) {
    throw_and_pause(yield_fiber, nullptr);
    pro_coroutine *coroutine = nullptr;
    require(!pro_coroutine_create(pro_fiber_loop(), throw_in_coroutine, nullptr, 0, &coroutine),
            "a coroutine starts");
    while (pro_coroutine_resume(coroutine, nullptr) == 0)
        require_no_exception();
    pro_coroutine_destroy(coroutine);
    return {};
}

} // namespace

/* The fibers wait side by side, each in the middle of its own exception. */
static pro_result check_in_fiber(void * /*unused*/) {
    pro_fiber *other = nullptr;
    require(!pro_spawn(pro_fiber_loop(), throw_in_fiber, nullptr, nullptr, &other), "it starts");
    pro_fiber_release(other);
    throw_in_fiber(nullptr);
    pro_request fiber = pro_fiber_run(throw_in_fiber, nullptr, nullptr);
    const pro_request fibers[] = {fiber, fiber, fiber};
    return pro_await(pro_all(fibers, nullptr, 3));
}

/* For a fiber that has just loaded the plugin. It makes no other, so only a switch can notice. */
extern "C" void throw_at_once() {
    throw_and_pause(yield_fiber, nullptr);
}

extern "C" void check_no_exception() {
    require_no_exception();
}

/* The loop runs in a catch block, whose exception is none of the fibers' business. */
extern "C" void check_on_loop(pro_loop *loop) {
    try {
        throw failure{loop};
    } catch (...) {
        pro_result result = pro_block_on(loop, pro_fiber_run(check_in_fiber, nullptr, nullptr));
        require(!result.error, "the fibers succeed");
        require_handling(loop);
    }
    require_no_exception();
}

int main() { // NOLINT(bugprone-exception-escape): all are caught
    pro_loop *loop = nullptr;
    require(!pro_loop_create(&loop, nullptr, nullptr), "a loop starts");
    check_on_loop(loop);
    return pro_loop_destroy(loop);
}
