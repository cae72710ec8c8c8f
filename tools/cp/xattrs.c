#include "xattrs.h"

#include "folder.h"
#include "report.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define CONTEXT_NAME "security.selinux"

/* Which of the preserved_attributes a name belongs to, or 0 if it is never copied here. */
static unsigned attribute_of(const char *name) {
    static const char *const left_out[] = {
        "system.posix_acl_*", "system.nfs4*acl",         /* permissions */
        "security.evm",                                  /* only the kernel may write it */
        "trusted.SGI_*",      "xfsroot.*",       "afs.*" /* a file system's own records */
    };
    for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++)
        if (fnmatch(left_out[i], name, 0) == 0)
            return 0;
    return strcmp(name, CONTEXT_NAME) == 0 ? PRESERVE_CONTEXT : PRESERVE_XATTRS;
}

/* As in cp, a failure counts only if the attribute was asked for by name. With --preserve=all it is
 * a warning, unless the file system has no such attributes, and -a says nothing. */
static void check_attribute(const path_pair *paths, pro_result result, unsigned attribute) {
    const cp_options *options = &paths->copier->options;
    const char *text = attribute == PRESERVE_CONTEXT
                           ? "cannot copy the security context of %F to %T"
                           : "cannot copy the extended attributes of %F to %T";
    if (options->required & attribute || result.error == PRO_ECANCELED ||
        result.error == PRO_ENOMEM)
        check(paths, result, text);
    else if (result.error && result.error != PRO_ENOTSUP && !options->archive)
        report_ignored(paths, result, text);
}

/* For the value of `name`, or for the list of names if that is NULL. */
static pro_request read_request(file_place file, const char *name, char *data, size_t size) {
    if (!file.name)
        return name ? pro_get_xattr(file.handle, name, data, size)
                    : pro_list_xattrs(file.handle, data, size);
    return name ? pro_get_xattr_at(file.handle, file.name, PRO_OPEN_NO_FOLLOW, name, data, size)
                : pro_list_xattrs_at(file.handle, file.name, PRO_OPEN_NO_FOLLOW, data, size);
}

/* The caller frees `*data`, which starts as NULL, even after an error. */
static pro_result read_whole(file_place file, const char *name, char **data) {
    pro_result read = {0};
    for (size_t size = 0;;) {
        /* If it has not grown since the last try, it is longer than the system will give. */
        pro_result needed = pro_await(read_request(file, name, NULL, 0));
        if (needed.error || !needed.bytes)
            return needed;
        if (needed.bytes == size)
            return read;
        size = (size_t)needed.bytes;
        free(*data);
        if (!(*data = malloc(size)))
            return pro_result_of_error(PRO_ENOMEM);
        read = pro_await(read_request(file, name, *data, size));
        if (read.error != PRO_ETOOLONG)
            return read;
    }
}

static pro_result copy_one(file_place source, file_place copy, const char *name) {
    char *value = NULL;
    pro_result result = read_whole(source, name, &value);
    size_t size = (size_t)result.bytes;
    if (!result.error)
        result = pro_await(copy.name ? pro_set_xattr_at(copy.handle, copy.name, PRO_OPEN_NO_FOLLOW,
                                                        name, value, size)
                                     : pro_set_xattr(copy.handle, name, value, size, 0));
    free(value);
    return result;
}

void xattrs_copy(const path_pair *paths, file_place source, file_place copy) {
    const cp_options *options = &paths->copier->options;
    char *names = NULL;
    pro_result listed = read_whole(source, NULL, &names);
    if (listed.error != PRO_ENOTSUP)
        check_attribute(paths, listed, PRESERVE_XATTRS);
    unsigned found = 0;
    for (size_t at = 0; !listed.error && names && at < listed.bytes; at += strlen(names + at) + 1) {
        unsigned attribute = attribute_of(names + at) & options->preserved;
        if (attribute)
            check_attribute(paths, copy_one(source, copy, names + at), attribute);
        found |= attribute;
    }
    free(names);
    if (options->required & PRESERVE_CONTEXT & ~found)
        report_error(paths, "%F has no security context to preserve");
}

bool xattrs_are_absent(const path_pair *paths) {
    const cp_options *options = &paths->copier->options;
    if (!(options->preserved & (PRESERVE_XATTRS | PRESERVE_CONTEXT)))
        return true;
    if (options->required & PRESERVE_CONTEXT)
        return false;
    pro_result listed = pro_await(pro_list_xattrs_at(source_base(paths), paths->from, 0, NULL, 0));
    return listed.error ? listed.error == PRO_ENOTSUP : !listed.bytes;
}
