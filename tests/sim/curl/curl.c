/* libcurl would reach the real network from a simulated host. */
#include "support/simulation.h"

#include <proactor/curl.h>

HOST(client) {
    pro_curl *made;
    *(int *)arg = pro_curl_create(loop, NULL, &made);
}

BARE_TEST(curl, is_refused_on_a_simulated_host) {
    int error = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, client, .arg = &error);
    CHECK_OK(pro_sim_run(sim));
    CHECK_ERROR(error, PRO_ENOTSUP);
}
