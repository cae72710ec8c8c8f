/* Static files, as a handler for http.h. It is part of libproactor-http. docs/http-files.md says
 * what is served and what it costs.
 *
 *     pro_result site = pro_block_on(loop, pro_http_files_open("public", NULL, &why));
 *     pro_http_route(server, "GET /static/{path...}", pro_http_files_handler, site.pointer);
 */
#ifndef PROACTOR_HTTP_FILES_H
#define PROACTOR_HTTP_FILES_H

#include <proactor/http.h>

PRO_BEGIN_DECLS

/* A folder to serve, with its options and media types. Any number of loops and servers may share
 * one. */
typedef struct pro_http_files pro_http_files;

/* Zero means the default in every field. */
typedef struct pro_http_files_options {
    /* A file in the format of mime.types, whose types override the built-in ones. "" means none.
     * Default: the system's, if it has one. */
    const char *media_types_file;
    /* The most files that each loop keeps open between requests. Default: 256. */
    size_t open_file_limit;
    bool list_folders;         /* list a folder that has no index.html; default: 403 */
    bool ignore_precompressed; /* never answer for NAME with NAME.br or NAME.gz */
    uint8_t reserved_flags[6];
    uint64_t reserved[8];
} pro_http_files_options;

/* Checks that `folder` can be opened, and reads the media types. Completes with a `pointer` to a
 * pro_http_files, which is not tied to the loop. `options` and `why` may be NULL. On an error,
 * `why` names the file and the cause; it is empty if the request never started. A malformed line in
 * `media_types_file` gives PRO_EINVAL.
 *
 * The folder is opened by name again as it is served, so it may be replaced meanwhile. */
PRO_API pro_request pro_http_files_open(const char *folder, const pro_http_files_options *options,
                                        pro_reason *why);

/* Call it once no handler will be given `files` again. Replies in progress keep it alive.
 * pro_result_release does the same. Any thread. NULL is ignored. */
PRO_API void pro_http_files_release(pro_http_files *files);

/* A pro_http_handler, whose argument is a pro_http_files. It answers GET and HEAD with the file
 * that the route's parameter `path` names, or the request's whole path if there is no such
 * parameter. Headers that were added before, such as Cache-Control, go out with the reply. Errors
 * and redirections get their body from pro_http_reply_error. */
PRO_API void pro_http_files_handler(pro_http_exchange *exchange, void *files);

PRO_END_DECLS

#endif
