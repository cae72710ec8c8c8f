#include "negotiate.h"

#include "sha1.h"
#include "syntax.h"

#include <string.h>

#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool pro__websocket_answer_key(const char *key, char answer[ANSWER_SIZE + 1]) {
    if (strspn(key, base64) != KEY_SIZE - 2 || strcmp(key + KEY_SIZE - 2, "==") != 0)
        return false;
    char joined[KEY_SIZE + sizeof KEY_SUFFIX];
    memcpy(joined, key, KEY_SIZE);
    memcpy(joined + KEY_SIZE, KEY_SUFFIX, sizeof KEY_SUFFIX);
    uint8_t digest[SHA1_SIZE + 1] = {0};
    pro__sha1(joined, sizeof joined - 1, digest);
    for (size_t i = 0; i < ANSWER_SIZE - 1; i++) {
        size_t bit = 6 * i;
        unsigned pair = (unsigned)digest[bit / 8] << 8 | digest[bit / 8 + 1];
        answer[i] = base64[pair >> (10 - bit % 8) & 63];
    }
    memcpy(answer + ANSWER_SIZE - 1, "=", sizeof "=");
    return true;
}

/* The scheme is not compared, because a proxy in front may have taken TLS off. */
static bool is_same_host(const char *origin, const char *host) {
    const char *separator = strstr(origin, "://");
    size_t size = strlen(host);
    return separator && size && strlen(separator + 3) == size &&
           equal_ignoring_case(separator + 3, host, size);
}

bool pro__websocket_allows_origin(const char *origin, const char *host, const char *allowed) {
    if (!allowed)
        return host && is_same_host(origin, host);
    list_summary found = {0};
    pro__http_search_list(&found, allowed, "*");
    pro__http_search_list(&found, allowed, origin);
    return found.matches;
}

pro_http_text pro__websocket_next_protocol(const char **names) {
    static const char separators[] = ", \t";
    const char *name = *names + strspn(*names, separators);
    size_t size = strcspn(name, separators);
    *names = name + size;
    return (pro_http_text){size ? name : NULL, size};
}

bool pro__websocket_lists_protocol(const char *names, pro_http_text wanted) {
    for (pro_http_text name; (name = pro__websocket_next_protocol(&names)).data;)
        if (name.size == wanted.size && memcmp(name.data, wanted.data, name.size) == 0)
            return true;
    return false;
}
