/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*): declares rand_s, the system's generator */
#define _CRT_RAND_S
#include <stdlib.h>

#include "os/system.h"

#include <string.h>

int pro__os_random(void *data, size_t size) {
    unsigned word;
    for (size_t at = 0; at < size; at += sizeof word) {
        int error = rand_s(&word);
        if (error)
            return -error;
        memcpy((char *)data + at, &word, size - at < sizeof word ? size - at : sizeof word);
    }
    return 0;
}
