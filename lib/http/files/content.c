/* The size that a file reports is only a hint: files in /proc report 0, and those in /sys too much.
 * A large file is sent from the disk if it ends at its reported size, or if a second stat shows
 * that it is changing, as a log does. Any other file is read into memory, because the reply needs
 * an exact Content-Length. */
#include "content.h"

#include <proactor/extend.h>
#include <proactor/work.h>

static void step(content_reader *self, pro_request request, pro_handler *next) {
    pro_submit(pro_handle_loop(self->form->file), &self->op, request, next, self);
}

static void finish(content_reader *self, int error, uint64_t size) {
    self->form->version.size = size;
    pro__http_text_free(&self->content);
    self->done(self->arg, error);
}

static pro_result fill_body(pro_job *job, void *arg) {
    (void)job;
    content_reader *self = arg;
    return pro_result_of_error(pro__http_body_fill(&self->form->body, &self->content));
}

static void on_body_filled(pro_op *op, pro_result result, void *arg) {
    (void)op;
    content_reader *self = arg;
    pro_handle_release(self->form->file);
    self->form->file = NULL;
    finish(self, result.error, self->content.size);
}

static void read_more(content_reader *self);

static void on_stat_repeated(pro_op *op, pro_result result, void *arg) {
    (void)op;
    content_reader *self = arg;
    uint64_t size = self->info.size;
    if (result.error || (size != self->reported_size && size > SMALL_BODY_LIMIT))
        finish(self, result.error, size);
    else
        read_more(self);
}

static void repeat_stat(content_reader *self) {
    self->stat_repeated = true;
    step(self, pro_stat_handle(self->form->file, &self->info), on_stat_repeated);
}

static void on_read(pro_op *op, pro_result result, void *arg) {
    content_reader *self = arg;
    text *content = &self->content;
    content->size += (size_t)result.bytes;
    bool has_ended = content->size < content->capacity;
    bool is_small = content->size <= SMALL_BODY_LIMIT;
    if (result.error && result.error != PRO_EOF)
        finish(self, result.error, 0);
    else if (content->size > UNSIZED_BODY_LIMIT)
        finish(self, PRO_EFBIG, 0);
    else if (has_ended && is_small)
        on_body_filled(op, fill_body(NULL, self), self);
    else if (has_ended)
        step(self, pro_work(fill_body, self), on_body_filled);
    else if (!is_small && !self->stat_repeated)
        repeat_stat(self);
    else
        read_more(self);
}

/* The buffer is larger than the expected size, so a short read means end of file. */
static void read_more(content_reader *self) {
    text *content = &self->content;
    uint64_t expected = content->size || self->reported_size > SMALL_BODY_LIMIT
                            ? SMALL_BODY_LIMIT - 1
                            : self->reported_size;
    if (pro__http_text_grow(content, (size_t)expected + 1))
        step(self,
             pro_read_at(self->form->file, content->data + content->size,
                         content->capacity - content->size, content->size),
             on_read);
    else
        finish(self, PRO_ENOMEM, 0);
}

static void on_end_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    content_reader *self = arg;
    if (result.error && result.error != PRO_EOF)
        finish(self, result.error, 0);
    else if (result.bytes == 1)
        finish(self, 0, self->reported_size);
    else
        repeat_stat(self);
}

void pro__http_content_read(content_reader *self) {
    pro_handle *file = self->form->file;
    self->content = (text){.allocator = pro_loop_allocator(pro_handle_loop(file))};
    self->reported_size = self->info.size;
    self->stat_repeated = false;
    if (self->reported_size > SMALL_BODY_LIMIT)
        step(self, pro_read_at(file, self->last_bytes, 2, self->reported_size - 1), on_end_read);
    else
        read_more(self);
}
