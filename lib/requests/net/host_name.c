#include "requests/net/host_name.h"

#include <proactor/error.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LABEL_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"

enum {
    LABEL_MAX = 63
};

static bool is_number(const char *label, size_t size) {
    if (label[0] == '0' && (label[1] == 'x' || label[1] == 'X'))
        return 2 + strspn(label + 2, DIGITS "abcdefABCDEF") == size;
    return strspn(label, DIGITS) == size;
}

/* A last label that is a number is a mistyped address, which the C library would read in its own
 * way: "10.1" and "0xa000001" as 10.0.0.1, and "010.0.0.1" as 8.0.0.1. */
static bool is_host(const char *label) {
    for (;;) {
        size_t size = strspn(label, LABEL_CHARACTERS);
        if (!size || size > LABEL_MAX || (label[size] && label[size] != '.'))
            return false;
        if (!label[size] || !label[size + 1])
            return !is_number(label, size);
        label += size + 1;
    }
}

static bool parse_port(const char *text, uint16_t *port) {
    if (!*text || text[strspn(text, DIGITS)])
        return false;
    unsigned long long value = strtoull(text, NULL, 10);
    *port = (uint16_t)value;
    return value <= UINT16_MAX;
}

/* "192.0.2.1", "[::1]" or "::1". */
static int parse_bare_address(pro_address *address, const char *text) {
    char with_port[NAME_SIZE + sizeof "[]:0"];
    bool needs_brackets = text[0] != '[' && strchr(text, ':');
    snprintf(with_port, sizeof with_port, needs_brackets ? "[%s]:0" : "%s:0", text);
    return pro_address_parse(address, with_port);
}

int pro__host_name_parse(host_name *name, const char *text) {
    *name = (host_name){0};
    if (!text)
        return PRO_EINVAL;
    size_t size = strcspn(text, ":");
    bool final_dot = size && text[size - 1] == '.';
    if (strlen(text) >= NAME_SIZE || size - final_dot > HOST_SIZE - sizeof ".")
        return PRO_ENAMETOOLONG;

    memcpy(name->host, text, size);
    name->lacks_port = !text[size];
    if (strncmp(text, "unix:", strlen("unix:")) != 0 && is_host(name->host) &&
        (name->lacks_port || parse_port(text + size + 1, &name->port)))
        return 0;

    name->host[0] = '\0';
    int error = pro_address_parse(&name->address, text);
    name->lacks_port = error == PRO_EADDRESS;
    if (name->lacks_port)
        error = parse_bare_address(&name->address, text);
    return error == PRO_EADDRESS ? PRO_EHOSTNAME : error;
}
