/* Reading "HOST:PORT". */
#ifndef PROACTOR_REQUESTS_NET_HOST_NAME_H
#define PROACTOR_REQUESTS_NET_HOST_NAME_H

#include <proactor/address.h>

enum {
    HOST_SIZE = 253 + sizeof ".",          /* with a final dot and the terminator */
    NAME_SIZE = HOST_SIZE + sizeof "65535" /* and with a port */
};

typedef struct host_name {
    char host[HOST_SIZE]; /* empty if the text was an address */
    uint16_t port;
    bool lacks_port;
    pro_address address;
} host_name;

/* Returns 0, PRO_EINVAL, PRO_EHOSTNAME or PRO_ENAMETOOLONG. Text that passes fits in NAME_SIZE. */
int pro__host_name_parse(host_name *name, const char *text);

static inline bool family_is_ip_or_any(pro_family family) {
    return family == PRO_FAMILY_NONE || family == PRO_FAMILY_IPV4 || family == PRO_FAMILY_IPV6;
}

static inline bool family_admits(pro_family family, const pro_address *address) {
    return family == PRO_FAMILY_NONE || family == pro_address_family(address);
}

#endif
