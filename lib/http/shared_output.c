#include "shared_output.h"

#include "exchange.h"

struct shared_output {
    pro_loop *loop;
    size_t references;
    size_t head_end;
    size_t size;
    char data[];
};

void pro__http_shared_output_release(void *output) {
    shared_output *self = output;
    if (self && !--self->references)
        pro_loop_free(self->loop, self, sizeof *self + self->size);
}

/* The status line needs no comparing, since the status is always 200. */
static bool has_head_of(const shared_output *self, const reply_state *reply) {
    return self && self->head_end == reply->head_end &&
           memcmp(self->data + STATUS_LINE_ROOM, reply->output.data + STATUS_LINE_ROOM,
                  self->head_end - STATUS_LINE_ROOM) == 0;
}

static shared_output *create(const pro_http_exchange *exchange, const void *body) {
    const reply_state *reply = &exchange->reply;
    size_t size = reply->head_end + (size_t)reply->size;
    shared_output *self = pro_loop_allocate(exchange->loop, sizeof *self + size);
    if (self) {
        *self = (shared_output){exchange->loop, 1, reply->head_end, size};
        memcpy(self->data, reply->output.data, reply->head_end);
        memcpy(self->data + reply->head_end, body, (size_t)reply->size);
    }
    return self;
}

bool pro__http_share_output(pro_http_exchange *exchange, const void *data, shared_output **latest) {
    reply_state *reply = &exchange->reply;
    if (!has_head_of(*latest, reply)) {
        pro__http_shared_output_release(*latest);
        if (!(*latest = create(exchange, data)))
            return false;
    }
    shared_output *self = *latest;
    self->references++;
    reply->release = pro__http_shared_output_release;
    reply->owner = self;
    bytes_free(exchange->loop, &reply->output);
    reply->output = (bytes){.data = self->data, .size = self->size, .capacity = self->size};
    return true;
}
