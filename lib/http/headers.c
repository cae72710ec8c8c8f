/* The head of a reply. Everything in it is checked, so no text can add a line of its own. */
#include "exchange.h"

#define SEPARATORS_SIZE LITERAL_SIZE(": \r\n")

struct pro_http_headers {
    pro_allocator allocator;
    size_t size;
    char text[];
};

typedef struct checked_field {
    pro_http_text name;
    pro_http_text value;
} checked_field;

static bool is_reserved(pro_http_text name) {
#define RESERVED(literal)                                                                          \
    { (literal), LITERAL_SIZE(literal) }
    static const pro_http_text reserved[] = {RESERVED("connection"), RESERVED("content-length"),
                                             RESERVED("date"), RESERVED("keep-alive"),
                                             RESERVED("transfer-encoding")};
#undef RESERVED
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (name.size == reserved[i].size &&
            equal_ignoring_case(name.data, reserved[i].data, name.size))
            return true;
    return false;
}

/* HTTP/2 forbids blanks around a value, and HTTP/1 ignores them. */
static inline bool check_value(const char *value, pro_http_text *checked) {
    while (is_blank(*value))
        value++;
    size_t size = (size_t)(skip_in(value, IN_VALUE) - value);
    if (value[size])
        return false;
    while (size && is_blank(value[size - 1]))
        size--;
    *checked = (pro_http_text){value, size};
    return true;
}

static bool check_field(pro_http_field field, checked_field *checked) {
    if (!field.name || !field.value)
        return false;
    checked->name = (pro_http_text){field.name, pro__http_token_size(field.name)};
    return checked->name.size && !is_reserved(checked->name) &&
           check_value(field.value, &checked->value);
}

static size_t size_of_field(checked_field field) {
    return field.name.size + field.value.size + SEPARATORS_SIZE;
}

static inline void put_field(bytes *output, checked_field field) {
    bytes_put(output, field.name.data, field.name.size);
    BYTES_PUT_LITERAL(output, ": ");
    bytes_put(output, field.value.data, field.value.size);
    BYTES_PUT_LITERAL(output, "\r\n");
}

#define FIELD(literal, value) ((checked_field){{(literal), LITERAL_SIZE(literal)}, (value)})

static int note_fault(pro_http_exchange *exchange, int error) {
    if (!exchange->reply.fault)
        exchange->reply.fault = error;
    return error;
}

static inline int add_field(pro_http_exchange *exchange, checked_field field) {
    bytes *output = &exchange->reply.output;
    if (!bytes_reserve(exchange->loop, output, size_of_field(field)))
        return note_fault(exchange, PRO_ENOMEM);
    bytes line = {.data = output->data + output->size};
    output->size += size_of_field(field);
    put_field(&line, field);
    return 0;
}

int pro_http_add_header(pro_http_exchange *exchange, const char *name, const char *value) {
    checked_field field;
    if (exchange->reply.status)
        return PRO_EBUSY;
    if (!check_field((pro_http_field){name, value}, &field))
        return note_fault(exchange, PRO_EINVAL);
    return add_field(exchange, field);
}

int pro_http_headers_create(pro_http_headers **headers, const pro_http_field *fields, size_t count,
                            const pro_allocator *allocator) {
    if (!headers)
        return PRO_EINVAL;
    *headers = NULL;
    checked_field field;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!fields || !check_field(fields[i], &field))
            return PRO_EINVAL;
        size += size_of_field(field);
    }
    pro_allocator chosen = pro__http_allocator(allocator);
    pro_http_headers *self = chosen.allocate(chosen.state, sizeof *self + size);
    if (!self)
        return PRO_ENOMEM;
    *self = (pro_http_headers){.allocator = chosen, .size = size};
    bytes text = {.data = self->text, .capacity = size};
    for (size_t i = 0; i < count && check_field(fields[i], &field); i++)
        put_field(&text, field);
    *headers = self;
    return 0;
}

void pro_http_headers_destroy(pro_http_headers *headers) {
    if (headers)
        headers->allocator.release(headers->allocator.state, headers,
                                   sizeof *headers + headers->size);
}

int pro_http_add_headers(pro_http_exchange *exchange, const pro_http_headers *headers) {
    if (exchange->reply.status)
        return PRO_EBUSY;
    if (!headers)
        return note_fault(exchange, PRO_EINVAL);
    if (!bytes_add(exchange->loop, &exchange->reply.output, headers->text, headers->size))
        return note_fault(exchange, PRO_ENOMEM);
    return 0;
}

int pro_http_begin(pro_http_exchange *exchange, int status, const char *type, uint64_t size) {
    reply_state *reply = &exchange->reply;
    pro_http_text value;
    if (reply->status)
        return PRO_EBUSY;
    if (status < 200 || status > 599 || (type && !check_value(type, &value)))
        return note_fault(exchange, PRO_EINVAL);
    reply->status = status;
    reply->size = size;
    reply->added_end = reply->output.size;
    if (type)
        add_field(exchange, FIELD("Content-Type", value));
    return reply->fault;
}

bool pro__http_commit(pro_http_exchange *self, size_t more) {
    reply_state *reply = &self->reply;
    pro_http_text common = service_common_headers(self->connection->service);
    if (more > SIZE_MAX / 2 ||
        !bytes_reserve(self->loop, &reply->output, common.size + COMMIT_ROOM + more))
        return false;
    bool has_content = reply->status >= 200 && reply->status != 204 && reply->status != 304;
    bytes output = {.data = reply->output.data + reply->output.size}; /* it stays in registers */
    bytes_put(&output, common.data, common.size);
    if (has_content && reply->size != PRO_HTTP_UNKNOWN_SIZE) {
        BYTES_PUT_LITERAL(&output, "Content-Length: ");
        bytes_put_number(&output, reply->size, 10);
        BYTES_PUT_LITERAL(&output, "\r\n");
    }
    reply->output.size += output.size;
    reply->has_body = has_content && !self->is_head;
    reply->committed = true;
    self->connection->protocol->commit(self);
    reply->head_end = reply->output.size;
    return true;
}
