/* Opening files, and working with open ones. path.h has the requests on names and directories.
 *
 * Paths are UTF-8, or on POSIX systems any bytes. A call that has reached the file system cannot be
 * interrupted, so an op that is cancelled then reports its real result. docs/storage.md says which
 * requests make data durable.
 */
#ifndef PROACTOR_FILE_H
#define PROACTOR_FILE_H

#include <proactor/handle.h>

PRO_BEGIN_DECLS

enum pro_open_flags {
    PRO_OPEN_READ = 1 << 0, /* implied when PRO_OPEN_WRITE is not set */
    PRO_OPEN_WRITE = 1 << 1,
    PRO_OPEN_CREATE = 1 << 2,
    PRO_OPEN_EXCLUSIVE = 1 << 3, /* create it, and fail if it exists */
    PRO_OPEN_TRUNCATE = 1 << 4,  /* needs PRO_OPEN_WRITE */
    PRO_OPEN_APPEND = 1 << 5,    /* implies PRO_OPEN_WRITE; writing at an offset gives PRO_EINVAL */
    PRO_OPEN_DIRECTORY = 1 << 6, /* fail unless it is one */
    PRO_OPEN_NO_FOLLOW = 1 << 7, /* fail with PRO_ELOOP if the last component is a symlink */
    /* Fail with PRO_EOUTSIDE if the path leaves the directory at any step, through "..", an
     * absolute path or a symlink. */
    PRO_OPEN_BENEATH = 1 << 8,
    /* Bypass the page cache, or fail with PRO_ENOTSUP where the file cannot. Transfers that are not
     * aligned to pro_file_alignment give PRO_EALIGN. It makes nothing durable. */
    PRO_OPEN_DIRECT = 1 << 9,
    /* Each write is durable when it completes, as if pro_sync_data had followed it. If a write
     * fails, the writes that were in flight at the same time fail too. After a failure such as
     * PRO_ENOSPC, later syncs give PRO_EUNSYNCED; after PRO_EIO, later writes do too. */
    PRO_OPEN_DATA_SYNC = 1 << 10,
    /* Create a file that has no name, on the file system of the directory at `path`. It vanishes
     * with its handle, or in a crash, unless pro_link_handle has named it. It needs PRO_OPEN_WRITE
     * or PRO_OPEN_APPEND, and excludes the flags that create or truncate, and PRO_OPEN_DIRECTORY.
     */
    PRO_OPEN_UNNAMED = 1 << 11
};

typedef enum pro_file_type {
    PRO_FILE_REGULAR,
    PRO_FILE_DIRECTORY,
    PRO_FILE_SYMLINK,
    PRO_FILE_PIPE,
    PRO_FILE_SOCKET,
    PRO_FILE_CHARACTER_DEVICE,
    PRO_FILE_BLOCK_DEVICE,
    PRO_FILE_UNKNOWN
} pro_file_type;

/* A calendar time since 1970 UTC. */
typedef struct pro_timestamp {
    int64_t seconds;
    int64_t nanoseconds;
} pro_timestamp;

/* In the `nanoseconds` of a time to be set, this means the current time. */
#define PRO_TIMESTAMP_NOW INT64_C(-1)

typedef struct pro_file_info {
    uint32_t type;        /* a pro_file_type */
    uint32_t permissions; /* the low twelve mode bits */
    uint32_t owner;
    uint32_t group;
    uint64_t size;
    uint64_t allocated_size; /* less than `size` when the file has holes */
    uint64_t device;
    uint64_t inode;
    uint64_t links;
    pro_timestamp accessed;
    pro_timestamp modified;
    pro_timestamp changed;
    uint64_t represented_device; /* for a device file, its device number (st_rdev) */
    uint64_t reserved[6];
} pro_file_info;

/* Completes with a `handle`. `permissions`, less the umask, apply to a file that is created.
 * Opening a named pipe never waits: a reader's first read waits for a writer instead, and a writer
 * without a reader gets PRO_ENODEV. */
PRO_API pro_request pro_open(const char *path, unsigned flags, unsigned permissions);

/* Like pro_open, relative to `directory`, or to the working directory if that is NULL. `info`,
 * unless NULL, receives the opened file's metadata, at no extra cost. */
PRO_API pro_request pro_open_at(pro_handle *directory, const char *path, unsigned flags,
                                unsigned permissions, pro_file_info *info);

/* Stores the metadata of the file at `path`, following symlinks. */
PRO_API pro_request pro_stat(const char *path, pro_file_info *info);

/* Like pro_stat, relative to `directory`, which may be NULL. The only flag is PRO_OPEN_NO_FOLLOW,
 * which reports on a symlink itself, as lstat does. */
PRO_API pro_request pro_stat_at(pro_handle *directory, const char *path, unsigned flags,
                                pro_file_info *info);

/* Stores the metadata of an open file. */
PRO_API pro_request pro_stat_handle(pro_handle *file, pro_file_info *info);

/* Reads `size` bytes at `offset`. A short read succeeds, and happens only at the end of the file.
 * If no byte can be read there, it gives PRO_EOF. Positioned ops on a file run concurrently. */
PRO_API pro_request pro_read_at(pro_handle *file, void *data, size_t size, uint64_t offset);

/* Writes all `size` bytes at `offset`, or completes with an error and the count so far. */
PRO_API pro_request pro_write_at(pro_handle *file, const void *data, size_t size, uint64_t offset);

/* Like pro_read_at and pro_write_at, with several iovecs in order. */
PRO_API pro_request pro_readv_at(pro_handle *file, const pro_iovec *pieces, size_t count,
                                 uint64_t offset);
PRO_API pro_request pro_writev_at(pro_handle *file, const pro_iovec *pieces, size_t count,
                                  uint64_t offset);

/* Copies `size` bytes between two files of one loop: by sharing blocks or inside the kernel where
 * the system can, and otherwise through memory. It stops short as pro_read_at does, and a cancel or
 * an error comes with the count so far. Holes may be filled in. Ranges that overlap in one file
 * give PRO_EINVAL. Closing either handle cancels it. */
PRO_API pro_request pro_copy_range(pro_handle *from, uint64_t from_offset, pro_handle *to,
                                   uint64_t to_offset, uint64_t size);

/* Gives the empty file `to` the contents of `from` by sharing its blocks, and never by copying. A
 * file system that cannot gives PRO_ENOTSUP, as does every system but Linux, and two file systems
 * give PRO_EXDEV. Only a sync makes it durable. Closing either handle cancels it. */
PRO_API pro_request pro_clone_file(pro_handle *from, pro_handle *to);

/* Writes `size` bytes of `file`, from `offset`, to `to`, in order with its other writes and under
 * the rules of pro_write. If `to` is a socket that the library created, the data is not copied
 * through user space. Reading an uncached file never blocks the loop. A file that ends early gives
 * PRO_EOF and the count so far. Closing either handle cancels it. */
PRO_API pro_request pro_send_file(pro_handle *to, pro_handle *file, uint64_t offset, uint64_t size);

/* ---- Durability ---- */

/* Makes durable the writes that completed before it was submitted, and the file's metadata; for a
 * directory, its entries. Syncs that are submitted while one runs share the next system call.
 *
 * After a failure the system may have dropped the data, so every later sync of this handle gives
 * PRO_EUNSYNCED. A handle that cannot be synced, such as a pipe, gives PRO_EINVAL. */
PRO_API pro_request pro_sync(pro_handle *file);

/* Like pro_sync, but covers only the data and the metadata needed to read it, as fdatasync does. */
PRO_API pro_request pro_sync_data(pro_handle *file);

/* Starts writing a range's changed pages to the disk, so that a later sync has less to do. It does
 * not wait for them, and makes nothing durable. A `size` of 0 reaches to the end of the file. The
 * handle remembers a failure of the device as it does a sync's. */
PRO_API pro_request pro_start_writeback(pro_handle *file, uint64_t offset, uint64_t size);

enum pro_write_flags {
    /* The bytes of this write are durable when it succeeds, as with PRO_OPEN_DATA_SYNC. It promises
     * nothing about other writes. */
    PRO_WRITE_DURABLE = 1 << 0,
    /* Once every byte is written, do what pro_sync_data does, in the same trip to a thread. So it
     * also covers the writes that had completed when it was submitted, and a stream write covers
     * those ahead of it that succeeded. After a failed sync it gives PRO_EUNSYNCED, and writes
     * nothing. */
    PRO_WRITE_SYNC = 1 << 1,
    /* Give PRO_EAGAIN and the count so far, rather than wait for a lock, for blocks to be allocated
     * or for room in the device's queue. Gives PRO_ENOTSUP where the file cannot tell, as on ext4
     * without direct I/O. */
    PRO_WRITE_NO_WAIT = 1 << 2,
    /* Start writing the bytes to the disk, and then drop them from the page cache. It makes nothing
     * durable, and is ignored where the system cannot do it. */
    PRO_WRITE_UNCACHED = 1 << 3
};

/* Returns `write` with pro_write_flags added. It must be a pro_write, pro_writev, pro_write_at or
 * pro_writev_at on a file; anything else gives PRO_EINVAL. When a write with PRO_WRITE_DURABLE or
 * PRO_WRITE_SYNC fails, the handle remembers that as it does with PRO_OPEN_DATA_SYNC. Under
 * pro_block_on, it may run on the loop's thread if nothing else can need the loop meanwhile. */
PRO_API pro_request pro_write_with(pro_request write, unsigned flags);

/* ---- Direct I/O ---- */

/* Both are powers of two. */
typedef struct pro_alignment {
    uint32_t memory; /* of the address of each piece */
    uint32_t offset; /* of the offset in the file, and the size of each piece */
} pro_alignment;

/* The alignment that transfers on `file` need. Both values are 1 unless it is open for direct
 * I/O. */
PRO_API pro_alignment pro_file_alignment(const pro_handle *file);

/* Zeroed memory that is aligned for direct I/O on any file, or NULL. It takes whole pages from the
 * system, so allocate one large block and divide it. Where the backend and the limit on locked
 * memory allow, it is registered with the kernel, which makes non-vectored reads and writes in it
 * cheaper. */
PRO_API void *pro_aligned_allocate(pro_loop *loop, size_t size);

/* Frees memory from pro_aligned_allocate, given the same size. It works before or after the loop is
 * destroyed. NULL is ignored. */
PRO_API void pro_aligned_free(pro_loop *loop, void *memory, size_t size);

/* Whether all `size` bytes at `memory` are registered. Only speed depends on it. */
PRO_API bool pro_aligned_is_registered(const pro_loop *loop, const void *memory, size_t size);

/* ---- Space ---- */

enum pro_volume_flags {
    PRO_VOLUME_READ_ONLY = 1 << 0,
    PRO_VOLUME_ROTATIONAL = 1 << 1, /* the device says that seeks are slow */
    PRO_VOLUME_WRITE_CACHE = 1 << 2 /* it has a cache that a power cut loses, and syncs flush */
};

/* Sizes are in bytes. What the system does not say is 0. */
typedef struct pro_volume_info {
    uint64_t total_size;
    uint64_t free_size;
    uint64_t available_size; /* to a process without privileges */
    uint64_t total_files;
    uint64_t available_files;
    uint32_t block_size; /* the unit in which files get space */
    uint32_t name_max;   /* the longest name in a directory */
    uint32_t flags;      /* pro_volume_flags */
    /* The rest describe the device. */
    uint32_t logical_sector_size;  /* the least that it can address */
    uint32_t physical_sector_size; /* the least that it can write without reading first */
    uint32_t optimal_transfer_size;
    uint32_t max_transfer_size; /* the system splits a larger transfer */
    uint32_t queue_depth;       /* how many transfers it can queue before one must wait for room */
    uint64_t reserved[7];
} pro_volume_info;

/* Describes the file system that holds an open file or directory, and the device under it. For a
 * block device, it describes that device, whose size is `total_size`. */
PRO_API pro_request pro_stat_volume(pro_handle *file, pro_volume_info *info);

enum pro_allocate_flags {
    PRO_ALLOCATE_KEEP_SIZE = 1 << 0 /* reserve past the end without making the file longer */
};

/* Reserves room on the disk for a range, and extends the file with zeros to cover it. Gives
 * PRO_ENOTSUP on a file system that cannot. A `size` of 0 succeeds at once. */
PRO_API pro_request pro_allocate_range(pro_handle *file, uint64_t offset, uint64_t size,
                                       unsigned flags);

/* Writes `size` zeros at `offset`, as pro_write_at would, without needing memory for them. Once
 * they are synced, durable writes into the range are faster than appends, because they change
 * neither the size nor the file's blocks. After pro_allocate_range, the first write to each block
 * still changes the file's metadata. */
PRO_API pro_request pro_write_zeros(pro_handle *file, uint64_t offset, uint64_t size);

/* Makes a range read as zeros and frees its whole blocks. The file keeps its size. Gives
 * PRO_ENOTSUP on a file system that cannot. A `size` of 0 succeeds at once. */
PRO_API pro_request pro_punch_hole(pro_handle *file, uint64_t offset, uint64_t size);

/* Cuts the file to `size` bytes, or extends it with a hole. */
PRO_API pro_request pro_truncate(pro_handle *file, uint64_t size);

/* Finds the first run of data at or after `offset`, and completes with its start as `number` and
 * its length as `bytes`. PRO_EOF means that the rest, if any, is a hole. A file system that cannot
 * tell reports it all as data. It moves the file's position temporarily, so it is queued with the
 * handle's stream reads and must not overlap a stream write; positioned ops are not affected. */
PRO_API pro_request pro_find_data(pro_handle *file, uint64_t offset);

typedef enum pro_advice {
    PRO_ADVISE_NORMAL,
    PRO_ADVISE_SEQUENTIAL,
    PRO_ADVISE_RANDOM,
    PRO_ADVISE_WILL_NEED, /* start reading it into the cache */
    PRO_ADVISE_DONT_NEED  /* drop it from the cache, as far as it has been written out */
} pro_advice;

/* Says how a range will be used. A `size` of 0 reaches to the end of the file. */
PRO_API pro_request pro_advise(pro_handle *file, uint64_t offset, uint64_t size, pro_advice advice);

/* ---- Attributes of an open file or directory ---- */

/* Sets the low twelve mode bits. The umask does not apply. */
PRO_API pro_request pro_set_permissions(pro_handle *file, unsigned permissions);

/* A time that is NULL stays as it is. */
PRO_API pro_request pro_set_times(pro_handle *file, const pro_timestamp *accessed,
                                  const pro_timestamp *modified);

/* Leaves the owner or group unchanged. */
#define PRO_SAME_ID UINT32_MAX

/* Sets the numeric owner and group. Either may be PRO_SAME_ID. */
PRO_API pro_request pro_set_owner(pro_handle *file, uint32_t owner, uint32_t group);

/* ---- Extended attributes of an open file or directory ----
 *
 * A name is the system's own. On Linux it starts with a namespace, and "user." is the one for
 * programs. A missing attribute gives PRO_ENOATTR, and a file system that has none PRO_ENOTSUP. */

/* The longest name, without its NUL. */
#define PRO_XATTR_NAME_MAX 255

enum pro_xattr_flags {
    PRO_XATTR_CREATE = 1 << 16 /* fail with PRO_EEXIST if the attribute exists */
};

/* Stores an attribute's value, and completes with its length as `bytes`. Gives PRO_ETOOLONG if that
 * does not fit. A `size` of 0 asks only for the length. */
PRO_API pro_request pro_get_xattr(pro_handle *file, const char *name, void *value, size_t size);

/* Creates or replaces an attribute. A value that is too large gives PRO_ETOOLONG or PRO_ENOSPC. */
PRO_API pro_request pro_set_xattr(pro_handle *file, const char *name, const void *value,
                                  size_t size, unsigned flags);

/* Stores the names of the attributes, each followed by a NUL, in no particular order. `size` and
 * `bytes` are as for pro_get_xattr. */
PRO_API pro_request pro_list_xattrs(pro_handle *file, char *names, size_t size);

/* Removes an attribute. */
PRO_API pro_request pro_remove_xattr(pro_handle *file, const char *name);

/* ---- Locks ---- */

enum pro_lock_flags {
    PRO_LOCK_SHARED = 1 << 0, /* others may hold shared locks too */
    PRO_LOCK_WAIT = 1 << 1 /* wait until the lock is free or the op is cancelled; uses no thread */
};

/* Takes an advisory lock on a whole file or directory, or gives PRO_ELOCKED. The lock belongs to
 * the open file, as with flock, so it excludes other handles in this process too. It ends with
 * pro_unlock_file, the close, or the process's exit. A waiter notices a free lock within 50 ms, and
 * waiters are not served in order. Changing between shared and exclusive releases the held lock
 * first. */
PRO_API pro_request pro_lock_file(pro_handle *file, unsigned flags);

/* Releases the lock, and succeeds even if none is held. Like pro_close it ignores cancels and
 * deadlines, so it works in a cancelled fiber, and as the last member of a pro_sequence that fails
 * or is cancelled. */
PRO_API pro_request pro_unlock_file(pro_handle *file);

/* Takes an advisory lock on `size` bytes at `offset`, which may lie past the end of the file, or
 * gives PRO_ELOCKED. A `size` of 0 covers everything from `offset` on. `flags` are pro_lock_flags.
 * A shared lock needs a handle that can read, and an exclusive one a handle that can write;
 * otherwise it gives PRO_EBADF.
 *
 * The lock belongs to the handle, and waiting works as for pro_lock_file. It conflicts with the
 * ranges of other handles, and with other programs' fcntl locks. Over bytes that the handle already
 * holds, it changes their kind atomically, and if it fails they stay as they were. Deadlocks are
 * not detected, so give a waiter a deadline. */
PRO_API pro_request pro_lock_range(pro_handle *file, uint64_t offset, uint64_t size,
                                   unsigned flags);

/* Succeeds if no other holder is in the way of that lock now, and otherwise gives PRO_ELOCKED. It
 * takes nothing. The only flag is PRO_LOCK_SHARED. */
PRO_API pro_request pro_test_lock_range(pro_handle *file, uint64_t offset, uint64_t size,
                                        unsigned flags);

/* Releases whatever the handle holds in the range, which may be part of a lock, several or none.
 * Like pro_unlock_file, it ignores cancels and deadlines. */
PRO_API pro_request pro_unlock_range(pro_handle *file, uint64_t offset, uint64_t size);

PRO_END_DECLS

#endif
