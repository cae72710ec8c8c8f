/* Reading a folder to list it. */
#ifndef SERVE_LISTING_H
#define SERVE_LISTING_H

#include "text.h"

#include <proactor/proactor.h>

enum {
    LISTING_LIMIT = 100 * 1000 /* entries; the page says if there are more */
};

typedef void listing_done(void *arg, int error);

/* Adds to `page` the files and folders at `path` beneath `root` that could be served, except those
 * whose names begin with a dot. All three are borrowed until `done`, which may come at once. */
void listing_make(pro_handle *root, const char *path, text *page, listing_done *done, void *arg);

#endif
