/* Drives libcurl's multi-socket interface from a libproactor loop. Copy this and driver.c as they
 * are. Add transfers to `multi` as usual; they keep the loop running until they are done. */
#ifndef DRIVER_H
#define DRIVER_H

#include <proactor/proactor.h>

#include <curl/curl.h>

/* Called when a transfer has ended and been removed from the multi handle. */
typedef void transfer_done_fn(CURL *transfer, CURLcode result);

typedef struct driver {
    CURLM *multi;
    pro_loop *loop;
    transfer_done_fn *on_done;
    pro_op timer;
    pro_time due;
    const char *failure; /* why it stopped the loop, or NULL */
} driver;

/* False if there is no memory. */
bool driver_open(driver *self, pro_loop *loop, transfer_done_fn *on_done);

/* Remove unfinished transfers first. `self` must stay until the loop is destroyed. */
void driver_close(driver *self);

#endif
