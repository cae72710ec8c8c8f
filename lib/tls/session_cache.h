/* The sessions that a client keeps to resume, by host and port. Any thread. */
#ifndef PROACTOR_TLS_SESSION_CACHE_H
#define PROACTOR_TLS_SESSION_CACHE_H

#include "session.h"

/* Sets `settings->sessions`, which must be freed even after an error. */
int pro__tls_cache_create(tls_settings *settings, size_t capacity);
void pro__tls_cache_free(session_cache *cache);

/* Has a new connection offer a session for `host`, if there is one, and keep those that it gets. */
int pro__tls_cache_attach(session *connection, const char *host);

#endif
