/* POSIX access control lists, through the extended attributes that hold them. */
#include "os/acl.h"
#include "os/xattr.h"

#include <endian.h>

#define ACCESS_LIST "system.posix_acl_access"
#define DEFAULT_LIST "system.posix_acl_default"

/* The format of <linux/posix_acl_xattr.h>. Every field is little-endian. */
enum {
    FORMAT_VERSION = 2,
    TAG_OWNER = 0x01,
    TAG_NAMED_USER = 0x02,
    TAG_GROUP = 0x04,
    TAG_NAMED_GROUP = 0x08,
    TAG_MASK = 0x10,
    TAG_OTHERS = 0x20,
    ENTRIES_MAX = 8191 /* an attribute holds 64 KiB */
};

typedef struct acl_entry {
    uint16_t tag;
    uint16_t rights;
    uint32_t id;
} acl_entry;

typedef struct acl {
    size_t count; /* 0 if the file has none */
    struct {
        uint32_t version;
        acl_entry entries[ENTRIES_MAX];
    } stored;
} acl;

/* Gives the size, which is 0 if there is no such list. */
static int64_t get(os_place file, const char *name, void *value, size_t room) {
    int64_t size = pro__os_get_xattr(file, PRO_OPEN_NO_FOLLOW, name, value, room);
    return size == -ENOATTR || size == -EOPNOTSUPP ? 0 : size;
}

static int set(os_place file, const char *name, const acl *list) {
    size_t size = sizeof list->stored.version + list->count * sizeof(acl_entry);
    return pro__os_set_xattr(file, PRO_OPEN_NO_FOLLOW, name, &list->stored, size);
}

/* The size is asked first because the kernel clears as much memory as it is offered. */
static int read_list(os_place file, const char *name, acl *list) {
    int64_t size = get(file, name, NULL, 0);
    if (size > 0)
        size = get(file, name, &list->stored, sizeof list->stored);
    list->count = size > 0 ? (size_t)size / sizeof(acl_entry) : 0;
    if (list->count && le32toh(list->stored.version) != FORMAT_VERSION)
        return -EOPNOTSUPP;
    return size < 0 ? (int)size : 0;
}

/* What all the entries with one of `tags` allow. */
static unsigned common_rights(const acl *list, unsigned tags) {
    unsigned rights = 7;
    for (size_t i = 0; i < list->count; i++)
        if (le16toh(list->stored.entries[i].tag) & tags)
            rights &= le16toh(list->stored.entries[i].rights);
    return rights;
}

static bool has_entry(const acl *list, unsigned tags) {
    for (size_t i = 0; i < list->count; i++)
        if (le16toh(list->stored.entries[i].tag) & tags)
            return true;
    return false;
}

static void limit_rights(acl *list, unsigned tag, unsigned rights) {
    for (size_t i = 0; i < list->count; i++)
        if (le16toh(list->stored.entries[i].tag) == tag)
            list->stored.entries[i].rights &= htole16((uint16_t)rights);
}

/* An entry can also deny: whoever it names would count as a member or as another without it. */
static unsigned flattened(const acl *list, unsigned permissions) {
    if (!list->count)
        return permissions;
    unsigned named = TAG_NAMED_USER | TAG_NAMED_GROUP;
    unsigned group = common_rights(list, TAG_GROUP | TAG_NAMED_USER | TAG_MASK);
    unsigned others =
        common_rights(list, TAG_OTHERS | (has_entry(list, named) ? named | TAG_MASK : 0));
    return permissions & (~077U | group << 3 | others);
}

int pro__os_acl_flatten(os_place file, unsigned *permissions) {
    acl list;
    int error = read_list(file, ACCESS_LIST, &list);
    if (!error)
        *permissions = flattened(&list, *permissions);
    return error;
}

static void adapt_to_another_group(acl *list, unsigned *permissions) {
    if (!list->count) {
        *permissions = permissions_for_another_group(*permissions);
        return;
    }
    unsigned old_group = common_rights(list, TAG_GROUP | TAG_MASK);
    limit_rights(list, TAG_GROUP, common_rights(list, TAG_NAMED_GROUP | TAG_OTHERS));
    limit_rights(list, TAG_OTHERS, old_group);
    *permissions &= ~07U | old_group;
}

/* Removing the attribute would leave its mask as the group's rights until the mode is set. A list
 * of these three entries is stored as a mode alone, so this does both at once. */
static int replace_by_mode(os_place file, acl *scratch, unsigned permissions) {
    int64_t size = get(file, ACCESS_LIST, NULL, 0);
    if (size <= 0)
        return (int)size;
    static const uint16_t tags[] = {TAG_OWNER, TAG_GROUP, TAG_OTHERS};
    scratch->count = 3;
    scratch->stored.version = htole32(FORMAT_VERSION);
    for (unsigned i = 0; i < 3; i++)
        scratch->stored.entries[i] = (acl_entry){
            htole16(tags[i]), htole16((uint16_t)(permissions >> (6 - 3 * i) & 7)), UINT32_MAX};
    return set(file, ACCESS_LIST, scratch);
}

/* EINVAL is for an ID that this user namespace does not have. */
static bool cannot_hold(int outcome) {
    return outcome == -EOPNOTSUPP || outcome == -EINVAL;
}

int pro__os_acl_copy(os_place from, os_place to, bool group_differs, unsigned *permissions) {
    acl list;
    int error = read_list(from, ACCESS_LIST, &list);
    if (error)
        return error;
    if (group_differs)
        adapt_to_another_group(&list, permissions);
    error = list.count ? set(to, ACCESS_LIST, &list) : 0;
    if (!list.count || cannot_hold(error)) {
        *permissions = flattened(&list, *permissions);
        error = replace_by_mode(to, &list, *permissions);
    }
    return error;
}

static int remove_default(os_place file) {
    int64_t size = get(file, DEFAULT_LIST, NULL, 0);
    return size <= 0 ? (int)size : pro__os_remove_xattr(file, PRO_OPEN_NO_FOLLOW, DEFAULT_LIST);
}

int pro__os_acl_copy_default(os_place from, os_place to) {
    acl list;
    int error = read_list(from, DEFAULT_LIST, &list);
    if (error)
        return error;
    error = list.count ? set(to, DEFAULT_LIST, &list) : 0;
    if (!list.count || cannot_hold(error))
        error = remove_default(to);
    return error;
}
