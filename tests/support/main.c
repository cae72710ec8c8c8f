/* Every suite starts here. A backend that cannot start is skipped, never passed. */
#include "test.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    pro_loop_options options = test_options(NULL);
    pro_loop *loop;
    pro_reason why;
    int error = pro_loop_create(&loop, &options, &why);
    if (error) {
        (void)fprintf(stderr, "%s: %s\n", error == PRO_EBACKEND ? "Skipped" : "Failed", why.text);
        return error == PRO_EBACKEND ? TEST_EXIT_SKIPPED : EXIT_FAILURE;
    }
    pro_loop_destroy(loop);
    return runner_run_all(argc, argv) ? EXIT_SUCCESS : EXIT_FAILURE;
}
