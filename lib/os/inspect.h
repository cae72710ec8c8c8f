/* What looking into a loop needs from the system. */
#ifndef PROACTOR_OS_INSPECT_H
#define PROACTOR_OS_INSPECT_H

#include <proactor/types.h>

#include <stdio.h>

/* pro__os_now as of the kernel's last tick, at a fraction of the cost. */
pro_time pro__os_coarse_now(void);

/* Stores the symbol at `address`, or else its file and offset. False if it is in no file. */
bool pro__os_name_code(uintptr_t address, char *name, size_t size);

/* Creates or empties a file that no child inherits. NULL, with errno set, if it cannot. */
FILE *pro__os_create_stream(const char *path);

#endif
