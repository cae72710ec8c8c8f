/* The system's resolver. */
#include "os/net.h"
#include "os/socket.h"

#include <proactor/resolve.h>

#include <string.h>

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

/* Without AI_ADDRCONFIG, which disregards loopback and so hides the hosts file's names on a machine
 * that is offline. An address that has no route costs one connect that fails at once. */
int pro__os_look_up(const char *host, pro_family family, pro_address *addresses) {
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
