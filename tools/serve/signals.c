#include "signals.h"

#include <err.h>

static pro_result reload(pro_job *job, void *arg) {
    (void)job;
    signals *self = arg;
    return pro_result_of_error(https_reload(self->tls, self->options, &self->why));
}

static void start_reload(signals *self);

static void on_reloaded(pro_op *op, pro_result result, void *arg) {
    (void)op;
    signals *self = arg;
    if (result.error)
        warnx("keeping the old certificate: %s",
              *self->why.text ? self->why.text : pro_result_message(result));
    else
        warnx("reloaded the certificate '%s'", self->options->certificate_file);
    if (self->must_reload)
        start_reload(self);
}

static void start_reload(signals *self) {
    self->must_reload = pro_in_flight(&self->reloading);
    if (self->must_reload)
        return;
    self->why.text[0] = '\0';
    pro_submit(self->loop, &self->reloading, pro_work(reload, self), on_reloaded, self);
}

static bool is_signal(pro_result result, const char *purpose) {
    if (!result.more && result.error != PRO_ECANCELED && result.error != PRO_ECLOSED)
        warnx("cannot %s on a signal: %s", purpose, pro_result_message(result));
    return result.more;
}

static void on_reload_signal(pro_op *op, pro_result result, void *arg) {
    (void)op;
    signals *self = arg;
    if (!is_signal(result, "reload"))
        return;
    log_reopen(self->log);
    if (result.number == PRO_SIGHUP && self->tls)
        start_reload(self);
}

static void on_stop_signal(pro_op *op, pro_result result, void *arg) {
    (void)op;
    signals *self = arg;
    if (!is_signal(result, "stop gracefully") || !self->group)
        return;
    if (self->stops_seen++ == 0) {
        warnx("stopping once the replies under way are sent; a second signal cuts them off");
        pro_group_drain(self->group, PRO_FOREVER);
    } else {
        pro_group_stop(self->group);
    }
}

void signals_catch_reloads(signals *self) {
    if (pro_capabilities() & PRO_HAS_ALL_SIGNALS) /* on Windows, SIGHUP means the console closes */
        pro_submit(self->loop, &self->reload_signals, pro_signal_each(PRO_SIGHUP | PRO_SIGUSR1),
                   on_reload_signal, self);
}

void signals_catch_stops(signals *self) {
    pro_submit(self->loop, &self->stop_signals, pro_signal_each(PRO_SIGINT | PRO_SIGTERM),
               on_stop_signal, self);
}
