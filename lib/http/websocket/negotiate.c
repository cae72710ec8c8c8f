#include "negotiate.h"

#include "syntax.h"

#include <string.h>

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

bool pro__websocket_is_key(const char *key) {
    return strspn(key, base64) == KEY_SIZE - 2 && strcmp(key + KEY_SIZE - 2, "==") == 0;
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
