#include "watching.h"

void hog(pro_time duration) {
    for (pro_time end = pro_now() + duration; pro_now() < end;)
        continue;
}

void slow_handler(pro_op *op, pro_result result, void *arg) {
    (void)op;
    (void)result;
    (void)arg;
    hog(2 * MS);
}

void run_slow_handler(pro_loop *loop) {
    pro_op op = {0};
    CHECK_OK(pro_submit(loop, &op, pro_nop(), slow_handler, loop));
    RUN_UNTIL(loop, !pro_in_flight(&op));
}

int write_to_page(const char *text, size_t size, void *arg) {
    page *self = arg;
    CHECK(self->size + size < sizeof self->text);
    memcpy(self->text + self->size, text, size);
    self->size += size;
    return 0;
}

int refuse_text(const char *text, size_t size, void *arg) {
    (void)text;
    (void)size;
    ++*(unsigned *)arg;
    return PRO_ENOSPC;
}

size_t count_in(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
