#ifndef CP_FILE_H
#define CP_FILE_H

#include "copier.h"

/* Copies whatever can be read to whatever can be written, step by step. */
void file_copy(const route *where);

#endif
