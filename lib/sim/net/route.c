#include "sim/net/route.h"
#include "sim/host/host.h"
#include "sim/host/thread.h"

#include <strings.h>

#define RESOLVER_TIMEOUT (5 * PRO_SECOND)

bool pro__sim_host_has(const pro_sim_host *host, const ip_address *ip) {
    for (size_t i = 0; i < host->address_count; i++)
        if (ip_equal(&host->addresses[i], ip))
            return true;
    return ip_is_loopback(ip);
}

pro_sim_host *pro__sim_route(pro_sim_host *from, const ip_address *to) {
    return pro__sim_host_has(from, to) ? from : pro__sim_host_at(from->sim, to);
}

bool pro__sim_source_for(const pro_sim_host *host, const ip_address *to, ip_address *source) {
    if (pro__sim_host_has(host, to)) {
        *source = ip_is_loopback(to) ? ip_loopback(ip_is_v4(to)) : *to;
        return true;
    }
    for (size_t i = 0; i < host->address_count; i++) {
        *source = host->addresses[i];
        if (ip_is_v4(source) == ip_is_v4(to))
            return true;
    }
    return false;
}

pro_time pro__sim_latency(pro_sim_host *from) {
    pro_time usual = from->sim->options.latency;
    return time_after(usual / 2 + draw_time(&from->network_random, usual),
                      pro__sim_strikes(from, PRO_SIM_DELAY));
}

pro_time pro__sim_transmit(pro_sim_host *from, size_t size) {
    pro_sim *sim = from->sim;
    pro_time start = from->link_free_at > sim->now ? from->link_free_at : sim->now;
    from->link_free_at =
        time_after(start, (pro_time)((uint64_t)size * PRO_SECOND / sim->options.bandwidth));
    return time_after(from->link_free_at - sim->now, pro__sim_latency(from));
}

static bool is_localhost(const char *name) {
    size_t size = strlen(name);
    size_t tail = strlen("localhost");
    size -= size && name[size - 1] == '.';
    return size >= tail && strncasecmp(name + size - tail, "localhost", tail) == 0 &&
           (size == tail || name[size - tail - 1] == '.');
}

static int list_addresses(const ip_address *all, size_t count, pro_family wanted,
                          pro_address *addresses) {
    int listed = 0;
    for (size_t i = 0; i < count; i++) {
        pro_family family = ip_is_v4(&all[i]) ? PRO_FAMILY_IPV4 : PRO_FAMILY_IPV6;
        if (!wanted || wanted == family)
            addresses[listed++] = pro__sim_address_of((endpoint){all[i], 0}, family);
    }
    return listed ? listed : PRO_ENOHOST;
}

int pro__sim_look_up(pro_sim_host *host, const char *name, pro_family family,
                     pro_address *addresses) {
    ip_address own[] = {ip_loopback(false), ip_loopback(true)};
    if (is_localhost(name))
        return list_addresses(own, 2, family, addresses);
    if (pro__sim_ip_parse(own, name, strlen(name)))
        return list_addresses(own, 1, family, addresses);
    bool fails = pro__sim_strikes(host, PRO_SIM_LOOKUP_ERROR);
    pro__sim_thread_sleep(fails ? draw_time(&host->network_random, RESOLVER_TIMEOUT)
                                : time_after(pro__sim_latency(host), host->sim->options.latency),
                          "looks up a name");
    pro__sim_note(host->sim, host, NOTE_EVENT, "looks up %s", name);
    const pro_sim_host *found = pro__sim_host_named(host->sim, name);
    if (fails || !found)
        return fails ? PRO_ERESOLVER : PRO_ENOHOST;
    return list_addresses(found->addresses, found->address_count, family, addresses);
}
