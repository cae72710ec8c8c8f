#include "shared_output.h"

#include "http1/http1.h"

struct shared_output {
    pro_loop *loop;
    size_t references;
    size_t added_end;    /* of the headers that the program had added, as a wrapper may */
    size_t common_start; /* of the service's headers */
    size_t head_end;
    size_t size;
    char data[];
};

void pro__http_shared_output_release(void *output) {
    shared_output *self = output;
    if (self && !--self->references)
        pro_loop_free(self->loop, self, sizeof *self + self->size);
}

bool pro__http_can_share_output(pro_http_exchange *exchange) {
    const reply_state *reply = &exchange->reply;
    return exchange->connection->protocol == pro__http1_protocol() && !exchange->is_head &&
           !exchange->ended && !reply->status && !reply->fault && !reply->broken &&
           pro__http1_would_keep_alive(exchange);
}

static inline void use_for(shared_output *self, pro_http_exchange *exchange) {
    reply_state *reply = &exchange->reply;
    self->references++;
    reply->release = pro__http_shared_output_release;
    reply->owner = self;
    bytes_free(exchange->loop, &reply->output);
    reply->output = (bytes){.data = self->data, .size = self->size, .capacity = self->size};
}

static bool has_added_headers(const shared_output *self, const bytes *output) {
    size_t size = output->size - STATUS_LINE_ROOM;
    return self->added_end == output->size &&
           (!size ||
            memcmp(self->data + STATUS_LINE_ROOM, output->data + STATUS_LINE_ROOM, size) == 0);
}

/* They end with the Date line, so equal bytes mean equal sizes. */
static bool has_common_headers(const shared_output *self, pro_http_text common) {
    return common.size <= self->head_end - self->common_start &&
           memcmp(self->data + self->common_start, common.data, common.size) == 0;
}

bool pro__http_reuse_output(pro_http_exchange *exchange, shared_output *output) {
    reply_state *reply = &exchange->reply;
    if (!output || !has_added_headers(output, &reply->output) ||
        !has_common_headers(output, service_common_headers(exchange->connection->service)))
        return false;
    reply->status = 200;
    reply->size = output->size - output->head_end;
    reply->head_end = output->head_end;
    reply->has_body = reply->complete = reply->committed = true;
    use_for(output, exchange);
    pro__http1_commit_copied(exchange);
    return true;
}

shared_output *pro__http_share_output(pro_http_exchange *exchange, size_t added_end,
                                      const void *body) {
    const reply_state *reply = &exchange->reply;
    size_t size = reply->head_end + (size_t)reply->size;
    shared_output *self = pro_loop_allocate(exchange->loop, sizeof *self + size);
    if (!self)
        return NULL;
    *self = (shared_output){.loop = exchange->loop,
                            .references = 1,
                            .added_end = added_end,
                            .common_start = reply->added_end,
                            .head_end = reply->head_end,
                            .size = size};
    memcpy(self->data, reply->output.data, reply->head_end);
    memcpy(self->data + reply->head_end, body, (size_t)reply->size);
    use_for(self, exchange);
    return self;
}
