/* libcurl transfers as requests. It is a library of its own: link proactor::curl and libcurl, or
 * proactor-curl and libcurl with pkg-config. proactor.h does not include this header.
 *
 * Call curl_global_init first, as in any libcurl program. A transfer is an easy handle with your
 * options, and its callbacks run on the loop's thread, like handlers.
 */
#ifndef PROACTOR_CURL_H
#define PROACTOR_CURL_H

#include <proactor/request.h>

#include <curl/curl.h>

PRO_BEGIN_DECLS

/* A multi handle that one loop drives. Its transfers share connections and resolved names. */
typedef struct pro_curl pro_curl;

/* Zero means the default in every field. */
typedef struct pro_curl_options {
    /* The most transfers that run at once, and the most connections, idle ones included. Further
     * transfers wait in order. At most 65,536. Default: 64. */
    uint32_t transfer_limit;
    uint32_t reserved_flags;
    uint64_t reserved[7];
} pro_curl_options;

/* Makes a client. `options` may be NULL. On an error `*client` is NULL. A simulated loop gives
 * PRO_ENOTSUP, because libcurl does its own I/O. */
PRO_API int pro_curl_create(pro_loop *loop, const pro_curl_options *options, pro_curl **client);

/* Releases the client, before or after its loop is destroyed. Transfers that were submitted go on,
 * and the connections close after the last. NULL is ignored. */
PRO_API void pro_curl_release(pro_curl *client);

/* The multi handle, borrowed, for curl_multi_setopt. Leave its socket and timer callbacks alone. */
PRO_API CURLM *pro_curl_multi(pro_curl *client);

/* Runs a transfer, like curl_easy_perform. `easy` is borrowed until the completion, and may then be
 * queried and reused. It gets CURLOPT_NOSIGNAL and CURLOPT_QUICK_EXIT. `bytes` is the size of the
 * body that was downloaded.
 *
 * If libcurl fails the transfer, `number` is the CURLcode and `error` is the nearest PRO_E*, or
 * PRO_EIO. An easy handle that is already running gives PRO_EBUSY. */
PRO_API pro_request pro_curl_perform(pro_curl *client, CURL *easy);

/* Like pro_curl_perform, but completes with a `pointer` to the body: `bytes` bytes and then a NUL.
 * Free it with pro_result_release. A body of more than `limit` bytes, after decompression, gives
 * PRO_ETOOLONG. It replaces the write function and its data, and leaves them at libcurl's defaults.
 * So CURLOPT_HEADERDATA must be a FILE, unless there is a CURLOPT_HEADERFUNCTION. */
PRO_API pro_request pro_curl_fetch(pro_curl *client, CURL *easy, size_t limit);

PRO_END_DECLS

#endif
