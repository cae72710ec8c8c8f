/* Random bytes. */
#ifndef PROACTOR_RANDOM_H
#define PROACTOR_RANDOM_H

#include <proactor/types.h>

PRO_BEGIN_DECLS

/* Fills `data` from the system's generator, which is fit for keys. On a simulated host the bytes
 * follow from the seed instead. It makes a system call for every 256 bytes, so use it to seed a
 * generator of your own where speed matters. Any thread. */
PRO_API int pro_random(void *data, size_t size);

PRO_END_DECLS

#endif
