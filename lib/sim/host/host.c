#include "sim/host/host.h"
#include "os/signal.h"
#include "sim/disk/disk.h"
#include "sim/host/process.h"
#include "sim/net/network.h"

#include <stdio.h>
#include <strings.h>

#define CALENDAR_START (INT64_C(1893456000) * PRO_SECOND) /* 2030-01-01 */
#define MILLION 1000000
#define DRIFT_MAX 100000

/* Clocks */

static pro_time elapsed_on(const pro_sim_host *host) {
    pro_time now = host->sim->now;
    int64_t drift = host->options.clock_drift;
    return drift ? now + now / MILLION * drift + now % MILLION * drift / MILLION : now;
}

pro_time pro__sim_host_clock(const pro_sim_host *host) {
    return host->clock_base + elapsed_on(host);
}

pro_time pro__sim_host_calendar(const pro_sim_host *host) {
    return CALENDAR_START + host->options.clock_offset + elapsed_on(host);
}

void pro__sim_host_move_calendar(pro_sim_host *host, pro_time jump) {
    pro_time offset = host->options.clock_offset + jump;
    host->options.clock_offset = offset < -CENTURY ? -CENTURY : offset > CENTURY ? CENTURY : offset;
}

pro_time pro__sim_world_duration(const pro_sim_host *host, pro_time duration) {
    int64_t speed = MILLION + host->options.clock_drift;
    if (speed == MILLION || duration > PRO_FOREVER / 2)
        return duration;
    return duration / speed * MILLION + duration % speed * MILLION / speed + 1;
}

/* Starting and stopping */

void pro__sim_host_await(pro_sim_host *host, bool awaited) {
    awaited &= !host->options.daemon;
    host->sim->hosts_awaited += (size_t)awaited - host->awaited;
    host->awaited = awaited;
}

static void power_on(pro_sim_host *host) {
    host->powered_off = false;
    host->clock_base = PRO_SECOND + draw_time(&host->random, 1000 * PRO_SECOND) - elapsed_on(host);
}

static void start(event *due) {
    pro_sim_host *host = CONTAINER_OF(due, pro_sim_host, start);
    host->starts++;
    pro__sim_note(host->sim, host, NOTE_EVENT, "starts");
    pro__sim_process_start(host);
}

void pro__sim_host_restart(pro_sim_host *host, pro_time delay) {
    if (host->process || host->stops)
        return;
    host->has_ended = false;
    pro__sim_host_await(host, true);
    schedule_in(host->sim, &host->start, delay + draw_time(&host->random, 10 * PRO_MICROSECOND));
}

void pro__sim_host_recover(pro_sim_host *host) {
    if (host->powered_off)
        power_on(host);
    if (!host->has_ended)
        pro__sim_host_restart(host, 0);
}

void pro__sim_host_stop(pro_sim_host *host, bool cuts_power) {
    unschedule(host->sim, &host->start);
    host->powered_off |= cuts_power;
    if (host->process)
        pro__sim_process_end(host->process);
    pro__sim_sockets_drop_parcels(host);
    if (!cuts_power)
        return;
    if (host->kept_listener)
        object_release(host->kept_listener);
    host->kept_listener = NULL;
    pro__sim_sockets_lose_power(host);
}

static void end_for_good(pro_sim_host *host) {
    pro__sim_host_stop(host, false);
    host->has_ended = true;
    pro__sim_host_await(host, false);
}

void pro__sim_host_exited(pro_sim_host *host, int status) {
    pro__sim_note(host->sim, host, NOTE_EVENT, "ends with status %d", status);
    if (status < 0 && !host->options.daemon) {
        pro__sim_fail(host->sim, PRO_ECHECK, "%s ended with status %d (%s)", host->name, status,
                      pro_strerror(status));
    } else if (status && !host->options.daemon) {
        pro__sim_fail(host->sim, PRO_ECHECK, "%s ended with status %d", host->name, status);
    } else if (!pro__sim_pass_power_point(host)) {
        end_for_good(host);
        if (status)
            pro__sim_host_restart(host, PRO_SECOND);
    }
}

void pro__sim_host_signal(pro_sim_host *host, unsigned signal) {
    unsigned harmless = PRO_SIGWINCH | PRO_SIGCHLD | PRO_SIGCONT | PRO_SIGTSTP | PRO_SIGSTOP;
    if (!host->process || pro__sim_process_signal(host->process, signal) || signal & harmless)
        return;
    pro__sim_note(host->sim, host, NOTE_EVENT, "ends by %s", pro_signal_name(signal));
    end_for_good(host);
    if (host->options.daemon)
        pro__sim_host_restart(host, PRO_SECOND);
}

/* Finding and adding hosts */

pro_sim_host *pro__sim_host_named(const pro_sim *sim, const char *name) {
    size_t size = strlen(name);
    size -= size && name[size - 1] == '.';
    for (size_t i = 0; i < sim->hosts.count; i++) {
        pro_sim_host *host = sim->hosts.items[i];
        if (strlen(host->name) == size && strncasecmp(host->name, name, size) == 0)
            return host;
    }
    return NULL;
}

static bool has_address(const pro_sim_host *host, const ip_address *address) {
    for (size_t i = 0; i < host->address_count; i++)
        if (ip_equal(&host->addresses[i], address))
            return true;
    return false;
}

/* A default address holds its host's number, so the search starts there. */
pro_sim_host *pro__sim_host_at(const pro_sim *sim, const ip_address *address) {
    size_t count = sim->hosts.count;
    size_t number = (size_t)address->bytes[14] << 8 | address->bytes[15];
    for (size_t i = 0; i < count; i++) {
        pro_sim_host *host = sim->hosts.items[(number + count - 1 + i) % count];
        if (has_address(host, address))
            return host;
    }
    return NULL;
}

static const char *assign_addresses(pro_sim_host *host, const char *text) {
    char fallback[32];
    size_t number = host->index + 1;
    (void)snprintf(fallback, sizeof fallback, "10.%zu.%zu.%zu", number >> 16 & 255,
                   number >> 8 & 255, number & 255);
    text = text ? text : fallback;
    for (size_t size; *(text += strspn(text, " ,")); text += size) {
        size = strcspn(text, " ,");
        if (host->address_count == HOST_ADDRESSES_MAX)
            return "it has more than four addresses";
        ip_address *address = &host->addresses[host->address_count];
        if (!pro__sim_ip_parse(address, text, size) || ip_is_wildcard(address) ||
            ip_is_loopback(address) || ip_is_multicast(address) || ip_is_broadcast(address))
            return "one of its addresses is no IP address that a host can have";
        if (pro__sim_host_at(host->sim, address))
            return "another host has its address";
        host->address_count++;
    }
    return host->address_count ? NULL : "it has no address";
}

static const char *problem_with(const pro_sim *sim, const pro_sim_host_options *options) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-.";
    if (!options || !options->name || !options->main)
        return "it needs a name and a main function";
    size_t size = strlen(options->name);
    if (!size || size >= HOST_NAME_SIZE || strspn(options->name, letters) != size)
        return "its name must be 1 to 63 letters, digits, '-' and '.'";
    if (pro__sim_host_named(sim, options->name))
        return "another host has its name";
    if (options->clock_drift > DRIFT_MAX || options->clock_drift < -DRIFT_MAX)
        return "its clock drifts by more than a tenth";
    if (options->clock_offset > CENTURY || options->clock_offset < -CENTURY)
        return "its clock is off by more than a century";
    return options->input_size && !options->input ? "its input is NULL" : NULL;
}

static void copy_options(pro_sim_host *host, const pro_sim_host_options *given) {
    pro_sim_host_options *options = &host->options;
    *options = *given;
    options->name = memcpy(host->name, given->name, strlen(given->name));
    options->addresses = NULL;
    ARRAY(const char *) environment = {0};
    for (size_t i = 0; given->environment && given->environment[i]; i++)
        ARRAY_PUSH(environment, pro__sim_copy_text(given->environment[i]));
    ARRAY_PUSH(environment, NULL);
    options->environment = environment.items;
    options->input = memcpy(pro__sim_allocate(given->input_size), given->input ? given->input : "",
                            given->input_size);
    options->disk_size = given->disk_size ? given->disk_size : UINT64_C(1) << 30;
    options->cpus = given->cpus ? given->cpus : 2;
    options->descriptor_limit = given->descriptor_limit ? given->descriptor_limit : 65536;
}

pro_sim_host *pro_sim_add_host(pro_sim *sim, const pro_sim_host_options *options) {
    if (!sim)
        return NULL;
    size_t index = sim->hosts.count;
    uint64_t seed = sim->options.seed;
    pro_sim_host *host = NEW(pro_sim_host);
    *host = (pro_sim_host){.sim = sim,
                           .index = index,
                           .random = generator_for(seed, RANDOM_SCHEDULE + index),
                           .network_random = generator_for(seed, RANDOM_NETWORK + index),
                           .bytes_random = generator_for(seed, RANDOM_BYTES + index),
                           .start.fire = start};
    const char *problem = problem_with(sim, options);
    problem = problem ? problem : assign_addresses(host, options->addresses);
    if (problem) {
        pro__sim_fail(sim, PRO_EINVAL, "cannot add host number %zu: %s", index + 1, problem);
        free(host);
        return NULL;
    }
    copy_options(host, options);
    ARRAY_PUSH(sim->hosts, host);
    power_on(host);
    host->disk = pro__sim_disk_create(host);
    pro__sim_host_restart(host, 0);
    return host;
}

void pro__sim_host_free(pro_sim_host *host) {
    for (size_t i = 0; host->options.environment[i]; i++)
        free((char *)host->options.environment[i]);
    free((void *)host->options.environment);
    free((void *)host->options.input);
    pro__sim_queue_free(&host->output[0]);
    pro__sim_queue_free(&host->output[1]);
    pro__sim_sockets_free(host);
    pro__sim_disk_free(host->disk);
    free(host);
}
