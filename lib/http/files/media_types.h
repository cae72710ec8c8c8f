/* The table from a file's extension to its media type. */
#ifndef HTTP_FILES_MEDIA_TYPES_H
#define HTTP_FILES_MEDIA_TYPES_H

#include <proactor/loop.h>

enum {
    MEDIA_TYPE_LIMIT = 255, /* RFC 6838 allows 127 bytes on each side of the slash */
    CONTENT_TYPE_SIZE = MEDIA_TYPE_LIMIT + sizeof "; charset=utf-8"
};

typedef struct media_type {
    const char *extension;
    const char *name;
} media_type;

/* A hash table, at most half full. */
typedef struct media_types {
    media_type *slots;
    size_t slot_count;
} media_types;

/* Makes a table of the built-in types, overridden by the lines of a mime.types in `lines`, which
 * may be NULL. The table points into that string, and cuts it into words. Malformed lines are left
 * out, and `*bad_line` is the number of the first, or 0. Gives 0 or PRO_ENOMEM. */
int pro__http_media_types_init(media_types *self, const pro_allocator *allocator, char *lines,
                               size_t *bad_line);

/* Works on a zeroed table too. */
void pro__http_media_types_free(media_types *self, const pro_allocator *allocator);

/* Writes the Content-Type of the file at `path`. */
void pro__http_media_types_find(const media_types *self, const char *path,
                                char type[CONTENT_TYPE_SIZE]);

#endif
