/* Reading a directory. An os_directory is a DIR. */
#include "os/posix/posix.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

int pro__os_open_directory(os_place place, unsigned flags, os_directory **stream) {
    int fd = pro__posix_open_place(place, flags | PRO_OPEN_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    *stream = (os_directory *)fdopendir(fd);
    if (*stream)
        return 0;
    int error = errno;
    close(fd);
    return -error;
}

static bool is_dot_or_dot_dot(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

int pro__os_read_directory(os_directory *stream, bool in_full, pro_entry *entry) {
    DIR *directory = (DIR *)stream;
    const struct dirent *found;
    do {
        errno = 0;
        found = readdir(directory);
        if (!found)
            return -errno;
    } while (is_dot_or_dot_dot(found->d_name));

    *entry = (pro_entry){
        .name = found->d_name,
        .info = {.type = pro__posix_file_type(DTTOIF(found->d_type)), .inode = found->d_ino}};
    /* Some file systems keep no type in their directories. */
    if (in_full || entry->info.type == PRO_FILE_UNKNOWN) {
        os_descriptor parent = {.fd = dirfd(directory)};
        entry->error = pro_error_from_native(
            -pro__os_stat(&parent, entry->name, PRO_OPEN_NO_FOLLOW, &entry->info));
    }
    return 1;
}

void pro__os_close_directory(os_directory *stream) {
    closedir((DIR *)stream);
}
