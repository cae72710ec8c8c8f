/* Ending a connection whose last message was cut off. */
#ifndef PROACTOR_REQUESTS_NET_RESET_H
#define PROACTOR_REQUESTS_NET_RESET_H

#include <proactor/handle.h>

/* Like pro_socket_reset, and works too while a close waits for the caller's op on the handle. A
 * handle that is no socket is only closed. */
void pro__reset_or_close(pro_handle *handle);

#endif
