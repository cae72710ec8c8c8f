/* Error codes. They are the library's own and have the same values on every platform. */
#ifndef PROACTOR_ERROR_H
#define PROACTOR_ERROR_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

/* X(name, value, message) for every error. */
#define PRO_ERRORS(X)                                                                              \
    X(PRO_EOF, -1, "end of stream")                                                                \
    X(PRO_ECANCELED, -2, "cancelled")                                                              \
    X(PRO_ETIMEDOUT, -3, "timed out")                                                              \
    X(PRO_ECLOSED, -4, "already closed")                                                           \
    X(PRO_EINVAL, -5, "invalid argument")                                                          \
    X(PRO_ENOMEM, -6, "out of memory")                                                             \
    X(PRO_ENOTSUP, -7, "not supported")                                                            \
    X(PRO_EBUSY, -8, "still in use")                                                               \
    X(PRO_EFULL, -9, "queue is full")                                                              \
    X(PRO_EABORTED, -10, "an earlier write was cut off")                                           \
    X(PRO_ENESTED, -11, "the loop is already running")                                             \
    X(PRO_ETHREAD, -12, "the loop belongs to another thread")                                      \
    X(PRO_EFORKED, -13, "the loop belongs to the parent process")                                  \
    X(PRO_EBACKEND, -14, "unknown or unavailable backend")                                         \
    X(PRO_EADDRESS, -15, "not an address (expected IPV4:PORT, [IPV6]:PORT or unix:PATH)")          \
    X(PRO_EOUTSIDE, -16, "path leads outside its directory")                                       \
    X(PRO_ESYSTEM, -17, "system error")                                                            \
    X(PRO_EACCES, -30, "permission denied")                                                        \
    X(PRO_EADDRINUSE, -31, "address already in use")                                               \
    X(PRO_EADDRNOTAVAIL, -32, "address not available")                                             \
    X(PRO_EAFNOSUPPORT, -33, "address family not supported")                                       \
    X(PRO_EAGAIN, -34, "resource temporarily unavailable")                                         \
    X(PRO_EBADF, -35, "bad descriptor")                                                            \
    X(PRO_ECONNABORTED, -36, "connection aborted")                                                 \
    X(PRO_ECONNREFUSED, -37, "connection refused")                                                 \
    X(PRO_ECONNRESET, -38, "connection reset by peer")                                             \
    X(PRO_EEXIST, -39, "file exists")                                                              \
    X(PRO_EFAULT, -40, "bad memory address")                                                       \
    X(PRO_EFBIG, -41, "file too large")                                                            \
    X(PRO_EUNREACH, -42, "host or network unreachable")                                            \
    X(PRO_EIO, -43, "input/output error")                                                          \
    X(PRO_EISDIR, -44, "is a directory")                                                           \
    X(PRO_ELOOP, -45, "too many levels of symbolic links")                                         \
    X(PRO_EMFILE, -46, "too many open files")                                                      \
    X(PRO_EMSGSIZE, -47, "message too long")                                                       \
    X(PRO_ENAMETOOLONG, -48, "name too long")                                                      \
    X(PRO_ENODEV, -49, "no such device")                                                           \
    X(PRO_ENOENT, -50, "no such file or directory")                                                \
    X(PRO_ENOSPC, -51, "no space left on device")                                                  \
    X(PRO_ENOTCONN, -52, "not connected")                                                          \
    X(PRO_ENOTDIR, -53, "not a directory")                                                         \
    X(PRO_ENOTEMPTY, -54, "directory not empty")                                                   \
    X(PRO_ENOTSOCK, -55, "not a socket")                                                           \
    X(PRO_EPIPE, -56, "broken pipe")                                                               \
    X(PRO_EROFS, -57, "read-only file system")                                                     \
    X(PRO_ESPIPE, -58, "not seekable")                                                             \
    X(PRO_EXDEV, -59, "on different file systems")                                                 \
    X(PRO_ENOEXEC, -60, "not an executable format")                                                \
    X(PRO_E2BIG, -61, "argument list too long")                                                    \
    X(PRO_ESRCH, -62, "no such process")                                                           \
    X(PRO_EMLINK, -63, "too many links")                                                           \
    X(PRO_ENOFIBER, -70, "not inside a fiber")                                                     \
    X(PRO_ESETTLED, -71, "the promise is already settled")                                         \
    X(PRO_ETOOLONG, -72, "longer than the limit")                                                  \
    X(PRO_EDEADLOCK, -73, "would wait for itself")                                                 \
    X(PRO_EDROPPED, -74, "dropped to make room")                                                   \
    X(PRO_ETAKEN, -75, "the value was already taken")                                              \
    X(PRO_EABANDONED, -76, "the promise was dropped without a result")                             \
    X(PRO_ENOHOST, -80, "no such host")                                                            \
    X(PRO_ERESOLVER, -81, "the name could not be looked up")                                       \
    X(PRO_EHOSTNAME, -82, "not a host and port (expected NAME:PORT, IPV4:PORT or [IPV6]:PORT)")    \
    X(PRO_EALIGN, -90, "memory, offset or size is not aligned for direct I/O")                     \
    X(PRO_EUNSYNCED, -91, "an earlier sync of this file failed")                                   \
    X(PRO_ELOCKED, -92, "locked by someone else")                                                  \
    X(PRO_ENOATTR, -93, "no such extended attribute")                                              \
    X(PRO_ETLS, -100, "TLS protocol error")                                                        \
    X(PRO_ECERTIFICATE, -101, "certificate not accepted")                                          \
    X(PRO_ETRUNCATED, -102, "the stream ended without a TLS shutdown")                             \
    X(PRO_ECHECK, -110, "a check of the simulation failed")                                        \
    X(PRO_EDIVERGED, -111, "two runs of one seed differ")

/* -1 to -999 are reserved. Programs may use any other value for their own errors. */
enum pro_error {
#define PRO_ERROR_ENUMERATOR(name, value, message) name = (value),
    PRO_ERRORS(PRO_ERROR_ENUMERATOR)
#undef PRO_ERROR_ENUMERATOR
};

/* A static message for `error`, such as "connection refused". Any thread. */
PRO_API const char *pro_strerror(int error);

/* The static name of `error`, such as "PRO_ECONNREFUSED". Any thread. */
PRO_API const char *pro_error_name(int error);

/* Converts an errno value: 0 for 0, and PRO_ESYSTEM if no code matches. Any thread. */
PRO_API int pro_error_from_native(int native);

PRO_END_DECLS

#endif
