/* The methods that `rpc serve` offers. */
#ifndef RPC_METHODS_H
#define RPC_METHODS_H

#include "server.h"

pro_result method_echo(const rpc_invocation *call);
pro_result method_about(const rpc_invocation *call);
pro_result method_sleep(const rpc_invocation *call);
pro_result method_primes(const rpc_invocation *call); /* needs a pool */

/* Reads all `size` bytes of `text`, which has a NUL after them, as a number from 0 to `most`. */
bool parse_number(const char *text, size_t size, uint64_t most, uint64_t *number);

#endif
