/* From errno to the library's own codes. */
#include <proactor/error.h>

#include <errno.h>

static const struct {
    short native;
    short error;
} errors[] = {
    {E2BIG, PRO_E2BIG},
    {EACCES, PRO_EACCES},
    {EPERM, PRO_EACCES},
    {EADDRINUSE, PRO_EADDRINUSE},
    {EADDRNOTAVAIL, PRO_EADDRNOTAVAIL},
    {EAFNOSUPPORT, PRO_EAFNOSUPPORT},
    {EAGAIN, PRO_EAGAIN},
    {EBADF, PRO_EBADF},
    {EBUSY, PRO_EBUSY},
    {ETXTBSY, PRO_EBUSY},
    {ECANCELED, PRO_ECANCELED},
    {ECONNABORTED, PRO_ECONNABORTED},
    {ECONNREFUSED, PRO_ECONNREFUSED},
    {ECONNRESET, PRO_ECONNRESET},
    {EEXIST, PRO_EEXIST},
    {EFAULT, PRO_EFAULT},
    {EFBIG, PRO_EFBIG},
    {EOVERFLOW, PRO_EFBIG},
    {EHOSTUNREACH, PRO_EUNREACH},
    {ENETUNREACH, PRO_EUNREACH},
    {ENETDOWN, PRO_EUNREACH},
    {EINVAL, PRO_EINVAL},
    {EIO, PRO_EIO},
    {EISDIR, PRO_EISDIR},
    {ELOOP, PRO_ELOOP},
    {EMFILE, PRO_EMFILE},
    {ENFILE, PRO_EMFILE},
    {EMLINK, PRO_EMLINK},
    {EMSGSIZE, PRO_EMSGSIZE},
    {ENAMETOOLONG, PRO_ENAMETOOLONG},
    {ENODEV, PRO_ENODEV},
    {ENXIO, PRO_ENODEV},
    {ENOENT, PRO_ENOENT},
    {ENOEXEC, PRO_ENOEXEC},
    {ENOMEM, PRO_ENOMEM},
    {ENOBUFS, PRO_ENOMEM},
    {ENOSPC, PRO_ENOSPC},
#ifdef EDQUOT
    {EDQUOT, PRO_ENOSPC},
#endif
    {ENOTCONN, PRO_ENOTCONN},
    {EDESTADDRREQ, PRO_ENOTCONN},
    {ENOTDIR, PRO_ENOTDIR},
    {ENOTEMPTY, PRO_ENOTEMPTY},
    {ENOTSOCK, PRO_ENOTSOCK},
    {EOPNOTSUPP, PRO_ENOTSUP},
    {ENOTSUP, PRO_ENOTSUP}, /* not the same number everywhere */
    {ENOSYS, PRO_ENOTSUP},
    {ENOPROTOOPT, PRO_ENOTSUP},
    {EPIPE, PRO_EPIPE},
    {EROFS, PRO_EROFS},
    {ESPIPE, PRO_ESPIPE},
    {ESRCH, PRO_ESRCH},
    {ETIMEDOUT, PRO_ETIMEDOUT},
    {EXDEV, PRO_EXDEV},
};

int pro_error_from_native(int native) {
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].native == native)
            return errors[i].error;
    return native ? PRO_ESYSTEM : 0;
}
