#ifndef CP_QUOTE_H
#define CP_QUOTE_H

#include <stdio.h>

/* Prints a name with unprintable bytes escaped, so that it cannot send newlines or terminal control
 * codes. */
void print_escaped(FILE *stream, const char *name);

#endif
