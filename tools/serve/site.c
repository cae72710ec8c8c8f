#include "site.h"

#include "mime.h"
#include "reply.h"
#include "target.h"

#include <stdlib.h>
#include <string.h>

static int status_for(int open_error) {
    switch (open_error) {
    case PRO_ENOENT:
    case PRO_ENOTDIR:
    case PRO_ENAMETOOLONG:
        return 404;
    case PRO_EACCES:
    case PRO_EOUTSIDE:
    case PRO_ELOOP:
    case PRO_ENODEV: /* a socket, or a device without a driver */
        return 403;
    case PRO_EMFILE:
    case PRO_ENOMEM:
        return 503;
    default:
        return 500;
    }
}

/* Every look-up goes through here. The check is part of the open, so no symlink leads out of the
 * root, not even one that is swapped in meanwhile. */
static void open_path(exchange *current, pro_handler *next) {
    const char *path = current->path[0] ? current->path : ".";
    exchange_step(current,
                  pro_open_at(current->server->root, path, PRO_OPEN_BENEATH, 0, &current->info),
                  next);
}

static void reply_with_opened(exchange *current, pro_result opened) {
    if (opened.error) {
        reply_status(current, status_for(opened.error));
        return;
    }
    current->file = opened.handle;
    if (current->info.type == PRO_FILE_REGULAR)
        reply_file(current, mime_type_of(current->path));
    else
        reply_status(current, 403);
}

/* A folder's URL needs its slash, or relative links in its index would start from its parent. */
static void redirect_to_folder(exchange *current) {
    char *location = target_of_folder(current->path, current->request.target);
    if (location)
        reply_redirect(current, location);
    else
        reply_status(current, 503);
    free(location);
}

static void on_file_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    exchange *current = arg;
    if (!result.error && current->info.type == PRO_FILE_DIRECTORY) {
        pro_result_release(&result);
        redirect_to_folder(current);
    } else {
        reply_with_opened(current, result);
    }
}

/* Folders are not listed. */
static void on_bare_folder_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    pro_result_release(&result);
    reply_status(arg, result.error ? status_for(result.error) : 403);
}

static void on_index_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    exchange *current = arg;
    if (result.error == PRO_ENOENT) {
        current->path[strlen(current->path) - strlen(INDEX_NAME)] = '\0';
        open_path(current, on_bare_folder_opened);
    } else {
        reply_with_opened(current, result);
    }
}

void site_answer(exchange *current) {
    http_request *request = &current->request;
    if (!request->refusal && !target_to_path(request->target, current->path))
        request_refuse(request, 400);
    if (request->refusal) {
        reply_status(current, request->refusal);
        return;
    }
    size_t size = strlen(current->path);
    if (size > 0 && current->path[size - 1] != '/') {
        open_path(current, on_file_opened);
    } else {
        memcpy(current->path + size, INDEX_NAME, sizeof INDEX_NAME);
        open_path(current, on_index_opened);
    }
}
