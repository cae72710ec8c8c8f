#include "small_files.h"

#include "attributes.h"
#include "folder.h"
#include "report.h"
#include "xattrs.h"

enum {
    SMALL_FILE_SIZE_MAX = 4 * 1024 * 1024
};

/* The library would not report an owner that it cannot set, so file_copy tries each one first. */
bool is_small_file(const path_pair *paths, const pro_file_info *source) {
    const copier *cp = paths->copier;
    const cp_options *options = &cp->options;
    return source->type == PRO_FILE_REGULAR && source->size <= SMALL_FILE_SIZE_MAX &&
           options->method == METHOD_COPY && !options->direct && options->reflink == WHEN_AUTO &&
           options->sparse == WHEN_AUTO && options->preserved & PRESERVE_MODE &&
           !cp->attributes_failed &&
           (!(options->preserved & PRESERVE_OWNER) || attributes_owner_is_allowed(cp, source));
}

static unsigned copy_flags(const cp_options *options) {
    return PRO_COPY_PERMISSIONS | (options->preserved & PRESERVE_TIMES ? PRO_COPY_TIMES : 0) |
           (options->preserved & PRESERVE_OWNER ? PRO_COPY_OWNER : 0) |
           (options->sync ? PRO_COPY_SYNC : 0);
}

/* If the attributes cannot be set, the library removes the copy without saying that this was the
 * cause. file_copy reports the cause and keeps the data, so leave it to that, except after an I/O
 * error. */
static small_outcome conclude(const small_file *file, const pro_copy_item *item, pro_result whole) {
    if (item->side == PRO_COPY_DESTINATION && item->error != PRO_EIO &&
        item->error != PRO_ECANCELED)
        return SMALL_DECLINED;
    file->paths->copier->progress.bytes_done += item->error ? file->source->size : item->bytes;
    if (!item->error)
        return SMALL_COPIED;
    check(file->paths,
          item->side ? (pro_result){.error = item->error, .native = item->native} : whole,
          item->side == PRO_COPY_SOURCE ? "cannot read %F" : "cannot write %T");
    return SMALL_FAILED;
}

void small_files_copy(small_file *files, size_t count) {
    pro_copy_item items[SMALL_FILES_MAX];
    small_file *listed[SMALL_FILES_MAX];
    size_t length = 0;
    for (small_file *file = files; file < files + count; file++) {
        file->outcome = SMALL_DECLINED;
        if (xattrs_are_absent(file->paths)) {
            items[length] = (pro_copy_item){.from = file->paths->from, .to = file->paths->to};
            listed[length++] = file;
        }
    }
    if (!length)
        return;
    const path_pair *any = files->paths;
    pro_result whole = pro_await(pro_copy_files(source_base(any), destination_base(any), items,
                                                length, copy_flags(&any->copier->options)));
    for (size_t i = 0; i < length; i++)
        listed[i]->outcome = conclude(listed[i], &items[i], whole);
}
