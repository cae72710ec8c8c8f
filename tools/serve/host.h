/* The host and port of a Host header or a target (RFC 9110, section 4.2; RFC 3986, section 3.2). */
#ifndef SERVE_HOST_H
#define SERVE_HOST_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the first `size` bytes of the string are a host that is not empty, and perhaps a port.
 * The byte after them is its terminator, a slash or a question mark. */
bool host_is_valid(const char *string, size_t size, bool needs_port);

#endif
