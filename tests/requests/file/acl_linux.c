/* Replacing and copying give nobody rights that they lacked. */
#include "storage.h"
#include "support/posix.h"

#include <endian.h>
#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#define ACCESS "system.posix_acl_access"
#define DEFAULT "system.posix_acl_default"

enum {
    STRANGER = 4242,
    FOREIGN_GROUP = 4243
};

/* A list is written as six octal digits: the rights of the owner, of a named user, of the group, of
 * a named group, the mask, and the rights of others. */
static const uint16_t tags[] = {0x01, 0x02, 0x04, 0x08, 0x10, 0x20};

typedef struct stored_acl {
    uint32_t version;
    struct {
        uint16_t tag;
        uint16_t rights;
        uint32_t id;
    } entries[COUNT_OF(tags)];
} stored_acl;

static void set_acl(const char *name, const char *kind, unsigned digits) {
    stored_acl list = {.version = htole32(2)};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        list.entries[i].tag = htole16(tags[i]);
        list.entries[i].rights = htole16(digits >> (15 - 3 * i) & 7);
        list.entries[i].id = htole32(5000);
    }
    if (setxattr(test_path(name), kind, &list, sizeof list, 0) == 0)
        return;
    CHECK(errno == EOPNOTSUPP || errno == EINVAL || errno == ENOSYS);
    SKIP("this file system has no access control lists");
}

/* 0 if there is none. */
static unsigned acl_of(const char *name, const char *kind) {
    stored_acl list;
    ssize_t size = getxattr(test_path(name), kind, &list, sizeof list);
    if (size < 0 && errno == ENODATA)
        return 0;
    CHECK_EQ(size, sizeof list);
    unsigned digits = 0;
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        digits = digits << 3 | le16toh(list.entries[i].rights);
    return digits;
}

static pro_handle *folder_with_file(pro_loop *loop) {
    umask(0);
    pro_handle *folder = make_folder(loop, "d");
    put_text(folder, "file", "old");
    return folder;
}

TEST(acl, is_passed_on_by_a_replacement_and_by_a_copy) {
    pro_handle *folder = folder_with_file(loop);
    set_acl("d/file", ACCESS, 0660060);
    DOES(pro_replace_file(folder, "file", "new", 3, 0666));
    CHECK_EQ(acl_of("d/file", ACCESS), 0660060);
    DOES(pro_copy_file(folder, "file", folder, "copy", PRO_COPY_PERMISSIONS));
    CHECK_EQ(acl_of("d/copy", ACCESS), 0660060);
    expect_file_text(folder, "copy", "new");
}

TEST(acl, the_folders_default_applies_only_to_a_file_with_no_permissions_to_keep) {
    pro_handle *folder = folder_with_file(loop);
    DOES(pro_set_permissions_at(folder, "file", 0640));
    set_acl("d", DEFAULT, 0777770);
    DOES(pro_replace_file(folder, "file", "new", 3, 0666));
    DOES(pro_copy_file(folder, "file", folder, "copy", PRO_COPY_PERMISSIONS));
    CHECK(!acl_of("d/file", ACCESS) && info_at(folder, "file").permissions == 0640);
    CHECK(!acl_of("d/copy", ACCESS) && info_at(folder, "copy").permissions == 0640);

    DOES(pro_replace_file(folder, "new", "new", 3, 0640));
    CHECK_EQ(acl_of("d/new", ACCESS), 0677740);
    DOES(pro_copy_file(folder, "file", folder, "new", PRO_COPY_REPLACE | PRO_COPY_PERMISSIONS));
    CHECK(!acl_of("d/new", ACCESS) && info_at(folder, "new").permissions == 0640);
}

TEST(acl, a_copy_without_it_gives_nobody_more) {
    static const unsigned cases[][2] = {
        {0660060, 0600}, /* the mask is not the group's */
        {0664664, 0644},
        {0604444, 0600},  /* a user is denied */
        {0644044, 0640},  /* a group is denied */
        {0666646, 0644}}; /* the mask limits those named, who may be anybody */
    pro_handle *folder = folder_with_file(loop);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set_acl("d/file", ACCESS, cases[i][0]);
        DOES(pro_copy_file(folder, "file", folder, "copy", 0));
        CHECK_EQ(info_at(folder, "copy").permissions, cases[i][1]);
        DOES(pro_unlink(folder, "copy"));
    }
}

TEST(copy_permissions, takes_directories_and_special_files_but_no_symlink) {
    pro_handle *from = folder_with_file(loop), *to = make_folder(loop, "e");
    DOES(pro_make_special(from, "pipe", PRO_FILE_PIPE, 0600, 0));
    DOES(pro_make_special(to, "pipe", PRO_FILE_PIPE, 0600, 0));
    DOES(pro_symlink("pipe", to, "link"));
    set_acl("d/pipe", ACCESS, 0660060);
    set_acl("d", ACCESS, 0750050);
    set_acl("d", DEFAULT, 0740040);
    GIVES(pro_copy_permissions_at(from, "pipe", to, "link"), PRO_ELOOP);
    GIVES(pro_copy_permissions_at(to, "link", from, "pipe"), PRO_ELOOP);
    GIVES(pro_copy_permissions_at(from, "missing", to, "pipe"), PRO_ENOENT);
    GIVES(pro_copy_permissions(from, NULL), PRO_EINVAL);
    DOES(pro_copy_permissions_at(from, "pipe", to, "pipe"));
    CHECK_EQ(acl_of("e/pipe", ACCESS), 0660060);
    DOES(pro_copy_permissions(from, to));
    CHECK(acl_of("e", ACCESS) == 0750050 && acl_of("e", DEFAULT) == 0740040);
    DOES(pro_copy_permissions(make_folder(loop, "plain"), to));
    CHECK(!acl_of("e", ACCESS) && !acl_of("e", DEFAULT) && info_of(to).permissions == 0700);
}

/* The limit on the size of a file stops the copy in the middle. */
TEST(copy_file, old_permissions_never_apply_to_new_contents) {
    pro_handle *folder = folder_with_file(loop);
    make_file(folder, "secret", test_pattern(MIB), MIB);
    DOES(pro_set_permissions_at(folder, "file", 04755));
    struct rlimit limit;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &limit) == 0);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){BLOCK, limit.rlim_max}), 0);
    pro_result copied = RUN(
        pro_copy_file(folder, "secret", folder, "file", PRO_COPY_REPLACE | PRO_COPY_PERMISSIONS));
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    CHECK_ERROR(copied, PRO_EFBIG);
    CHECK_EQ(info_at(folder, "file").permissions, 0700);
}

static void replace_as_a_stranger(void *path) {
    CHECK(chdir(path) == 0 && setgroups(0, NULL) == 0 && setgid(STRANGER) == 0 &&
          setuid(STRANGER) == 0);
    pro_loop *loop = test_loop(NULL);
    DOES(pro_copy_file(NULL, "file", NULL, "copy", PRO_COPY_OWNER | PRO_COPY_PERMISSIONS));
    DOES(pro_replace_file(NULL, "file", "new", 3, 0666));
    DOES(pro_replace_file(NULL, "unreadable", "new", 3, 0666));
    CHECK_OK(pro_loop_destroy(loop));
}

BARE_TEST(acl, a_group_that_cannot_be_kept_passes_its_rights_to_no_other) {
    pro_loop *loop = test_loop(NULL);
    put_text(folder_with_file(loop), "unreadable", "old");
    CHECK_OK(pro_loop_destroy(loop));
    if (geteuid() != 0 || chown(test_path("d"), STRANGER, STRANGER) != 0)
        SKIP("only root may act as another user");
    CHECK_EQ(chown(test_path("d/file"), STRANGER, FOREIGN_GROUP), 0);
    CHECK_EQ(chown(test_path("d/unreadable"), STRANGER, FOREIGN_GROUP), 0);
    CHECK_EQ(chmod(test_path("d/file"), 02774), 0);
    set_acl("d/unreadable", ACCESS, 0266265);
    in_child(replace_as_a_stranger, (void *)test_path("d"));

    struct stat status;
    CHECK(stat(test_path("d/file"), &status) == 0 && status.st_gid == STRANGER);
    CHECK_EQ(status.st_mode & 07777, 0744);
    CHECK(stat(test_path("d/copy"), &status) == 0 && (status.st_mode & 07777) == 0744);
    CHECK_EQ(acl_of("d/unreadable", ACCESS), 0260264);
}
