/* A name look-up that does not end until the test lets it. */
#include "site.h"

#include <netdb.h>
#include <stdatomic.h>

static atomic_bool asked, may_answer;

/* Takes the place of the C library's, for libcurl too. */
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *req,
                                                       struct addrinfo **pai) {
    (void)name;
    (void)service;
    (void)req;
    (void)pai;
    asked = true;
    WAIT_UNTIL(may_answer);
    return EAI_NONAME;
}

TEST(curl, cancels_a_transfer_without_waiting_for_its_name) {
    const curl_version_info_data *library = curl_version_info(CURLVERSION_NOW);
    if (!(library->features & CURL_VERSION_ASYNCHDNS) || library->ares)
        SKIP("this libcurl does not call getaddrinfo on a thread");
    pro_curl *client = kept_client(loop, 0);
    pro_request transfer = pro_curl_perform(client, easy_for_url("http://slow.invalid/"));
    settle(loop);
    size_t descriptors = open_descriptors();
    probe *resolving = start(loop, transfer);
    POLL_UNTIL(loop, asked);
    pro_cancel(&resolving->op);
    CHECK_ERROR(finish(resolving), PRO_ECANCELED);
    may_answer = true;
    CHECK_GIVES(loop, transfer, PRO_ENOHOST);
    POLL_UNTIL(loop, open_descriptors() == descriptors); /* the first thread closes its own */
}
