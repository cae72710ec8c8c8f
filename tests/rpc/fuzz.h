#ifndef TESTS_RPC_FUZZ_H
#define TESTS_RPC_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Parses any bytes as a stream of frames, and aborts if the parser breaks a promise. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#endif
