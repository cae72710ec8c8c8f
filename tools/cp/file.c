/* Opens, copies and closes one file. The source is opened first, so that an unreadable source
 * leaves the destination unchanged. */
#include "file.h"

#include "attributes.h"
#include "contents.h"
#include "folder.h"
#include "overwrite.h"
#include "report.h"

#define READER_CHECK_PERIOD (20 * PRO_MILLISECOND)

static pro_result create(const path_pair *paths, file_pair *files) {
    /* A regular file's copy stays private until it is whole. */
    bool gets_mode_later = files->source_info.type == PRO_FILE_REGULAR;
    unsigned permissions = gets_mode_later ? 0600 : files->source_info.permissions & 0777;
    return pro_await(pro_open_at(destination_base(paths), paths->to,
                                 PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, permissions,
                                 &files->destination_info));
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

static bool open_in_place(const path_pair *paths, file_pair *files) {
    const pro_file_info *info = &files->destination_info;
    pro_result opened = open_existing(paths, &files->destination_info);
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
    if (files->source_info.type == PRO_FILE_REGULAR)
        attributes_restrict(files->destination, info, 0700);
    return true;
}

static bool open_destination(const path_pair *paths, file_pair *files, bool *created) {
    pro_result opened = create(paths, files);
    if (opened.error == PRO_EEXIST) {
        overwrite action = prepare_overwrite(paths, &files->source_info);
        if (action != OVERWRITE_REMOVED)
            return action == OVERWRITE_IN_PLACE && open_in_place(paths, files);
        opened = create(paths, files);
    }
    *created = check(paths, opened, "cannot write %T");
    files->destination = *created ? opened.handle : NULL;
    return *created;
}

/* Returns whether all the data was written. */
static bool write_destination(const path_pair *paths, const file_pair *files) {
    if (!contents_copy(paths, files))
        return false;
    uint32_t type = files->destination_info.type;
    if (type == PRO_FILE_REGULAR && files->source_info.type == PRO_FILE_REGULAR)
        attributes_copy(paths, files->source, &files->source_info, files->destination);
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

void file_copy(const path_pair *paths) {
    file_pair files = {0};
    pro_result opened = pro_await(
        pro_open_at(source_base(paths), paths->from, PRO_OPEN_READ, 0, &files.source_info));
    if (!check(paths, opened, "cannot read %F"))
        return;
    files.source = opened.handle;
    bool created = false;
    if (open_destination(paths, &files, &created) && !write_destination(paths, &files))
        remove_partial_copy(paths, &files, created);
    pro_handle_release(files.destination);
    pro_handle_release(files.source);
}
