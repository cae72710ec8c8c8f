#ifndef TESTS_SUPPORT_DESCRIPTORS_H
#define TESTS_SUPPORT_DESCRIPTORS_H

#include <stddef.h>

/* A faster open_descriptors, for when no loop is running. It may open a descriptor for a moment,
 * which another thread could be waiting for. */
size_t open_descriptors_at_rest(void);

#endif
