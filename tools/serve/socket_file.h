/* The file of a Unix socket, which outlives its server unless somebody removes it. */
#ifndef SERVE_SOCKET_FILE_H
#define SERVE_SOCKET_FILE_H

#include <proactor/proactor.h>

/* Locks the socket's folder against other servers, so that none takes a socket that is bound but
 * not yet listening for a stale one. Release `*lock` to unlock. It is NULL if the address has no
 * file or the folder cannot be locked at all. Returns false if another process keeps the lock. */
bool socket_file_lock(pro_loop *loop, const pro_address *address, pro_handle **lock);

/* Removes the address's file if that is a socket which refuses connections. Returns whether it did.
 */
bool socket_file_remove_stale(pro_loop *loop, const pro_address *address);

#endif
