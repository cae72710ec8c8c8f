/* An HTTP server on the test's own loop, and transfers to it. All is freed when the test ends.
 *
 *   /N        N bytes of `content`
 *   /N/stall  announces one byte more, and never sends it
 *   /N/cut    announces one byte more, and closes
 *   /N/absent the same as /N, with the status 404
 */
#ifndef TESTS_CURL_SITE_H
#define TESTS_CURL_SITE_H

#include "support/common.h"

#include <proactor/curl.h>

#define CONTENT_SIZE (2 * MIB)

typedef struct site {
    unsigned port;
    const char *content;
    unsigned accepted, open, requests;
} site;

site *open_site(pro_loop *loop);

/* It uses no proxy. With pro_curl_perform, it discards the body. */
CURL *easy_for_url(const char *url);
CURL *easy_for(const site *at, const char *path);

pro_curl *kept_client(pro_loop *loop, uint32_t transfer_limit);

#endif
