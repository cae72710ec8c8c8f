/* That a buffer's charge is what it really has in memory. */
#include "support/pressure.h"

#include <sys/mman.h>

static size_t resident_bytes(const pro_buffer *buffer) {
    unsigned char pages[64];
    size_t offset = (uintptr_t)buffer->data % 4096;
    size_t size = offset + buffer->capacity;
    CHECK_EQ(mincore(buffer->data - offset, size, pages), 0);
    size_t resident = 0;
    for (size_t i = 0; i * 4096 < size; i++)
        resident += pages[i] & 1 ? 4096 : 0;
    return resident;
}

BARE_TEST(resident, a_short_message_takes_one_page) {
    need_small_pages();
    test_pair pair = unix_pair(test_loop_without_allocator(NULL));
    pro_buffer *held[20];
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        send_text(pair.far, "short");
        held[i] = receive(pair.near);
        CHECK_EQ(resident_bytes(held[i]), 4 * KIB);
    }
    for (size_t i = 0; i < COUNT_OF(held); i++)
        pro_buffer_release(held[i]);
}

BARE_TEST(resident, a_reused_buffer_gives_up_its_pages_under_pressure) {
    need_small_pages();
    pro_loop *loop = test_loop_without_allocator(NULL);
    test_pair pair = unix_pair(loop);
    fill_pool(loop, 7);
    size_t before = bytes_lent(loop);
    pro_buffer *used = pro_buffer_take(loop);
    memset(used->data, 1, used->capacity);
    pro_buffer_release(used);
    send_text(pair.far, "short");
    pro_buffer *buffer = receive(pair.near);
    CHECK(buffer == used);
    CHECK_MEMORY(buffer->data, "short", 5);
    CHECK_EQ(bytes_lent(loop) - before, 4 * KIB);
    CHECK_EQ(resident_bytes(buffer), 4 * KIB);
    pro_buffer_release(buffer);
}
