/* Socket addresses. Every function here may be called from any thread. */
#ifndef PROACTOR_ADDRESS_H
#define PROACTOR_ADDRESS_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

typedef enum pro_family {
    PRO_FAMILY_NONE,
    PRO_FAMILY_IPV4,
    PRO_FAMILY_IPV6,
    PRO_FAMILY_UNIX
} pro_family;

/* A plain value. `native` holds a struct sockaddr of `size` bytes. */
typedef struct pro_address {
    uint64_t native[16];
    uint32_t size;
    uint32_t reserved;
} pro_address;

/* Room for any address as text, with its terminator. */
#define PRO_ADDRESS_TEXT_SIZE 128

/* Parses "192.0.2.1:80", "[::1]:80", "[fe80::1%eth0]:80", "localhost:80" (127.0.0.1), "unix:PATH"
 * or Linux's abstract "unix:@NAME". No name is looked up. Gives PRO_EADDRESS for anything else, and
 * PRO_ENAMETOOLONG for a path that does not fit. */
PRO_API int pro_address_parse(pro_address *address, const char *text);

/* Formats the address as pro_address_parse reads it, and returns `text`. A Unix socket with no name
 * is "unix:", and a zeroed address is "". */
PRO_API const char *pro_address_format(const pro_address *address,
                                       char text[PRO_ADDRESS_TEXT_SIZE]);

/* PRO_FAMILY_NONE for a zeroed address. */
PRO_API pro_family pro_address_family(const pro_address *address);

/* The port of an IP address; 0 for any other. */
PRO_API uint16_t pro_address_port(const pro_address *address);

/* Sets the port of an IP address; does nothing to any other. */
PRO_API void pro_address_set_port(pro_address *address, uint16_t port);

PRO_END_DECLS

#endif
