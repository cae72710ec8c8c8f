#include "format.h"

static bool is_one_line(const char *string) {
    return !string || !strpbrk(string, "\r\n");
}

/* A client drops one space after the colon, so with it a value keeps its own. */
static bool add_field(pro_loop *loop, bytes *text, const char *name, const char *value,
                      size_t size) {
    size_t name_size = strlen(name);
    if (!bytes_reserve(loop, text, name_size + size + LITERAL_SIZE(": \n")))
        return false;
    bytes_put(text, name, name_size);
    BYTES_PUT_LITERAL(text, ": ");
    bytes_put(text, value, size);
    BYTES_PUT_LITERAL(text, "\n");
    return true;
}

static bool add_string(pro_loop *loop, bytes *text, const char *name, const char *value) {
    return !value || add_field(loop, text, name, value, strlen(value));
}

static bool add_retry(pro_loop *loop, bytes *text, pro_time retry) {
    char digits[NUMBER_SIZE_MAX];
    bytes number = BYTES_IN(digits);
    bytes_put_number(&number, (uint64_t)(retry / PRO_MILLISECOND), 10);
    return !retry || add_field(loop, text, "retry", number.data, number.size);
}

/* A client ends a line at CR, LF or CR LF, so each line of the data is a field of its own. */
static bool add_data(pro_loop *loop, bytes *text, const char *data, size_t size) {
    size_t start = 0;
    for (size_t i = 0; i < size; i++) {
        if (data[i] != '\r' && data[i] != '\n')
            continue;
        if (!add_field(loop, text, "data", data + start, i - start))
            return false;
        i += data[i] == '\r' && i + 1 < size && data[i + 1] == '\n';
        start = i + 1;
    }
    return add_field(loop, text, "data", data + start, size - start);
}

int pro__http_format_event(pro_loop *loop, const pro_http_event *event, bytes *text) {
    if (!event || (event->size && !event->data) || event->retry < 0 || !is_one_line(event->name) ||
        !is_one_line(event->id))
        return PRO_EINVAL;
    bool done = add_string(loop, text, "event", event->name) &&
                add_string(loop, text, "id", event->id) && add_retry(loop, text, event->retry) &&
                (!event->data || add_data(loop, text, event->data, event->size)) &&
                bytes_add(loop, text, "\n", 1);
    return done ? 0 : PRO_ENOMEM;
}

int pro_http_encode_event(pro_loop *loop, const pro_http_event *event, pro_payload **payload) {
    if (payload)
        *payload = NULL;
    if (!loop || !payload)
        return PRO_EINVAL;
    bytes text = {0};
    int error = pro__http_format_event(loop, event, &text);
    if (!error)
        error = pro_payload_copy(loop, text.data, text.size, payload);
    bytes_free(loop, &text);
    return error;
}
