/* Making AddressSanitizer forget the frames of a stack that is abandoned. */
#ifndef PROACTOR_SIM_BASE_SHADOW_H
#define PROACTOR_SIM_BASE_SHADOW_H

#include <stddef.h>

/* Does nothing without the sanitizer. */
void pro__sim_unpoison(char *memory, size_t size);

#endif
