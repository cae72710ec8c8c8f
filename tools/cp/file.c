/* A file from its opening to its close. The source is opened first, so that one which cannot be
 * read leaves the destination as it was. */
#include "file.h"

#include "attributes.h"
#include "contents.h"
#include "folder.h"
#include "overwrite.h"
#include "report.h"

#define READER_CHECK_PERIOD (20 * PRO_MILLISECOND)

static pro_result create(const route *where, file_pair *files) {
    /* A regular file's copy stays private until it is whole. */
    bool gets_mode_later = files->source_info.type == PRO_FILE_REGULAR;
    unsigned permissions = gets_mode_later ? 0600 : files->source_info.permissions & 0777;
    return pro_await(pro_open_at(destination_base(where), where->to,
                                 PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, permissions,
                                 &files->destination_info));
}

/* A named pipe cannot be opened before it has a reader, and no event says when one comes. */
static pro_result open_existing(const route *where, pro_file_info *info) {
    pro_handle *base = destination_base(where);
    for (;;) {
        pro_result opened = pro_await(pro_open_at(base, where->to, PRO_OPEN_WRITE, 0, info));
        if (opened.error != PRO_ENODEV || pro_await(pro_stat_at(base, where->to, 0, info)).error ||
            info->type != PRO_FILE_PIPE)
            return opened;
        pro_await(pro_sleep(READER_CHECK_PERIOD));
    }
}

static bool open_in_place(const route *where, file_pair *files) {
    const pro_file_info *info = &files->destination_info;
    pro_result opened = open_existing(where, &files->destination_info);
    if (opened.error == PRO_ENOENT)
        return report_refusal(where, "will not write through dangling symlink %T");
    if (!check(where, opened, "cannot write %T"))
        return false;
    files->destination = opened.handle;
    /* The name may have changed hands since it was looked at. The open file cannot. */
    if (!spares_sources(where, &files->source_info, info))
        return false;
    if (info->type != PRO_FILE_REGULAR)
        return true;
    /* A file that reports no size may still have contents, or be one that cannot be truncated. */
    pro_result emptied = pro_await(pro_truncate(files->destination, 0));
    if (info->size && !check(where, emptied, "cannot write %T"))
        return false;
    if (files->source_info.type == PRO_FILE_REGULAR)
        attributes_restrict(files->destination, info, 0700);
    return true;
}

static bool open_destination(const route *where, file_pair *files, bool *created) {
    pro_result opened = create(where, files);
    if (opened.error == PRO_EEXIST) {
        overwrite way = make_way(where, &files->source_info);
        if (way != OVERWRITE_REMOVED)
            return way == OVERWRITE_IN_PLACE && open_in_place(where, files);
        opened = create(where, files);
    }
    *created = check(where, opened, "cannot write %T");
    files->destination = *created ? opened.handle : NULL;
    return *created;
}

/* Whether all the bytes arrived. */
static bool fill(const route *where, const file_pair *files) {
    if (!contents_copy(where, files))
        return false;
    uint32_t type = files->destination_info.type;
    if (type == PRO_FILE_REGULAR && files->source_info.type == PRO_FILE_REGULAR)
        attributes_copy(where, files->source, &files->source_info, files->destination);
    if (where->copier->options.sync &&
        (type == PRO_FILE_REGULAR || type == PRO_FILE_BLOCK_DEVICE) &&
        !check(where, pro_await(pro_sync(files->destination)), "cannot sync %T"))
        return false;
    return check(where, pro_await(pro_close(files->destination)), "cannot write %T");
}

static void give_up(const route *where, const file_pair *files, bool created) {
    pro_shield_begin();
    bool removed = created && !pro_await(pro_unlink(destination_base(where), where->to)).error;
    pro_shield_end();
    if (!removed && files->destination_info.type == PRO_FILE_REGULAR)
        report_refusal(where, "%T is left incomplete");
}

void file_copy(const route *where) {
    file_pair files = {0};
    pro_result opened = pro_await(
        pro_open_at(source_base(where), where->from, PRO_OPEN_READ, 0, &files.source_info));
    if (!check(where, opened, "cannot read %F"))
        return;
    files.source = opened.handle;
    bool created = false;
    if (open_destination(where, &files, &created) && !fill(where, &files))
        give_up(where, &files, created);
    pro_handle_release(files.destination);
    pro_handle_release(files.source);
}
