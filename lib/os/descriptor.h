/* A descriptor, and what is known about how it behaves. */
#ifndef PROACTOR_OS_DESCRIPTOR_H
#define PROACTOR_OS_DESCRIPTOR_H

#include <proactor/handle.h>

#include <errno.h>

#ifndef EHOSTDOWN
#define EHOSTDOWN ENETDOWN
#endif

enum os_trait {
    TRAIT_OWNED = 1 << 0,
    TRAIT_NONBLOCKING = 1 << 1,
    TRAIT_RESTORE_BLOCKING = 1 << 2, /* we set O_NONBLOCK on somebody else's descriptor */
    TRAIT_TCP = 1 << 3,              /* a TCP socket of our own making */
    TRAIT_UNPOLLABLE = 1 << 4,       /* a file, or refused by the demultiplexer */
    TRAIT_SLOW_CLOSE = 1 << 5,       /* closing may flush to a disk */
    TRAIT_NAMED_PIPE = 1 << 6,       /* reads as ended until its first writer comes */
    TRAIT_LACKS_NOWAIT = 1 << 7,
    TRAIT_LACKS_NOSIGNAL = 1 << 8,
    TRAIT_SYSTEMS_OWN = 1 << 9,  /* and the next */
    TRAIT_SHARED = 1 << 11,      /* another loop or process may use the same open file */
    TRAIT_SYNCING = 1 << 12,     /* a sync is under way */
    TRAIT_SYNC_FAILED = 1 << 13, /* so what was written may be lost, whatever a later one says */
    TRAIT_RECORDS = 1 << 14      /* a connection that keeps each write apart from the next */
};

/* A file's write flags. Only pipes use the bit that the first shares. */
enum {
    TRAIT_LACKS_DURABLE = TRAIT_LACKS_NOSIGNAL,
    TRAIT_LACKS_UNCACHED = 1 << 15
};

typedef struct os_descriptor {
    pro_fd fd;
    uint16_t traits;
    uint8_t type;        /* a pro_handle_type */
    bool refuses_writes; /* durable ones: a sync has failed, and not for lack of space */
    /* For direct I/O, the two shifts are the logarithms of its pro_alignment. Otherwise 0. */
    uint8_t memory_shift : 6;
    bool is_remote : 1; /* on Linux, a file or directory of FUSE or a network file system */
    bool syncs_writes : 1;
    uint8_t offset_shift : 7;
    bool appends : 1;
    uint16_t device; /* the os_device_tag of a file or directory, or 0 if it is not known */
} os_descriptor;

/* A hash of a pro_file_info's `device` that is never 0. */
static inline uint16_t os_device_tag(uint64_t device) {
    uint16_t tag = (uint16_t)(device * UINT64_C(0x9e3779b97f4a7c15) >> 48);
    return tag ? tag : 1;
}

static inline bool os_is_direct(const os_descriptor *file) {
    return file->offset_shift;
}

/* `lengths` is any number of offsets and sizes, or-ed together. */
static inline bool os_is_aligned(const os_descriptor *file, const void *memory, uint64_t lengths) {
    return !((uintptr_t)memory & (((uintptr_t)1 << file->memory_shift) - 1)) &&
           !(lengths & ((UINT64_C(1) << file->offset_shift) - 1));
}

static inline bool os_is_socket(const os_descriptor *descriptor) {
    return descriptor->type == PRO_HANDLE_STREAM_SOCKET ||
           descriptor->type == PRO_HANDLE_DATAGRAM_SOCKET ||
           descriptor->type == PRO_HANDLE_LISTENER;
}

/* Finds out what `fd` is, and applies the pro_adopt_flags. */
int pro__os_adopt(os_descriptor *descriptor, pro_fd native, unsigned flags);

/* Every descriptor that the library makes and keeps goes through this. One that got the number of a
 * closed standard stream would receive the program's messages, so it is moved above them, or closed
 * if there is no room. Takes and gives a descriptor or a negated errno. */
int64_t pro__os_above_stdio(int64_t made);

int pro__os_pipe(os_descriptor ends[2]);

/* Undoes what adoption changed, and closes the descriptor if it is owned. */
int pro__os_close(const os_descriptor *descriptor);

#endif
