/* Looking up host names, and connecting by name.
 *
 * A name is "HOST:PORT", or anything else that pro_address_parse reads. HOST has at most 253 ASCII
 * letters, digits, '-', '_' and '.', so write an international name in its "xn--" form. Numeric
 * addresses are answered without a look-up. Any other text gives PRO_EHOSTNAME, and a longer HOST
 * gives PRO_ENAMETOOLONG.
 *
 * Each loop has dedicated threads for look-ups. A look-up completes at once if it is cancelled,
 * times out or its loop is destroyed; its thread finishes the call and discards the answer.
 */
#ifndef PROACTOR_RESOLVE_H
#define PROACTOR_RESOLVE_H

#include <proactor/socket.h>

PRO_BEGIN_DECLS

/* The most addresses that one look-up gives. */
#define PRO_RESOLVE_MAX 32

/* Stores up to `capacity` addresses of `name`, in the resolver's order of preference, and completes
 * with their count, at least 1, as its `number`. The port may be left out, and is then 0. `family`
 * is PRO_FAMILY_IPV4, PRO_FAMILY_IPV6, or PRO_FAMILY_NONE for any.
 *
 * Gives PRO_ENOHOST if there is no such address, PRO_ERESOLVER if the resolver itself failed, and
 * PRO_EFULL if too many look-ups are waiting. */
PRO_API pro_request pro_resolve(const char *name, pro_family family, pro_address *addresses,
                                size_t capacity);

/* Zero means the default in every field. */
typedef struct pro_connect_options {
    pro_socket_options socket;
    pro_family family; /* PRO_FAMILY_IPV4 or PRO_FAMILY_IPV6 to use only that; default: both */
    uint32_t reserved_flags;
    pro_time resolution_delay; /* how long IPv4 waits for the IPv6 look-up; default: 50 ms */
    pro_time attempt_delay;    /* the time between attempts, at least 10 ms; default: 250 ms */
    uint64_t reserved[5];
} pro_connect_options;

/* Completes with a `handle` that is connected to `name`. As RFC 8305 describes, it looks up both
 * families at once and tries their addresses in turn, IPv6 first and up to 16 of each. The next
 * attempt starts when one fails or after `attempt_delay`; the first to connect wins, and the rest
 * are closed. A name without its port gives PRO_EHOSTNAME. `options` may be NULL.
 *
 * If all attempts fail, it gives the error of the first one that had a route, or else of the very
 * first. If there was no address to try, it gives the error of pro_resolve. It has no time limit
 * but the system's: use pro_timeout. */
PRO_API pro_request pro_connect_host(const char *name, const pro_connect_options *options);

/* Finds up to PRO_RESOLVE_MAX IP addresses of `host` in `family`, as in pro_resolve, and returns
 * their count or an error. Their ports are ignored. It may block, and runs on several threads at
 * once, even after the loop is destroyed. */
typedef int pro_lookup_fn(const char *host, pro_family family, pro_address *addresses, void *arg);

/* The system's resolver (getaddrinfo), for a custom pro_lookup_fn to fall back on. It answers
 * "localhost" and the names under it itself, with loopback (RFC 6761), and ignores `arg`. */
PRO_API int pro_system_lookup(const char *host, pro_family family, pro_address *addresses,
                              void *arg);

/* Zero means the default in every field. */
typedef struct pro_resolver_options {
    pro_lookup_fn *lookup; /* default: pro_system_lookup */
    void *arg;
    /* Gets `arg`, on any thread, once the loop is destroyed and the last look-up has returned. */
    void (*destroy)(void *arg);
    /* The most look-ups that run at once, abandoned ones included, up to 4,096. Default: 16. */
    uint32_t threads;
    uint32_t queue_limit; /* look-ups that may wait for a thread; default: 4,096 */
    uint64_t reserved[6];
} pro_resolver_options;

/* Configures the loop's name look-ups. Call it once, before the first look-up; after that it gives
 * PRO_EBUSY. On any error (also PRO_EINVAL, PRO_ENOMEM or PRO_ECLOSED), `destroy` is not called. */
PRO_API int pro_loop_set_resolver(pro_loop *loop, const pro_resolver_options *options);

PRO_END_DECLS

#endif
