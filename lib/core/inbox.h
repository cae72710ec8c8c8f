/* The loop's side of its inbox. */
#ifndef PROACTOR_CORE_INBOX_H
#define PROACTOR_CORE_INBOX_H

#include "core/loop.h"

int pro__inbox_create(pro_inbox **created, const pro_allocator *allocator, size_t limit);

const os_waker *pro__inbox_waker(const pro_inbox *inbox);
bool pro__inbox_has_messages(const pro_inbox *inbox);
/* Whether anybody but the loop has a reference, and so may post. */
bool pro__inbox_is_shared(const pro_inbox *inbox);
size_t pro__inbox_depth(pro_inbox *inbox);

/* False if there is messages. Otherwise, messages that comes before the next delivery signals the
 * waker. */
bool pro__inbox_may_sleep(pro_inbox *inbox);

/* Runs the posts that have come, and makes the tasks that have come ready. */
void pro__inbox_deliver(pro_inbox *inbox, pro_loop *loop);

void pro__inbox_refuse_posts(pro_inbox *inbox);

/* Refuses tasks too, unless there is messages: then it gives false. */
bool pro__inbox_close(pro_inbox *inbox);

#endif
