/* Runs a simulated host that sleeps, and prints how long that took in its world. */
#include <proactor/proactor.h>
#include <proactor/sim.h>

#include <stdio.h>

static int sleep_long(void *arg) {
    (void)arg;
    pro_loop *loop;
    if (pro_loop_create(&loop, NULL, NULL))
        return 1;
    int error = pro_block_on(loop, pro_sleep(600 * PRO_SECOND)).error;
    pro_loop_destroy(loop);
    return error;
}

int main(void) {
    pro_sim *sim;
    if (pro_sim_create(&sim, NULL))
        return 1;
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "sleeper", .main = sleep_long});
    int error = pro_sim_run(sim);
    printf("slept for %d s\n", (int)(pro_sim_now(sim) / PRO_SECOND));
    pro_sim_destroy(sim);
    return error != 0;
}
