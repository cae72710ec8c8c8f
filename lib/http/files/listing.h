/* Reading a folder to list it. */
#ifndef HTTP_FILES_LISTING_H
#define HTTP_FILES_LISTING_H

#include "body.h"

enum {
    LISTING_LIMIT = 100 * 1000, /* entries; the page says if there are more */
    /* Making a listing takes several times its size in memory, so further ones wait their turn. */
    LISTINGS_AT_ONCE = 4
};

/* Zeroed, it is empty. */
typedef struct listing_queue {
    size_t running;
    struct listing *first;
    struct listing *last;
} listing_queue;

typedef void listing_done(void *arg, int error);

/* Fills `page` with the files and folders at `path` beneath `root` that could be served, except
 * those whose names begin with a dot. All are borrowed until `done`, which may come at once. */
void pro__http_listing_make(listing_queue *queue, pro_handle *root, const char *path, body *page,
                            listing_done *done, void *arg);

#endif
