/* What all the loops that serve a folder share. Only its count of references ever changes. */
#ifndef HTTP_FILES_FILES_H
#define HTTP_FILES_FILES_H

#include "media_types.h"

#include <proactor/http_files.h>

#include <stdatomic.h>

struct pro_http_files {
    atomic_size_t references;
    pro_allocator allocator;
    media_types types;
    pro_result types_file; /* its contents, which `types` points into */
    size_t open_file_limit;
    bool list_folders;
    bool ignore_precompressed;
    char folder[];
};

#endif
