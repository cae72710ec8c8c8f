/* Proactor: one thread starts operations, and is told when they have been done. */
#include "completion.h"
#include "peers/job.h"

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)arg;
    ours_check(result.error, "cannot accept");
    completion_serve(result.handle);
}

int main(void) {
    static pro_op accepting;
    job_prepare();
    pro_loop *loop = ours_create_loop(NULL);
    completion_prepare(loop);
    pro_submit(loop, &accepting, pro_accept_each(ours_listen(loop, false)), on_accepted, NULL);
    ours_check(pro_loop_run(loop), "cannot serve");
}
