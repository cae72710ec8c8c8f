/* Opens, copies and closes one file. The source is opened first, so that an unreadable source
 * leaves the destination unchanged. */
#include "file.h"

#include "attributes.h"
#include "contents.h"
#include "folder.h"
#include "names.h"
#include "report.h"

#include <stdlib.h>

#define READER_CHECK_PERIOD (20 * PRO_MILLISECOND)

/* A copy of what was read from a pipe or device gets only the attributes that a flag asks for. */
static unsigned kept_attributes(const path_pair *paths, const file_pair *files) {
    const cp_options *options = &paths->copier->options;
    return files->source_info.type == PRO_FILE_REGULAR ? options->preserved : options->requested;
}

static bool create(const path_pair *paths, file_pair *files) {
    bool gets_mode_now =
        paths->copier->options.preserved & ~kept_attributes(paths, files) & PRESERVE_MODE;
    unsigned permissions = gets_mode_now ? files->source_info.permissions & 0777
                                         : attributes_first_mode(paths, &files->source_info);
    pro_result opened = pro_await(pro_open_at(destination_base(paths), paths->to,
                                              PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, permissions,
                                              &files->destination_info));
    files->destination = opened.error ? NULL : opened.handle;
    return check(paths, opened, "cannot write %T");
}

/* Opening a named pipe for writing fails until it has a reader. No event reports one, so poll. */
static pro_result open_existing(const path_pair *paths, pro_file_info *info) {
    pro_handle *base = destination_base(paths);
    for (;;) {
        pro_result opened = pro_await(pro_open_at(base, paths->to, PRO_OPEN_WRITE, 0, info));
        if (opened.error != PRO_ENODEV || pro_await(pro_stat_at(base, paths->to, 0, info)).error ||
            info->type != PRO_FILE_PIPE)
            return opened;
        pro_await(pro_sleep(READER_CHECK_PERIOD));
    }
}

/* Whether -f applies. It is for a file that may not be written, and not for a lack of resources. */
static bool is_unwritable(int error) {
    return error && error != PRO_ENOENT && error != PRO_EISDIR && error != PRO_ECANCELED &&
           error != PRO_EMFILE && error != PRO_ENOMEM;
}

static bool begin_in_place(const path_pair *paths, file_pair *files, pro_result opened) {
    const pro_file_info *info = &files->destination_info;
    if (opened.error == PRO_ENOENT)
        return report_error(paths, "will not write through dangling symlink %T");
    if (!check(paths, opened, "cannot write %T"))
        return false;
    files->destination = opened.handle;
    /* The path may name another file than when it was checked, so check the open file. */
    if (!check_not_a_source(paths, &files->source_info, info))
        return false;
    if (info->type != PRO_FILE_REGULAR)
        return true;
    /* A file that reports no size may still have contents, or be one that cannot be truncated. */
    pro_result emptied = pro_await(pro_truncate(files->destination, 0));
    if (info->size && !check(paths, emptied, "cannot write %T"))
        return false;
    if (kept_attributes(paths, files) & PRESERVE_MODE)
        attributes_restrict(paths, files->destination, info, 0700);
    return true;
}

/* Many file systems cannot share blocks. So that --reflink does not destroy a file there, it is
 * first tried on an unnamed one beside it. Where that cannot be made, it goes ahead. */
static bool check_can_share_blocks(const path_pair *paths, pro_handle *source) {
    char *directory = name_beside_destination(paths, ".");
    if (!directory)
        return false;
    pro_handle *base = destination_base(paths);
    pro_file_info trial, existing;
    pro_result opened =
        pro_await(pro_open_at(base, directory, PRO_OPEN_WRITE | PRO_OPEN_UNNAMED, 0600, &trial));
    free(directory);
    pro_result shared = {0};
    if (!opened.error && (pro_await(pro_stat_at(base, paths->to, 0, &existing)).error ||
                          existing.device == trial.device))
        shared = pro_await(pro_clone_file(source, opened.handle));
    pro_result_release(&opened);
    return check(paths, shared, "cannot share the blocks of %F with %T");
}

static bool open_destination(const path_pair *paths, file_pair *files, overwrite way,
                             bool *created) {
    if (way != OVERWRITE_NOTHING && paths->copier->options.reflink == WHEN_ALWAYS &&
        !check_can_share_blocks(paths, files->source))
        return false;
    if (way == OVERWRITE_IN_PLACE) {
        pro_result opened = open_existing(paths, &files->destination_info);
        if (!paths->copier->options.force || !is_unwritable(opened.error))
            return begin_in_place(paths, files, opened);
    }
    *created = (way == OVERWRITE_NOTHING || overwrite_remove(paths)) && create(paths, files);
    return *created;
}

/* Returns whether all the data was written. */
static bool write_destination(const path_pair *paths, const file_pair *files) {
    if (!contents_copy(paths, files))
        return false;
    uint32_t type = files->destination_info.type;
    if (type == PRO_FILE_REGULAR)
        attributes_copy(paths, files->source, &files->source_info, files->destination,
                        kept_attributes(paths, files));
    if (paths->copier->options.sync &&
        (type == PRO_FILE_REGULAR || type == PRO_FILE_BLOCK_DEVICE) &&
        !check(paths, pro_await(pro_sync(files->destination)), "cannot sync %T"))
        return false;
    return check(paths, pro_await(pro_close(files->destination)), "cannot write %T");
}

static void remove_partial_copy(const path_pair *paths, const file_pair *files, bool created) {
    pro_shield_begin();
    bool removed = created && !pro_await(pro_unlink(destination_base(paths), paths->to)).error;
    pro_shield_end();
    if (!removed && files->destination_info.type == PRO_FILE_REGULAR)
        report_error(paths, "%T is left incomplete");
}

bool file_copy(const path_pair *paths, overwrite way, const pro_file_info *earlier) {
    file_pair files = {0};
    pro_result opened = pro_await(
        pro_open_at(source_base(paths), paths->from, PRO_OPEN_READ, 0, &files.source_info));
    if (!check(paths, opened, "cannot read %F"))
        return false;
    files.source = opened.handle;
    if (earlier && is_same_file(file_id_of(earlier), file_id_of(&files.source_info)))
        files.source_info.accessed = earlier->accessed;
    bool created = false;
    bool is_open = open_destination(paths, &files, way, &created);
    bool written = is_open && write_destination(paths, &files);
    if (is_open && !written)
        remove_partial_copy(paths, &files, created);
    pro_handle_release(files.destination);
    pro_handle_release(files.source);
    return written;
}
