#ifndef PROACTOR_REQUESTS_STREAM_RECEIVE_H
#define PROACTOR_REQUESTS_STREAM_RECEIVE_H

#include <proactor/request.h>

/* pro_recv, but it gives PRO_ENOMEM (ENOBUFS) rather than wait for a buffer or take one from a pool
 * that is half full. */
pro_request pro__recv_if_plenty(pro_handle *handle);

#endif
