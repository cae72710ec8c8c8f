/* The default resolver. */
#include "backend/backend.h"

#include <proactor/resolve.h>

#include <string.h>
#include <strings.h>

/* RFC 6761 reserves these for loopback. The C library would ask a name server for whichever family
 * the hosts file leaves out, which is slow and lets that server choose the answer. */
static bool is_localhost(const char *host) {
    size_t size = strlen(host);
    size -= size && host[size - 1] == '.';
    size_t label = size;
    while (label && host[label - 1] != '.')
        label--;
    return size - label == strlen("localhost") &&
           strncasecmp(host + label, "localhost", size - label) == 0;
}

static int loopback(pro_family family, pro_address *addresses) {
    int count = 0;
    if (family != PRO_FAMILY_IPV4)
        pro_address_parse(&addresses[count++], "[::1]:0");
    if (family != PRO_FAMILY_IPV6)
        pro_address_parse(&addresses[count++], "127.0.0.1:0");
    return count;
}

int pro_system_lookup(const char *host, pro_family family, pro_address *addresses, void *arg) {
    (void)arg;
    if (!host || !addresses)
        return PRO_EINVAL;
    if (is_localhost(host))
        return loopback(family, addresses);
    os_exchange lookup = {host, addresses};
    return (int)CURRENT_CALL(CALL_LOOK_UP, .data = &lookup, .value = family);
}
