/* What the tests of I/O queues share. */
#ifndef TESTS_QUEUES_QUEUES_H
#define TESTS_QUEUES_QUEUES_H

#include "support/common.h"

static inline pro_queue queue_with(pro_loop *loop, pro_queue_options options) {
    pro_queue queue;
    CHECK_OK(pro_queue_create(loop, &options, &queue));
    return queue;
}

static inline probe *start_in(pro_loop *loop, pro_queue queue, pro_request request) {
    return start(loop, pro_in_queue(request, queue));
}

static inline pro_result run_in(pro_loop *loop, pro_queue queue, pro_request request) {
    return pro_block_on(loop, pro_in_queue(request, queue));
}

#define STAT(queue, field) (pro_queue_get_stats(loop, (queue)).field)

#endif
