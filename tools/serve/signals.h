/* What the server does on signals: it stops, reopens its log and reloads its certificate. */
#ifndef SERVE_SIGNALS_H
#define SERVE_SIGNALS_H

#include "https.h"
#include "log.h"

/* Zero it and set the first two fields. It must outlive the loop. */
typedef struct signals {
    pro_loop *loop;
    const serve_options *options;
    /* Each of these three is NULL while the server has none. */
    struct pro_tls_config *tls;
    access_log *log;
    pro_group *group;

    int stops_seen;
    bool must_reload; /* another SIGHUP came during a reload */
    pro_op reload_signals;
    pro_op stop_signals;
    pro_op reloading;
    pro_reason why; /* a reload failed */
} signals;

/* From now on, SIGHUP and SIGUSR1 do not end the process. */
void signals_catch_reloads(signals *self);

/* From now on, SIGINT and SIGTERM stop `group`. */
void signals_catch_stops(signals *self);

#endif
