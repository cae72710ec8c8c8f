#ifndef CP_QUOTE_H
#define CP_QUOTE_H

#include <stdio.h>

/* Prints a name so that it can neither break its line nor command a terminal. */
void print_escaped(FILE *stream, const char *name);

#endif
