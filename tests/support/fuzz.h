/* A fuzz target states what holds for a parser on any input. tools/fuzz runs it under libFuzzer,
 * and its folder's tests call it too. */
#ifndef TESTS_SUPPORT_FUZZ_H
#define TESTS_SUPPORT_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns 0, or aborts if something does not hold. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): `bytes` may be a type */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) fuzz_require((condition), #condition)

static inline void fuzz_require(bool holds, const char *source) {
    if (!holds) {
        (void)fprintf(stderr, "not true: %s\n", source);
        abort();
    }
}

#endif
