/* Whatever text an event is given, a client reads one event with that text and no other field. */
#include "support/fuzz.h"

#include <proactor/http_events.h>

#include <string.h>

static void expect_bytes(pro_payload *rest, const char *expected, size_t size) {
    REQUIRE(rest->size >= size && memcmp(rest->data, expected, size) == 0);
    *rest = (pro_payload){rest->data + size, rest->size - size};
}

static void expect_string(pro_payload *rest, const char *expected) {
    expect_bytes(rest, expected, strlen(expected));
}

static void expect_data(pro_payload *rest, const char *data, size_t size) {
    expect_string(rest, "data: ");
    for (size_t i = 0; i < size; i++) {
        if (data[i] != '\r' && data[i] != '\n')
            expect_bytes(rest, data + i, 1);
        else if (data[i] == '\r' || !i || data[i - 1] != '\r')
            expect_string(rest, "\ndata: ");
    }
    expect_string(rest, "\n\n");
    REQUIRE(!rest->size);
}

/* The input up to its first NUL is the event's name and id, and the rest its data. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const uint8_t *end = memchr(bytes, '\0', size);
    const char *name = end ? (const char *)bytes : NULL;
    size_t skipped = end ? (size_t)(end + 1 - bytes) : 0;
    pro_http_event event = {
        .name = name, .id = name, .data = (const char *)bytes + skipped, .size = size - skipped};
    pro_loop *loop;
    REQUIRE(!pro_loop_create(&loop, &(pro_loop_options){.backend = "poll"}, NULL));
    pro_payload *payload;
    int error = pro_http_encode_event(loop, &event, &payload);
    REQUIRE(error == (name && (strchr(name, '\r') || strchr(name, '\n')) ? PRO_EINVAL : 0));
    if (!error) {
        pro_payload rest = *payload;
        const char *const fields[] = {"event: ", name, "\nid: ", name, "\n"};
        for (size_t i = 0; name && i < sizeof fields / sizeof *fields; i++)
            expect_string(&rest, fields[i]);
        expect_data(&rest, event.data, event.size);
    }
    pro_payload_release(payload);
    pro_loop_destroy(loop);
    return 0;
}
