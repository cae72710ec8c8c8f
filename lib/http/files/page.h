/* The HTML page that lists a folder. */
#ifndef HTTP_FILES_PAGE_H
#define HTTP_FILES_PAGE_H

#include "text.h"

typedef struct page_row {
    const char *name;
    bool is_folder;
    uint64_t size;
    int64_t modified;
} page_row;

/* Sorts the rows and adds the page of the folder at `path`. If it `has_more`, the page says so. */
void pro__http_page_render(text *page, const char *path, page_row *rows, size_t count,
                           bool has_more);

#endif
