/* How long disk calls take, and where the power may be cut between them. */
#include "sim/disk/file.h"
#include "sim/host/thread.h"

void pro__sim_disk_wait(disk *self, unsigned latencies) {
    pro_sim_host *host = self->host;
    pro_time usual = draw_time(&host->random, host->sim->options.disk_latency * latencies);
    pro__sim_thread_sleep(time_after(usual, pro__sim_strikes(host, PRO_SIM_SLOW_DISK)),
                          "waits for the disk");
}

void pro__sim_disk_before_change(disk *self) {
    if (pro__sim_current_thread && pro__sim_pass_power_point(self->host))
        pro__sim_thread_halt("has lost its power");
}
