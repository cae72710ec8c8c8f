/* C++20: owning handles, and coroutines that co_await any request. docs/languages.md is the guide.
 *
 * It is only a header, over the C library, whose functions still make the requests. An object may
 * be used only on its loop's thread.
 */
#ifndef PROACTOR_PROACTOR_HPP
#define PROACTOR_PROACTOR_HPP

#ifndef __cpp_impl_coroutine
#error "proactor.hpp needs C++20 coroutines: compile with -std=c++20"
#endif

#include <proactor/proactor.h>

#include <coroutine>
#include <exception>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

namespace proactor {

/* ---- Values ---- */

/* A PRO_E* code as an exception. */
class error : public std::runtime_error {
  public:
    explicit error(int code, const char *message = nullptr)
        : std::runtime_error(message ? message : pro_strerror(code)), code_(code) {
    }
    int code() const noexcept {
        return code_;
    }

  private:
    int code_;
};

/* Throws unless `code`, as the C functions return it, is 0. */
inline void check(int code) {
    if (code)
        throw error(code);
}

/* One reference to a pro_handle, or none. A copy is another, and the last closes the handle. */
class handle {
  public:
    handle() noexcept = default;
    /* Takes over the caller's reference. */
    explicit handle(pro_handle *owned) noexcept : raw_(owned) {
    }
    handle(const handle &other) noexcept : raw_(pro_handle_retain(other.raw_)) {
    }
    handle(handle &&other) noexcept : raw_(other.release()) {
    }
    handle &operator=(handle other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~handle() {
        pro_handle_release(raw_);
    }

    pro_handle *get() const noexcept {
        return raw_;
    }
    /* Not from a temporary, whose pointer would dangle. */
    operator pro_handle *() const &noexcept {
        return raw_;
    }
    operator pro_handle *() const && = delete;
    /* Gives the reference to the caller. */
    pro_handle *release() noexcept {
        return std::exchange(raw_, nullptr);
    }
    /* Empties it, for a C function to fill: pro_pipe(loop, reader.out(), writer.out()). */
    pro_handle **out() noexcept {
        pro_handle_release(release());
        return &raw_;
    }

  private:
    pro_handle *raw_ = nullptr;
};

namespace detail {
struct buffer_releaser {
    void operator()(pro_buffer *lent) const noexcept {
        pro_buffer_release(lent);
    }
};
} // namespace detail

/* A pool buffer. pro_send consumes one: pro_send(socket, data.release()). */
using buffer = std::unique_ptr<pro_buffer, detail::buffer_releaser>;

/* A pro_result that releases its value. `->` reaches the fields, such as `error` and `bytes`. */
class result {
  public:
    result() noexcept = default;
    explicit result(pro_result owned) noexcept : raw_(owned) {
    }
    result(result &&other) noexcept : raw_(other.release()) {
    }
    result &operator=(result other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~result() {
        pro_result_release(&raw_);
    }

    const pro_result *operator->() const noexcept {
        return &raw_;
    }
    /* Whether the request succeeded. */
    explicit operator bool() const noexcept {
        return !raw_.error;
    }
    /* Throws if the request failed. */
    void check() const {
        if (raw_.error)
            throw error(raw_.error, pro_result_message(raw_));
    }
    /* These two throw the request's error, or PRO_EINVAL if there is no such value. */
    handle take_handle() {
        return handle(take(PRO_VALUE_HANDLE).handle);
    }
    buffer take_buffer() {
        return buffer(take(PRO_VALUE_BUFFER).buffer);
    }
    /* The bytes of a buffer, valid while the result has it. Empty for any other value. */
    std::string_view text() const noexcept {
        if (raw_.type != PRO_VALUE_BUFFER)
            return {};
        return {raw_.buffer->data, raw_.buffer->size};
    }
    /* Gives the value to the caller. */
    pro_result release() noexcept {
        pro_result whole = raw_;
        raw_.type = PRO_VALUE_NONE;
        raw_.number = 0;
        raw_.destroy = nullptr;
        return whole;
    }

  private:
    pro_result take(pro_value_type type) {
        check();
        if (raw_.type != type)
            throw error(PRO_EINVAL, "the result holds no such value");
        return release();
    }

    pro_result raw_{};
};

/* ---- What tasks are made of. Programs use none of this. ---- */

template <class T = void> class task;

namespace detail {

/* The part of a task's promise that does not depend on its type.
 *
 * Tasks form a tree: the parent is the task that started it. A frame is held while its code runs,
 * while it waits for an op, and while any child is held. It is freed only when it has no hold and
 * no owner. A stopped task never runs again, and only waits for its holds to end. */
struct frame {
    std::coroutine_handle<> coroutine;
    pro_loop *loop = nullptr; /* null until it starts */
    pro_op op{};
    pro_op *pending = nullptr; /* `op`, or a stream's */
    result outcome;            /* of that op */
    std::exception_ptr exception;
    void (*on_exception)(std::exception_ptr) = nullptr;

    frame *parent = nullptr, *first_child = nullptr, *previous = nullptr, *next = nullptr;
    frame *awaited = nullptr, *waiter = nullptr;
    frame *successor = nullptr; /* runs when this one suspends */
    size_t holds = 0;
    bool owned = true, cancelled = false, stopped = false, finished = false;

    frame() noexcept = default;
    frame(const frame &) = delete;
    frame &operator=(const frame &) = delete;
    ~frame() {
        while (first_child)
            first_child->leave_parent();
        leave_parent();
    }

    void join_parent(frame &starter) noexcept {
        parent = &starter;
        loop = starter.loop;
        cancelled |= starter.cancelled;
        next = std::exchange(starter.first_child, this);
        if (next)
            next->previous = this;
    }

    void leave_parent() noexcept {
        if (!parent)
            return;
        (previous ? previous->next : parent->first_child) = next;
        if (next)
            next->previous = previous;
        parent = previous = next = nullptr;
    }

    void hold() noexcept {
        for (frame *each = this; each && each->holds++ == 0;)
            each = each->parent;
    }

    static void drop_hold(frame *each) noexcept {
        while (each && --each->holds == 0) {
            frame *above = each->parent;
            if (!each->owned && (each->stopped || each->finished)) {
                each->holds = 1; /* its locals own children, whose ends must not come back here */
                each->coroutine.destroy();
            }
            each = above;
        }
    }

    /* Runs a task that the caller has held, and then those that it hands over to. A loop, because
     * compilers do not always make a transfer between coroutines a tail call. */
    static void run(frame *each) noexcept {
        while (each) {
            if (!each->stopped)
                each->coroutine.resume();
            frame *following = std::exchange(each->successor, nullptr);
            if (following)
                following->hold();
            drop_hold(each);
            each = following;
        }
    }

    static void on_completion(pro_op *, pro_result completed, void *arg) noexcept {
        auto *self = static_cast<frame *>(arg);
        self->pending = nullptr;
        self->outcome = result(completed);
        run(self);
    }

    /* Cancelled before its launch, a request does not start, unless it is one like pro_close. */
    int submit(const pro_request &request) noexcept {
        int refusal = (cancelled ? pro_hold : pro_submit)(loop, &op, request, on_completion, this);
        if (refusal)
            return refusal;
        pending = &op;
        hold();
        if (cancelled)
            pro_cancel(&op);
        return 0;
    }

    void cancel() noexcept {
        if (finished || std::exchange(cancelled, true))
            return;
        pro_cancel(pending);
        for (frame *child = first_child; child; child = child->next)
            child->cancel();
        if (awaited)
            awaited->cancel();
    }

    /* It frees nothing and runs no task, so the tree stays as it is during the walk. */
    void stop() noexcept {
        if (std::exchange(stopped, true))
            return;
        pro_cancel(pending);
        if (awaited)
            std::exchange(awaited, nullptr)->waiter = nullptr;
        for (frame *child = first_child; child; child = child->next)
            child->stop();
        if (frame *left = std::exchange(waiter, nullptr)) {
            left->awaited = nullptr;
            left->submit(pro_nop());
        }
        if (!owned && !holds) /* no other completion would come to free it */
            submit(pro_nop());
    }

    void disown(bool stops) noexcept {
        hold();
        owned = false;
        if (stops)
            stop();
        drop_hold(this);
    }

    /* Children that are still running have owners elsewhere or are detached, and go on alone. */
    void finish() noexcept {
        finished = true;
        for (frame *child = first_child, *after; child; child = after) {
            after = child->next;
            if (!child->stopped) {
                holds -= child->holds != 0;
                child->leave_parent();
            }
        }
        successor = waiter;
        report();
    }

    void report() noexcept {
        if (exception && on_exception)
            on_exception(std::exchange(exception, nullptr));
    }
};

struct final_awaiter : std::suspend_always {
    frame &self;
    void await_suspend(std::coroutine_handle<>) const noexcept {
        self.finish();
    }
};

struct request_awaiter : std::suspend_always {
    frame &self;
    pro_request request;

    bool await_suspend(std::coroutine_handle<>) noexcept {
        if (self.stopped) {
            pro_request_discard(request);
            return true;
        }
        if (pro_request_repeats(request)) {
            pro_request_discard(request);
            request = pro_fail(PRO_EINVAL);
        }
        int refusal = self.submit(request);
        if (refusal)
            self.outcome = result(pro_result_of_error(refusal));
        return !refusal;
    }
    result await_resume() const noexcept {
        return std::move(self.outcome);
    }
};

/* For what does not wait. A stopped task still gets no further. */
template <class T> struct ready_awaiter : std::suspend_always {
    frame &self;
    T value;
    bool await_ready() const noexcept {
        return !self.stopped;
    }
    T await_resume() noexcept {
        return std::move(value);
    }
};

/* It is on the heap, because a stream's destructor cannot wait for the final completion. */
struct stream_state {
    pro_op op{};
    pro_loop *loop = nullptr;
    frame *waiter = nullptr;
    pro_result last{}; /* which has no value */
    bool owned = true;

    static void on_result(pro_op *op, pro_result delivered, void *arg) noexcept {
        auto *self = static_cast<stream_state *>(arg);
        frame *receiver = std::exchange(self->waiter, nullptr);
        if (!delivered.more && !self->owned)
            delete self;
        else if (!delivered.more)
            self->last = delivered;
        if (receiver)
            frame::on_completion(op, delivered, receiver);
        if (delivered.more && !self->waiter)
            pro_pause(op);
    }
};

struct stream_disowner {
    void operator()(stream_state *state) const noexcept {
        state->owned = false;
        if (pro_in_flight(&state->op))
            pro_cancel(&state->op);
        else
            delete state;
    }
};

struct next_result {
    stream_state *state;
};

struct stream_awaiter : std::suspend_always {
    frame &self;
    stream_state *state;

    bool await_suspend(std::coroutine_handle<>) const noexcept {
        if (self.stopped)
            return true;
        int refusal = !state || state->loop != self.loop ? PRO_EINVAL
                      : state->waiter                    ? PRO_EBUSY
                                                         : 0;
        if (refusal || !pro_in_flight(&state->op)) {
            self.outcome = result(refusal ? pro_result_of_error(refusal) : state->last);
            return false;
        }
        state->waiter = &self;
        self.pending = &state->op;
        self.hold();
        (self.cancelled ? pro_cancel : pro_resume)(&state->op);
        return true;
    }
    result await_resume() const noexcept {
        return std::move(self.outcome);
    }
};

template <class T> struct promise;

template <class T> struct task_awaiter : std::suspend_always {
    frame &self;
    promise<T> *other;

    bool await_suspend(std::coroutine_handle<>) const {
        if (self.stopped)
            return true;
        if (!other || (other->loop && other->loop != self.loop))
            throw error(PRO_EINVAL, "the task is empty or belongs to another loop");
        if (other->stopped && !other->finished)
            return false;
        if (other == &self || other->waiter)
            throw error(other == &self ? PRO_EDEADLOCK : PRO_EBUSY);
        self.awaited = other;
        other->waiter = &self;
        if (!other->loop) {
            other->join_parent(self);
            self.successor = other;
        } else if (self.cancelled) {
            other->cancel();
        }
        return !other->finished;
    }
    T await_resume() const {
        if (!std::exchange(self.awaited, nullptr)) /* it was stopped, and may be gone */
            throw error(PRO_ECANCELED);
        other->waiter = nullptr;
        return other->take();
    }
};

template <class T> struct spawned { task<T> &child; };

struct loop_query {};

template <class T> struct returning {
    std::optional<T> value;
    template <class U = T> void return_value(U &&returned) {
        value.emplace(std::forward<U>(returned));
    }
};

template <> struct returning<void> {
    void return_void() const noexcept {
    }
};

template <class T> struct promise : frame, returning<T> {
    bool taken = false;

    task<T> get_return_object() noexcept {
        coroutine = std::coroutine_handle<promise>::from_promise(*this);
        return task<T>(this);
    }
    std::suspend_always initial_suspend() const noexcept {
        return {};
    }
    final_awaiter final_suspend() noexcept {
        return {{}, *this};
    }
    void unhandled_exception() noexcept {
        exception = std::current_exception();
    }

    T take() {
        if (!finished)
            throw error(stopped ? PRO_ECANCELED : PRO_EBUSY);
        if (std::exchange(taken, true))
            throw error(PRO_ETAKEN);
        if (exception)
            std::rethrow_exception(exception);
        if constexpr (!std::is_void_v<T>)
            return std::move(*this->value);
    }

    /* All that a task can await. Anything else could resume it without a hold. */
    request_awaiter await_transform(const pro_request &request) noexcept {
        return {{}, *this, request};
    }
    stream_awaiter await_transform(next_result wanted) noexcept {
        return {{}, *this, wanted.state};
    }
    template <class U> task_awaiter<U> await_transform(const task<U> &other) noexcept {
        return {{}, *this, other.promise_};
    }
    ready_awaiter<pro_loop *> await_transform(loop_query) noexcept {
        return {{}, *this, loop};
    }
    template <class U> ready_awaiter<task<U>> await_transform(spawned<U> wanted) {
        task<U> child = std::move(wanted.child);
        frame &started = child.unstarted();
        if (!stopped) {
            started.join_parent(*this);
            started.hold();
            run(&started);
        }
        return {{}, *this, std::move(child)};
    }
};

} // namespace detail

/* ---- Tasks ---- */

/* A coroutine. It does nothing until it is awaited, spawned or started. In it, co_await takes
 *
 *   a request      and gives its `result`; one that repeats gives PRO_EINVAL, so use a `stream`
 *   a task         and gives its value, or throws its exception
 *   stream.next(), spawn(task) or this_loop
 *
 * Destroying a task that has not finished cancels its request, and those of the tasks that it has
 * awaited or spawned. None of them runs any further. Their frames, and so their local variables,
 * live until those requests have completed. A task that was awaiting one throws PRO_ECANCELED. */
template <class T> class [[nodiscard]] task {
    static_assert(!std::is_reference_v<T>, "a task cannot return a reference");

  public:
    using promise_type = detail::promise<T>;

    task() noexcept = default;
    task(task &&other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {
    }
    task &operator=(task other) noexcept {
        std::swap(promise_, other.promise_);
        return *this;
    }
    ~task() {
        if (promise_)
            std::exchange(promise_, nullptr)->disown(true);
    }

    /* Runs it on `loop`, with no parent, and returns once it waits or ends. Throws PRO_EINVAL if it
     * is empty or has started. */
    void start(pro_loop *loop) {
        detail::frame &started = unstarted();
        if (!loop)
            throw error(PRO_EINVAL, "a task needs a loop");
        started.loop = loop;
        started.hold();
        detail::frame::run(&started);
    }

    /* Cancels its request and its children. Unlike a task that is destroyed, it runs on, and its
     * later requests give PRO_ECANCELED too. */
    void cancel() noexcept {
        if (promise_)
            promise_->cancel();
    }

    /* Lets a task that has started run on, and empties this object. `on_exception`, unless null,
     * gets an exception that ends it, and must not throw. */
    void detach(void (*on_exception)(std::exception_ptr)) {
        if (!promise_ || !promise_->loop)
            throw error(PRO_EINVAL, "the task is empty or has not started");
        if (promise_->waiter)
            throw error(PRO_EBUSY, "another task is waiting for its value");
        detail::frame *detached = std::exchange(promise_, nullptr);
        detached->on_exception = on_exception;
        detached->report();
        detached->disown(false);
    }

    /* Whether it has ended, or was stopped along with its parent. */
    bool done() const noexcept {
        return promise_ && (promise_->finished || promise_->stopped);
    }

    /* Returns its value or throws its exception, once. Before it is done, throws PRO_EBUSY. */
    T get() {
        if (!promise_)
            throw error(PRO_EINVAL, "the task is empty");
        return promise_->take();
    }

  private:
    template <class> friend struct detail::promise;
    explicit task(promise_type *made) noexcept : promise_(made) {
    }
    detail::frame &unstarted() const {
        if (!promise_ || promise_->loop)
            throw error(PRO_EINVAL, "the task is empty or has already started");
        return *promise_;
    }

    promise_type *promise_ = nullptr;
};

/* `co_await spawn(child())` starts a child that runs beside its parent, and gives its task. */
template <class T> [[nodiscard]] detail::spawned<T> spawn(task<T> &&child) noexcept {
    return {child};
}

/* `co_await this_loop` gives the task's pro_loop. */
inline constexpr detail::loop_query this_loop;

/* A repeating request. It is paused while no task waits for it, so no result is lost or queued.
 * Destroying the stream cancels it, and so does cancelling or destroying the task that waits. */
class stream {
  public:
    /* Submits `request`. Throws pro_submit's error, or PRO_EINVAL if it does not repeat. */
    stream(pro_loop *loop, const pro_request &request) {
        try {
            if (!pro_request_repeats(request))
                throw error(PRO_EINVAL, "a stream needs a repeating request");
            state_.reset(new detail::stream_state);
        } catch (...) {
            pro_request_discard(request);
            throw;
        }
        state_->loop = loop;
        check(
            pro_submit(loop, &state_->op, request, detail::stream_state::on_result, state_.get()));
        pro_pause(&state_->op);
    }

    /* For co_await, by one task at a time. It gives the next `result`. The last has `more` unset,
     * and is given again from then on. */
    [[nodiscard]] detail::next_result next() noexcept {
        return {state_.get()};
    }

  private:
    std::unique_ptr<detail::stream_state, detail::stream_disowner> state_;
};

/* ---- The loop ---- */

/* Owns a pro_loop. Destroying it cancels every request, and runs the tasks to their ends. */
class loop {
  public:
    /* Throws an error that says why the loop could not be made. */
    explicit loop(const pro_loop_options &options = {}) {
        pro_reason why;
        if (int code = pro_loop_create(&raw_, &options, &why))
            throw error(code, why.text);
    }
    loop(const loop &) = delete;
    loop &operator=(const loop &) = delete;
    ~loop() {
        pro_loop_destroy(raw_);
    }

    operator pro_loop *() const noexcept {
        return raw_;
    }

    /* pro_loop_run, which throws its error. */
    void run() const {
        check(pro_loop_run(raw_));
    }

    /* Starts `work` and runs the loop until it is done. Returns its value or throws. */
    template <class T> T run(task<T> work) const {
        work.start(raw_);
        while (!work.done())
            check(pro_loop_run_once(raw_, PRO_FOREVER));
        return work.get();
    }

  private:
    pro_loop *raw_ = nullptr;
};

} // namespace proactor

#endif
