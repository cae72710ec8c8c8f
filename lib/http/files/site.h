/* One loop's state for one served folder. It exists only while the folder is in use there. */
#ifndef HTTP_FILES_SITE_H
#define HTTP_FILES_SITE_H

#include "cache.h"
#include "files.h"
#include "listing.h"

typedef struct site {
    size_t references; /* one for each resource, and one while `expiry` is in flight */
    pro_loop *loop;
    pro_http_files *files;
    struct site *next; /* of the same loop */
    pro_op expiry;
    listing_queue listings;
    cache cache;
    piece_store pieces;
} site;

/* Returns the loop's site for `files`, borrowed until the running handler returns, with its cache's
 * expiry under way. NULL if memory ran out. */
site *pro__http_site_of(pro_loop *loop, pro_http_files *files);

void pro__http_site_release(site *self);

#endif
