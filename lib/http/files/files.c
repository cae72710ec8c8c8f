/* pro_http_files_open: it opens the folder, and then reads the first file of media types that it
 * can. */
#include "files.h"

#include "text.h"

#include <proactor/buffered.h>
#include <proactor/extend.h>
#include <proactor/file.h>
#include <proactor/platform.h>

#include <stdio.h>

enum {
    DEFAULT_OPEN_FILE_LIMIT = 256,
    TYPES_FILE_LIMIT = 4 * 1024 * 1024
};

enum {
    ARG_FOLDER,
    ARG_OPTIONS,
    ARG_WHY
};

/* Where Linux, FreeBSD, NetBSD and macOS keep theirs. */
static const char *const system_types_files[] = {"/etc/mime.types", "/usr/local/etc/mime.types",
                                                 "/usr/pkg/etc/mime.types",
                                                 "/etc/apache2/mime.types", NULL};

typedef struct opening {
    pro_op child;
    pro_op *op;
    pro_http_files *files;
    pro_reason *why;
    text given_types_file;         /* its name; no data if the options have none */
    const char *const *candidates; /* the system's files that are yet to be tried, or NULL */
} opening;

void pro_http_files_release(pro_http_files *files) {
    if (!files || atomic_fetch_sub(&files->references, 1) > 1)
        return;
    pro__http_media_types_free(&files->types, &files->allocator);
    pro_result_release(&files->types_file);
    files->allocator.release(files->allocator.state, files,
                             sizeof *files + strlen(files->folder) + 1);
}

static void release_result(void *files) {
    pro_http_files_release(files);
}

static void explain(const opening *self, const char *action, const char *name, const char *cause) {
    if (self->why)
        snprintf(self->why->text, sizeof self->why->text, "cannot %s '%s': %s", action, name,
                 cause);
}

static void fail(opening *self, const char *action, const char *name, pro_result cause) {
    explain(self, action, name, pro_result_message(cause));
    pro_op_finish(self->op, (pro_result){.error = cause.error, .native = cause.native});
}

static void step(opening *self, pro_request request, pro_handler *next) {
    int cancelled = pro_op_cancelled(self->op);
    pro_submit(pro_op_loop(self->op), &self->child,
               pro_background(cancelled ? pro_fail(cancelled) : request), next, self);
}

static void make_table(opening *self) {
    pro_http_files *files = self->files;
    size_t bad_line;
    if (pro__http_media_types_init(&files->types, &files->allocator, files->types_file.pointer,
                                   &bad_line)) {
        fail(self, "serve", files->folder, pro_result_of_error(PRO_ENOMEM));
    } else if (bad_line && self->given_types_file.data) {
        char cause[64];
        snprintf(cause, sizeof cause, "line %u does not begin with a media type",
                 (unsigned)bad_line);
        explain(self, "use", self->given_types_file.data, cause);
        pro_op_finish(self->op, pro_result_of_error(PRO_EINVAL));
    } else {
        self->files = NULL;
        pro_op_finish(self->op, pro_result_of_pointer(files, release_result));
    }
}

static void read_types(opening *self);

/* A system's file that is missing or closed to us, as in a sandbox, is no failure. */
static void on_types_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    opening *self = arg;
    int error = result.error;
    if (!error) {
        self->files->types_file = result;
        make_table(self);
        return;
    }
    pro_result_release(&result);
    if (self->candidates && (error == PRO_ENOENT || error == PRO_ENOTDIR || error == PRO_EACCES)) {
        self->candidates++;
        read_types(self);
    } else {
        fail(self, "read", self->candidates ? *self->candidates : self->given_types_file.data,
             result);
    }
}

static void read_types(opening *self) {
    const char *name = self->candidates ? *self->candidates : self->given_types_file.data;
    if (name && *name)
        step(self, pro_read_file(name, TYPES_FILE_LIMIT), on_types_read);
    else
        make_table(self);
}

static void on_folder_opened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    opening *self = arg;
    pro_result_release(&result);
    if (result.error)
        fail(self, "serve", self->files->folder, result);
    else
        read_types(self);
}

static bool uses_reserved_room(const pro_http_files_options *options) {
    static const pro_http_files_options zero;
    return memcmp(options->reserved_flags, zero.reserved_flags, sizeof zero.reserved_flags) != 0 ||
           memcmp(options->reserved, zero.reserved, sizeof zero.reserved) != 0;
}

static int copy_arguments(opening *self, const char *folder,
                          const pro_http_files_options *options) {
    if (!folder || uses_reserved_room(options))
        return PRO_EINVAL;
    const pro_allocator *allocator = pro_loop_allocator(pro_op_loop(self->op));
    size_t folder_size = strlen(folder) + 1;
    self->files = allocator->allocate(allocator->state, sizeof *self->files + folder_size);
    if (!self->files)
        return PRO_ENOMEM;
    *self->files =
        (pro_http_files){.references = 1,
                         .allocator = *allocator,
                         .open_file_limit = options->open_file_limit ? options->open_file_limit
                                                                     : DEFAULT_OPEN_FILE_LIMIT,
                         .list_folders = options->list_folders,
                         .ignore_precompressed = options->ignore_precompressed};
    memcpy(self->files->folder, folder, folder_size);
    if (options->media_types_file) {
        self->given_types_file.allocator = allocator;
        text_add(&self->given_types_file, options->media_types_file);
        return text_finish(&self->given_types_file) ? 0 : PRO_ENOMEM;
    }
    if (pro_capabilities() & PRO_HAS_OWNERS) /* on Windows, any user can make a folder /etc */
        self->candidates = system_types_files;
    return 0;
}

static void clear_reason(const pro_request *request) {
    pro_reason *why = request->args[ARG_WHY].pointer;
    if (why)
        why->text[0] = '\0';
}

static int prepare_open(pro_op *op) {
    static const pro_http_files_options defaults;
    opening *self = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    const char *folder = args[ARG_FOLDER].constant;
    const pro_http_files_options *options = args[ARG_OPTIONS].constant;
    self->op = op;
    clear_reason(pro_op_request(op));
    self->why = args[ARG_WHY].pointer;
    int error = copy_arguments(self, folder, options ? options : &defaults);
    if (error)
        explain(self, "serve", folder ? folder : "", pro_strerror(error));
    return error;
}

static void start_open(pro_op *op) {
    opening *self = pro_op_state(op);
    step(self, pro_open(self->files->folder, PRO_OPEN_DIRECTORY, 0), on_folder_opened);
}

static void cancel_open(pro_op *op) {
    pro_cancel_with(&((opening *)pro_op_state(op))->child, pro_op_cancelled(op));
}

static void dispose_open(pro_op *op) {
    opening *self = pro_op_state(op);
    pro_http_files_release(self->files);
    pro__http_text_free(&self->given_types_file);
}

pro_request pro_http_files_open(const char *folder, const pro_http_files_options *options,
                                pro_reason *why) {
    static const pro_class kind = {.name = "http_files_open",
                                   .state_size = sizeof(opening),
                                   .prepare = prepare_open,
                                   .start = start_open,
                                   .cancel = cancel_open,
                                   .dispose = dispose_open,
                                   .discard = clear_reason};
    return (pro_request){.kind = &kind,
                         .args = {{.constant = folder}, {.constant = options}, {.pointer = why}}};
}
