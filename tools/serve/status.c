#include "status.h"

#include <stdio.h>
#include <string.h>

static const char *explanation_of(int status) {
    switch (status) {
    case 301:
        return "a folder's address ends in a slash";
    case 400:
        return "the request is malformed, or its path climbs above the root";
    case 403:
        return "it is unreadable, lies outside the root, or is an unlisted folder";
    case 404:
        return "there is no such file";
    case 405:
        return "only GET and HEAD are supported";
    case 408:
        return "the request did not arrive in time";
    case 412:
        return "the file is not the version that was asked for";
    case 414:
        return "the path and query are longer than 8192 bytes";
    case 416:
        return "the range is malformed, or lies outside the file";
    case 431:
        return "the head is longer than 32768 bytes";
    case 503:
        return "too many connections or open files; try again soon";
    case 505:
        return "only HTTP/1.0 and HTTP/1.1 are supported";
    default:
        return "the file could not be read";
    }
}

static bool looks_up_path(const char *method) {
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 || strcmp(method, "POST") == 0;
}

void status_reply(pro_http_exchange *exchange, int status, void *arg) {
    (void)arg;
    /* The file handler never sees a request that has no path, such as CONNECT, or a bad one. A
     * refused method counts before either. */
    bool has_path = *pro_http_path(exchange);
    if (has_path ? status == 400 && !looks_up_path(pro_http_method(exchange)) : status == 405) {
        status = 405;
        pro_http_add_header(exchange, "Allow", "GET, HEAD");
    }
    char text[128];
    snprintf(text, sizeof text, "%d %s: %s\n", status, pro_http_reason(status),
             explanation_of(status));
    pro_http_reply_text(exchange, status, text);
}
