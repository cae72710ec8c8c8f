/* Constants and fields that systems name differently, or lack. */
#ifndef PROACTOR_OS_POSIX_SPELLING_H
#define PROACTOR_OS_POSIX_SPELLING_H

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define TCP_KEEPIDLE TCP_KEEPALIVE
#define O_DIRECT 0 /* F_NOCACHE follows the open */
/* A send there waits for room in spite of MSG_DONTWAIT. Only the kernel's headers name MSG_NBIO. */
#define SEND_WITHOUT_WAITING (MSG_DONTWAIT | 0x20000)
#else
#define SEND_WITHOUT_WAITING MSG_DONTWAIT
#endif

/* NetBSD counts TCP_KEEPIDLE in ticks of 500 ms. */
#ifdef __NetBSD__
#define KEEP_IDLE_PER_SECOND 2
#else
#define KEEP_IDLE_PER_SECOND 1
#endif

#ifndef O_SEARCH
#define O_SEARCH O_PATH
#endif

/* lseek answers these with EINVAL, as it does on a file system that knows no holes. */
#ifndef SEEK_DATA
#define SEEK_DATA (-1)
#define SEEK_HOLE (-1)
#endif

/* How O_NOFOLLOW refuses a symlink. */
#if defined __FreeBSD__
#define ESYMLINK EMLINK
#elif defined __NetBSD__
#define ESYMLINK EFTYPE
#else
#define ESYMLINK ELOOP
#endif

#endif
