/* Asks several replicas at once and takes the first answer.
 *
 * The scope cancels the others, and its join completes only after they have cleaned up. A replica
 * that fails does not spoil the search. Sleeps stand in for the network.
 */
#include <proactor/proactor.h>

#include <stdio.h>

typedef struct replica {
    const char *name;
    pro_time delay;
    int error;
} replica;

static pro_result ask(void *arg) {
    replica *server = arg;
    int error = server->error ? server->error : pro_await(pro_sleep(server->delay)).error;
    if (!error)
        return pro_result_of_pointer(server, NULL);
    printf("%s: %s\n", server->name, pro_strerror(error));
    return pro_result_of_error(error);
}

static pro_result ask_all(void *arg) {
    (void)arg;
    replica replicas[] = {{.name = "down", .error = PRO_ECONNREFUSED},
                          {.name = "far", .delay = 600 * PRO_SECOND},
                          {.name = "near", .delay = 20 * PRO_MILLISECOND}};
    pro_scope_options options = {.policy = PRO_SCOPE_CANCEL_ON_SUCCESS, .timeout = 60 * PRO_SECOND};
    pro_scope *scope;
    int error = pro_scope_create(pro_fiber_loop(), &options, &scope);
    if (error)
        return pro_result_of_error(error);
    /* A fork that fails counts as a replica that failed, so only the join needs checking. */
    for (size_t i = 0; i < sizeof replicas / sizeof *replicas; i++)
        pro_fork(scope, pro_fiber_run(ask, &replicas[i], NULL), NULL);
    pro_result first = pro_await(pro_scope_join(scope));
    pro_scope_destroy(scope);
    if (!first.error)
        printf("first answer: %s\n", ((replica *)first.pointer)->name);
    return pro_result_of_error(first.error);
}

int main(void) {
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    pro_result result = pro_block_on(loop, pro_fiber_run(ask_all, NULL, NULL));
    if (result.error)
        fprintf(stderr, "no answer: %s\n", pro_result_message(result));
    pro_loop_destroy(loop);
    return result.error ? 1 : 0;
}
