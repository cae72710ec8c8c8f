/* What some systems have and others lack. */
#ifndef PROACTOR_PLATFORM_H
#define PROACTOR_PLATFORM_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

enum pro_capability {
    PRO_HAS_PROCESSES = 1 << 0,       /* pro_process_start, and what is built on it */
    PRO_HAS_ALL_SIGNALS = 1 << 1,     /* other than PRO_SIGINT, _SIGQUIT, _SIGHUP and _SIGTERM */
    PRO_HAS_UNIX_SOCKETS = 1 << 2,    /* listening on and connecting to a "unix:" address */
    PRO_HAS_REUSE_PORT = 1 << 3,      /* the socket option `reuse_port` */
    PRO_HAS_SYMLINKS = 1 << 4,        /* pro_symlink and pro_read_link */
    PRO_HAS_SPECIAL_FILES = 1 << 5,   /* pro_make_special */
    PRO_HAS_OWNERS = 1 << 6,          /* pro_set_owner and pro_set_owner_at */
    PRO_HAS_DIRECTORY_LOCKS = 1 << 7, /* pro_lock_file of a directory */
    PRO_HAS_ALLOCATION = 1 << 8,      /* pro_allocate_range without flags */
    PRO_HAS_HOLE_PUNCHING = 1 << 9,   /* pro_punch_hole, and PRO_ALLOCATE_KEEP_SIZE */
    PRO_HAS_EXCHANGE = 1 << 10,       /* PRO_RENAME_EXCHANGE */
    PRO_HAS_XATTRS = 1 << 11,         /* extended attributes */
    PRO_HAS_RANGE_LOCKS = 1 << 12,    /* pro_lock_range, and testing and unlocking a range */
    PRO_HAS_UNNAMED_FILES = 1 << 13,  /* PRO_OPEN_UNNAMED and pro_link_handle */
    PRO_HAS_WRITEBACK = 1 << 14       /* pro_start_writeback */
};

/* The pro_capability bits of this system. A request that needs a missing capability completes with
 * PRO_ENOTSUP. A particular file system may still lack one that is listed. Any thread. */
PRO_API unsigned pro_capabilities(void);

PRO_END_DECLS

#endif
