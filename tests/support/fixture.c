/* What surrounds a test: its loops, its clean-up and the search for leaks. */
#include "descriptors.h"
#include "sanitizers.h"
#include "test.h"

#include <stdlib.h>

typedef struct cleanup {
    struct cleanup *next;
    void (*function)(void *);
    void *arg;
} cleanup;

static cleanup *loops;
static cleanup *others;
static size_t descriptors_before;
static uint64_t random_state;

static void push(cleanup **list, void (*function)(void *), void *arg) {
    cleanup *entry = malloc(sizeof *entry);
    CHECK(entry);
    *entry = (cleanup){*list, function, arg};
    *list = entry;
}

static void run_all(cleanup **list) {
    while (*list) {
        cleanup *entry = *list;
        *list = entry->next;
        entry->function(entry->arg);
        free(entry);
    }
}

static void test_end(void) {
    memory_restore();
    run_all(&loops);
    run_all(&others);
    CHECK_EQ(memory_in_use(), 0);
    CHECK_EQ(open_descriptors_at_rest(), descriptors_before);
    CHECK(!sanitizers_find_leaks());
}

void test_run(void (*body)(void)) {
    runner_enter();
    random_state = 1;
    descriptors_before = open_descriptors_at_rest();
    body();
    test_end();
}

void test_skip(const char *reason) {
    test_end();
    runner_skip(reason);
}

void test_cleanup(void (*function)(void *), void *arg) {
    push(&others, function, arg);
}

pro_loop_options test_options(const pro_loop_options *options) {
    pro_loop_options merged = options ? *options : (pro_loop_options){0};
    if (!merged.allocator)
        merged.allocator = test_allocator();
    const char *features = getenv("PROACTOR_TEST_FEATURES");
    if (features && strcmp(features, "plain") == 0)
        merged.disable_features = PRO_FEATURE_ALL;
    if (features && strcmp(features, "optin") == 0)
        merged.enable_features |= PRO_FEATURE_SQPOLL;
    return merged;
}

static void end_loop(void *loop) {
    if (pro_loop_state_of(loop) != PRO_LOOP_CLOSED)
        CHECK_OK(pro_loop_destroy(loop));
    pro_loop_release(loop);
}

static pro_loop *create_loop(pro_loop_options options) {
    pro_loop *loop;
    pro_reason why;
    if (options.embedded)
        need_real_system("an embedded loop");
    if (pro_loop_create(&loop, &options, &why))
        FAIL("cannot create a loop: %s", why.text);
    pro_loop_retain(loop);
    push(&loops, end_loop, loop);
    return loop;
}

pro_loop *test_loop(const pro_loop_options *options) {
    return create_loop(test_options(options));
}

pro_loop *test_loop_without_allocator(const pro_loop_options *options) {
    pro_loop_options merged = test_options(options);
    merged.allocator = NULL;
    return create_loop(merged);
}

static void release_handle(void *handle) {
    pro_handle_release(handle);
}

pro_handle *keep(pro_handle *handle) {
    CHECK(handle);
    test_cleanup(release_handle, handle);
    return handle;
}

pro_handle *open_handle(pro_loop *loop, pro_request request) {
    pro_result opened = pro_block_on(loop, request);
    CHECK_OK(opened);
    CHECK_EQ(opened.type, PRO_VALUE_HANDLE);
    return keep(opened.handle);
}

void *test_alloc(size_t size) {
    void *memory = calloc(1, size);
    CHECK(memory);
    test_cleanup(free, memory);
    return memory;
}

static uint32_t next_random(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 32);
}

char *test_pattern(size_t size) {
    char *bytes = test_alloc(size + sizeof(uint32_t));
    uint64_t state = 1;
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word = next_random(&state);
        memcpy(bytes + at, &word, sizeof word);
    }
    return bytes;
}

uint32_t test_random(uint32_t bound) {
    return next_random(&random_state) % bound;
}
