/* The system's resolver. */
#include "os/net.h"

#include <proactor/resolve.h>

#include <string.h>
#include <strings.h>

static int error_of(int code) {
    switch (code) {
    case EAI_NONAME:
#if defined EAI_NODATA && EAI_NODATA != EAI_NONAME
    case EAI_NODATA:
#endif
#ifdef EAI_ADDRFAMILY
    case EAI_ADDRFAMILY:
#endif
        return PRO_ENOHOST;
    case EAI_MEMORY:
        return PRO_ENOMEM;
#ifdef EAI_SYSTEM
    case EAI_SYSTEM:
        return errno == EMFILE || errno == ENFILE ? PRO_EMFILE : PRO_ERESOLVER;
#endif
    default:
        return PRO_ERESOLVER;
    }
}

static bool is_among(const pro_address *address, const pro_address *others, int count) {
    for (int i = 0; i < count; i++)
        if (memcmp(address->native, others[i].native, sizeof address->native) == 0)
            return true;
    return false;
}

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

/* Without AI_ADDRCONFIG, which disregards loopback and so hides the hosts file's names on a machine
 * that is offline. An address that has no route costs one connect that fails at once. */
int pro_system_lookup(const char *host, pro_family family, pro_address *addresses, void *arg) {
    (void)arg;
    if (!host || !addresses)
        return PRO_EINVAL;
    if (is_localhost(host))
        return loopback(family, addresses);
    struct addrinfo hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    if (family != PRO_FAMILY_NONE)
        hints.ai_family = family == PRO_FAMILY_IPV6 ? AF_INET6 : AF_INET;
    struct addrinfo *found;
    int code = os_net_start() ? EAI_FAIL : getaddrinfo(host, NULL, &hints, &found);
    if (code)
        return error_of(code);

    int count = 0;
    for (const struct addrinfo *each = found; each && count < PRO_RESOLVE_MAX;
         each = each->ai_next) {
        pro_address address = {.size = (uint32_t)each->ai_addrlen};
        memcpy(address.native, each->ai_addr, each->ai_addrlen);
        if (!is_among(&address, addresses, count)) /* a hosts file may list one twice */
            addresses[count++] = address;
    }
    freeaddrinfo(found);
    return count;
}
