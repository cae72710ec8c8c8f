/* TLS 1.2 and 1.3 as a layer over a stream handle. It is a library of its own, over OpenSSL 3: link
 * proactor::tls, or proactor-tls with pkg-config. proactor.h does not include this header.
 *
 * A TLS handle takes the requests of io.h, pro_send_file, pro_shutdown and the calls of socket.h,
 * with the same order, deadlines and cancellation as a socket. It adds three errors:
 *
 *   PRO_ECERTIFICATE  the peer's certificate is missing, untrusted, expired or for another name
 *   PRO_ETLS          the peer broke the protocol or refused the connection
 *   PRO_ETRUNCATED    the transport ended without a TLS shutdown, so a read cannot give PRO_EOF
 */
#ifndef PROACTOR_TLS_H
#define PROACTOR_TLS_H

#include <proactor/loop.h>
#include <proactor/request.h>

PRO_BEGIN_DECLS

/* The certificates and settings of a server or a client. Any number of threads may share one. */
typedef struct pro_tls_config pro_tls_config;

/* OpenSSL's SSL_CTX and SSL. */
struct ssl_ctx_st;
struct ssl_st;

/* A certificate and its private key. Each is PEM, given either as a file or as NUL-terminated text.
 * One file or text may hold both. */
typedef struct pro_tls_identity {
    const char *certificate_file; /* the certificate, followed by its intermediates */
    const char *key_file;
    const char *key_password; /* for an encrypted key; nobody is ever prompted */
    const char *certificate_pem;
    const char *key_pem;
    const void *reserved[3];
} pro_tls_identity;

/* Zero means the default in every field. The options may be freed once the config is made. */
typedef struct pro_tls_options {
    /* Required for a server. A client presents its identity if the server asks for one. */
    pro_tls_identity identity;
    /* A server's further identities. It presents the first whose certificate covers the name that
     * the client asks for (SNI) and whose key type the client supports, beginning with `identity`,
     * which is also the fallback. */
    const pro_tls_identity *more_identities;
    size_t more_identity_count;
    /* The PEM certificates to trust, self-signed or not. A client defaults to the system's trust
     * store. If a server sets this, every client must present a certificate, unless that is
     * optional. */
    const char *trust_file;
    /* The application protocols (ALPN), best first, such as "h2,http/1.1". If a server sets this,
     * it refuses a client that offers only others. */
    const char *protocols;
    bool require_tls13;
    /* A client accepts any certificate, so anyone on the path can read and change the stream. */
    bool insecure_skip_verify;
    /* A server that has certificates to trust also accepts a client that presents none. */
    bool client_certificate_optional;
    uint8_t reserved_flags[1];
    /* How many sessions a client keeps to resume, at most 4,096. Default: it does not resume. */
    uint32_t session_cache_size;
    const char *trust_pem; /* `trust_file` as NUL-terminated text */
    /* Changes the SSL_CTX, after all the other options and before any connection uses it. It runs
     * inside the call that takes these options, which fails with any error that it returns. */
    int (*configure)(struct ssl_ctx_st *context, void *arg);
    void *configure_arg;
    uint8_t reserved[64 - 3 * sizeof(void *)];
} pro_tls_options;

/* Each makes a config, reading its files before it returns. Any thread. `why` may be NULL, and so
 * may a client's `options`. On an error `*config` is NULL and `why` names the file and the cause.
 */
PRO_API int pro_tls_server_config(pro_tls_config **config, const pro_tls_options *options,
                                  pro_reason *why);
PRO_API int pro_tls_client_config(pro_tls_config **config, const pro_tls_options *options,
                                  pro_reason *why);

/* Replaces all of the config's certificates and settings, for the handles that are made from now
 * on. Existing handles keep the old ones. Any thread, while others use the config. It reads files
 * and blocks, so a loop should call it through pro_work.
 *
 * On an error nothing changes, and `why`, which may be NULL, names the file and the cause. A new
 * certificate that has expired or is not yet valid gives PRO_ECERTIFICATE. */
PRO_API int pro_tls_config_reload(pro_tls_config *config, const pro_tls_options *options,
                                  pro_reason *why);

/* Releases the config; handles that use it keep it alive. Any thread. NULL is ignored. */
PRO_API void pro_tls_config_release(pro_tls_config *config);

/* Makes a TLS handle over `transport`, a connected stream with no op in flight. A client gives the
 * `host` that it means to reach, an ASCII name or an IP address, which the certificate must cover;
 * a server gives NULL. Nothing is sent yet: the handshake is part of the first request.
 *
 * The caller may release its reference to `transport` at any time, and must make no more requests
 * on it. Its idle timeout moves to the new handle. Closing that handle sends the TLS shutdown,
 * unless the last write was cut off, and then closes the transport. On an error `*handle` is NULL
 * and the transport is untouched. */
PRO_API int pro_tls_wrap(pro_tls_config *config, pro_handle *transport, const char *host,
                         pro_handle **handle);

/* Completes when the handshake has finished. It is optional: use it to get the handshake's outcome,
 * or to give it a deadline of its own. It is ordered like a write. A cancel ends only the wait. */
PRO_API pro_request pro_tls_handshake(pro_handle *handle);

/* Each field is NULL until the handshake has ended or if it does not apply, and is valid until the
 * handle is closed. If the connection has failed, only `server_name` and `failure` are set. */
typedef struct pro_tls_info {
    const char *version;     /* such as "TLSv1.3" */
    const char *cipher;      /* such as "TLS_AES_128_GCM_SHA256" */
    const char *protocol;    /* the one of `protocols` that was agreed on */
    const char *server_name; /* what the client asked for. To a server, this is untrusted text. */
    const char *peer;        /* the subject of the peer's verified certificate, as in RFC 2253 */
    const char *failure;     /* the cause behind PRO_ETLS or PRO_ECERTIFICATE */
    bool resumed;            /* the handshake resumed an earlier session */
    const void *reserved[5];
} pro_tls_info;

/* Describes the connection. All fields are NULL if the handle is closed or is not a TLS handle. */
PRO_API pro_tls_info pro_tls_describe(pro_handle *handle);

/* Sets `*pem` to the peer's verified chain, from its own certificate to the trusted one, which is
 * valid until the handle is closed. It is the same on a resumed connection. On an error `*pem` is
 * NULL: PRO_ENOTCONN unless the handshake has succeeded, and PRO_ENOENT if no certificate was
 * verified. */
PRO_API int pro_tls_peer_chain(pro_handle *handle, const char **pem);

/* The handle's SSL, borrowed until the handle is closed. NULL if it is closed or is not a TLS
 * handle. Change its settings before the first request, and query it at any time. Never read, write
 * or shut down through it, or replace its BIO. */
PRO_API struct ssl_st *pro_tls_ssl(pro_handle *handle);

PRO_END_DECLS

#endif
