/* Memory straight from the system, which costs only the pages that are touched. */
#ifndef PROACTOR_OS_MEMORY_H
#define PROACTOR_OS_MEMORY_H

#include <stddef.h>

size_t pro__os_page_size(void);

/* NULL if there is none. */
char *pro__os_map(size_t size);
void pro__os_unmap(char *memory, size_t size);

/* Gives whole pages back to the system. They stay usable, but lose their contents. */
void pro__os_discard(char *pages, size_t size);

#endif
