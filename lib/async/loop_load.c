#include "async/loop_load.h"
#include "core/loop.h"

size_t pro__loop_load(const pro_loop *loop) {
    return loop->foreground_ops + (loop->ready.count > loop->ready_deliveries);
}

bool pro__loop_stop_wanted(const pro_loop *loop) {
    return loop->stop_wanted;
}
