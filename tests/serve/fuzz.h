/* What holds for proactor-serve's parsers on any input. libFuzzer and the tests both call it. */
#ifndef TESTS_SERVE_FUZZ_H
#define TESTS_SERVE_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* Aborts if something does not hold. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
