/* proactor.hpp. It is one program with checks of its own, since the harness is C. */
#include <proactor/proactor.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

using namespace proactor;

#define CHECK(condition) expect(static_cast<bool>(condition), __LINE__, #condition)
#define CHECK_THROWS(expression, code) CHECK(thrown_by([&] { expression; }) == (code))

namespace {

void expect(bool holds, int line, const char *source) {
    if (holds)
        return;
    std::fprintf(stderr, "tasks.cpp:%d: %s is false\n", line, source);
    std::abort();
}

template <class Function> int thrown_by(Function function) {
    try {
        function();
    } catch (const error &thrown) {
        return thrown.code();
    }
    return 0;
}

/* A local variable that shows whether its frame still lives. */
struct witness {
    static inline int alive = 0;
    witness() {
        alive++;
    }
    witness(const witness &) = delete;
    ~witness() {
        alive--;
    }
};

struct connection {
    handle near, far;
    explicit connection(pro_loop *on) {
        check(pro_socket_pair(on, near.out(), far.out()));
    }
};

task<> never_returns() {
    witness local;
    co_await pro_never();
    expect(false, __LINE__, "a destroyed task never resumes");
}

task<int> error_of(pro_request request) {
    co_return (co_await request)->error;
}

task<int> error_from(task<> &other) {
    try {
        co_await other;
    } catch (const error &thrown) {
        co_return thrown.code();
    }
    co_return 0;
}

/* Values */

void handles_count_references(loop &on) {
    connection pair(on);
    handle copy = pair.far;
    pair.far = handle();
    CHECK(pro_loop_get_stats(on).handles_open == 2);
    handle moved = std::move(copy);
    check(pro_block_on(on, pro_write(moved, "x", 1)).error);
    moved = pair.near;
    CHECK(pro_loop_get_stats(on).handles_open == 1);
    static_assert(!std::is_convertible_v<handle, pro_handle *>);

    result received(pro_block_on(on, pro_recv(pair.near)));
    CHECK(received.text() == "x");
    CHECK_THROWS(received.take_handle(), PRO_EINVAL);
    CHECK(pro_loop_get_stats(on).buffers_lent == 1);
    received = result(pro_block_on(on, pro_recv(pair.near)));
    CHECK(pro_loop_get_stats(on).buffers_lent == 0);
    CHECK_THROWS(received.take_buffer(), PRO_EOF);
}

/* Awaiting */

task<std::unique_ptr<std::string>> round_trip(connection &pair) {
    (co_await pro_write(pair.far, "ping", 4)).check();
    buffer data = (co_await pro_recv(pair.near)).take_buffer();
    (co_await pro_send(pair.near, data.release())).check();
    result reply = co_await pro_recv(pair.far);
    co_return std::make_unique<std::string>(reply.text());
}

void awaits_any_request(loop &on) {
    connection pair(on);
    CHECK(*on.run(round_trip(pair)) == "ping");
    CHECK(on.run(error_of(pro_timeout(pro_recv(pair.near), PRO_MILLISECOND))) == PRO_ETIMEDOUT);
    pro_request both[] = {pro_never(), pro_fail(PRO_EIO)};
    CHECK(on.run(error_of(pro_race(both, nullptr, 2))) == PRO_EIO);
    CHECK(on.run(error_of(pro_interval(1))) == PRO_EINVAL);
}

task<int> depth_of(int levels, bool waits) {
    if (levels)
        co_return 1 + co_await depth_of(levels - 1, waits);
    if (waits)
        co_await pro_sleep(0);
    co_return 0;
}

task<int> many_in_a_row() {
    int total = 0;
    for (int i = 0; i < 50000; i++)
        total += co_await depth_of(1, false);
    co_return total;
}

void nests_without_using_the_stack(loop &on) {
    CHECK(on.run(depth_of(100000, true)) == 100000);
    CHECK(on.run(many_in_a_row()) == 50000);
}

task<> throws(int levels) {
    witness local;
    if (levels)
        co_await throws(levels - 1);
    (co_await pro_fail(PRO_EPIPE)).check();
}

void passes_exceptions_up(loop &on) {
    CHECK_THROWS(on.run(throws(3)), PRO_EPIPE);
    task<> failing = throws(1);
    CHECK(on.run(error_from(failing)) == PRO_EPIPE);
    CHECK(on.run(error_from(failing)) == PRO_ETAKEN);

    static int reported = 0;
    failing = throws(1);
    failing.start(on);
    failing.detach([](std::exception_ptr thrown) {
        reported = thrown_by([&] { std::rethrow_exception(thrown); });
    });
    on.run();
    CHECK(reported == PRO_EPIPE);
}

task<> awaits_itself(task<> &self) {
    co_await self;
}

void refuses_misuse(loop &on) {
    task<> empty, waiting = never_returns();
    CHECK_THROWS(empty.start(on), PRO_EINVAL);
    CHECK_THROWS(empty.get(), PRO_EINVAL);
    CHECK(on.run(error_from(empty)) == PRO_EINVAL);
    CHECK_THROWS(waiting.start(nullptr), PRO_EINVAL);
    CHECK_THROWS(waiting.detach(nullptr), PRO_EINVAL);
    waiting.start(on);
    CHECK_THROWS(waiting.start(on), PRO_EINVAL);
    CHECK_THROWS(waiting.get(), PRO_EBUSY);
    CHECK(loop().run(error_from(waiting)) == PRO_EINVAL);
    task<int> first = error_from(waiting);
    first.start(on);
    CHECK(on.run(error_from(waiting)) == PRO_EBUSY);
    CHECK_THROWS(waiting.detach(nullptr), PRO_EBUSY);
    first = task<int>();
    first = error_from(waiting);
    first.start(on);
    CHECK(!first.done());

    task<> circular = awaits_itself(circular);
    circular.start(on);
    CHECK_THROWS(circular.get(), PRO_EDEADLOCK);
    CHECK_THROWS(stream(on, pro_nop()), PRO_EINVAL);
    CHECK_THROWS(stream(nullptr, pro_interval(1)), PRO_EINVAL);
    pro_loop_options options{};
    options.backend = "none";
    CHECK_THROWS(loop{options}, PRO_EBACKEND);
}

/* Destroying */

/* A request that a cancel does not end, as with a read from a slow disk. */
struct slow_request {
    pro_op *op = nullptr;
    bool cancelled = false;

    static slow_request &of(pro_op *started) {
        return *static_cast<slow_request *>(pro_op_request(started)->args[0].pointer);
    }
    pro_request into(char *data) {
        static pro_class kind{};
        kind.name = "slow";
        kind.start = [](pro_op *started) { of(started).op = started; };
        kind.cancel = [](pro_op *started) { of(started).cancelled = true; };
        pro_request request{};
        request.kind = &kind;
        request.args[0].pointer = this;
        request.args[1].pointer = data;
        return request;
    }
    /* It succeeds with a value, which must not leak. */
    void complete(pro_loop *on) const {
        *static_cast<char *>(pro_op_request(op)->args[1].pointer) = 'x';
        pro_op_finish(op, pro_result_of_pointer(std::malloc(1), std::free));
        check(pro_loop_run_once(on, 0));
    }
};

task<> fills(slow_request &slow, char *data) {
    witness local;
    co_await slow.into(data);
    expect(false, __LINE__, "a destroyed task never resumes");
}

task<> lends_its_memory(slow_request &awaited, slow_request &beside, slow_request &detached) {
    witness local;
    std::vector<char> data(3);
    task<> child = co_await spawn(fills(beside, &data[0]));
    (co_await spawn(fills(detached, &data[1]))).detach(nullptr);
    co_await fills(awaited, &data[2]);
}

void keeps_frames_until_the_last_completion(loop &on) {
    for (int last = 0; last < 3; last++) {
        slow_request slow[3];
        lends_its_memory(slow[0], slow[1], slow[2]).start(on);
        CHECK(slow[0].cancelled && slow[1].cancelled && slow[2].cancelled);
        CHECK(witness::alive == 4);
        slow[(last + 1) % 3].complete(on);
        slow[(last + 2) % 3].complete(on);
        CHECK(witness::alive == (last == 2 ? 4 : 3));
        slow[last].complete(on);
        CHECK(witness::alive == 0);
    }
}

task<> leaves_a_child_behind(slow_request &slow) {
    char byte;
    task<> child = co_await spawn(fills(slow, &byte));
    throw error(PRO_EIO);
}

void stops_a_child_whose_task_goes_out_of_scope(loop &on) {
    slow_request slow;
    CHECK_THROWS(on.run(leaves_a_child_behind(slow)), PRO_EIO);
    CHECK(slow.cancelled && witness::alive == 1);
    slow.complete(on);
}

task<> destroys_itself(task<> &self, pro_handle *socket, bool &went_on) {
    witness local;
    co_await pro_nop();
    self = task<>();
    went_on = witness::alive == 1;
    co_await pro_send(socket, pro_buffer_take(pro_handle_loop(socket)));
    expect(false, __LINE__, "a destroyed task never resumes");
}

void may_destroy_itself(loop &on) {
    connection pair(on);
    bool went_on = false;
    task<> self = destroys_itself(self, pair.near, went_on);
    self.start(on);
    on.run();
    CHECK(went_on);
}

task<> spawns_into(task<> &outside, task<> child, bool waits) {
    outside = co_await spawn(std::move(child));
    if (waits)
        co_await pro_never();
}

task<> naps() {
    (co_await pro_sleep(0)).check();
}

void tells_a_waiter_that_its_task_is_gone(loop &on) {
    task<> other = never_returns();
    task<int> waiter = error_from(other);
    waiter.start(on);
    other = task<>();
    on.run();
    CHECK(waiter.get() == PRO_ECANCELED);

    task<> parent = spawns_into(other, never_returns(), true);
    parent.start(on);
    waiter = error_from(other);
    waiter.start(on);
    parent = task<>();
    on.run();
    CHECK(other.done() && waiter.get() == PRO_ECANCELED);
}

task<> detaches_a_waiter(task<> &other) {
    (co_await spawn(error_from(other))).detach(nullptr);
    co_await never_returns();
}

void leaves_tasks_with_other_owners_running(loop &on) {
    task<> other;
    on.run(spawns_into(other, naps(), false));
    CHECK(!other.done());
    detaches_a_waiter(other).start(on);
    on.run();
    other.get();

    task<> parent = spawns_into(other, naps(), true);
    parent.start(on);
    while (!other.done())
        check(pro_loop_run_once(on, PRO_FOREVER));
    parent = task<>();
    CHECK(on.run(error_from(other)) == 0);
}

task<> spawns_many() {
    for (int i = 0; i < 10000; i++)
        (co_await spawn(never_returns())).detach(nullptr);
    co_await never_returns();
}

void stops_many_children(loop &on) {
    spawns_many().start(on);
    CHECK(witness::alive == 10001);
}

/* Cancelling */

task<> cleans_up(connection &pair) {
    task<int> child = co_await spawn(error_of(pro_never()));
    CHECK(co_await error_of(pro_never()) == PRO_ECANCELED);
    CHECK(co_await child == PRO_ECANCELED);
    CHECK(co_await error_of(pro_write(pair.near, "x", 1)) == PRO_ECANCELED);
    stream ticks(co_await this_loop, pro_interval(1));
    CHECK((co_await ticks.next())->error == PRO_ECANCELED);
    (co_await pro_close(pair.near)).check();
}

void runs_on_after_a_cancel(loop &on) {
    connection pair(on);
    task<> work = cleans_up(pair);
    work.start(on);
    work.cancel();
    on.run();
    work.get();
    CHECK(on.run(error_of(pro_recv(pair.far))) == PRO_EOF);
}

void ends_with_its_loop(loop &) {
    task<int> outliving = error_of(pro_never());
    {
        loop inner;
        outliving.start(inner);
        never_returns().start(inner);
    }
    CHECK(outliving.get() == PRO_ECANCELED);
}

/* Repeating requests */

task<std::string> reads_slowly(connection &pair) {
    stream input(co_await this_loop, pro_recv_each(pair.near));
    std::string text;
    for (const char *word : {"one", "two", "six"}) {
        co_await pro_write(pair.far, word, 3);
        co_await pro_sleep(PRO_MILLISECOND);
        text += (co_await input.next()).text();
    }
    co_await pro_shutdown(pair.far);
    for (int i = 0; i < 2; i++) {
        result end = co_await input.next();
        CHECK(end->error == PRO_EOF && !end->more);
    }
    co_return text;
}

task<int> next_error(stream &from) {
    co_return (co_await from.next())->error;
}

task<> counts_ticks(int &count, int most) {
    witness local;
    stream ticks(co_await this_loop, pro_interval(PRO_MICROSECOND));
    while (count < most) {
        CHECK((co_await ticks.next())->more);
        count++;
    }
}

void streams_lose_nothing_and_end_with_their_owner(loop &on) {
    connection pair(on);
    CHECK(on.run(reads_slowly(pair)) == "onetwosix");
    int count = 0;
    on.run(counts_ticks(count, 3));
    counts_ticks(count, 9).start(on);
    on.run();
    CHECK(count == 3);

    std::optional<stream> silent(std::in_place, on, pro_recv_each(pair.far));
    task<int> waiter = next_error(*silent);
    waiter.start(on);
    CHECK(on.run(next_error(*silent)) == PRO_EBUSY);
    silent.reset();
    on.run();
    CHECK(waiter.get() == PRO_ECANCELED);
}

} // namespace

int main() try {
    for (auto *test : {handles_count_references, awaits_any_request, nests_without_using_the_stack,
                       passes_exceptions_up, refuses_misuse, keeps_frames_until_the_last_completion,
                       stops_a_child_whose_task_goes_out_of_scope, may_destroy_itself,
                       tells_a_waiter_that_its_task_is_gone, leaves_tasks_with_other_owners_running,
                       stops_many_children, runs_on_after_a_cancel, ends_with_its_loop,
                       streams_lose_nothing_and_end_with_their_owner}) {
        loop on;
        test(on);
        on.run();
        pro_loop_stats left = pro_loop_get_stats(on);
        CHECK(witness::alive == 0 && !left.ops_in_flight && !left.handles_open &&
              !left.buffers_lent);
    }
    return 0;
} catch (const std::exception &thrown) {
    std::fprintf(stderr, "%s\n", thrown.what());
    return 1;
}
