#ifndef CP_FILE_H
#define CP_FILE_H

#include "copier.h"

/* Copies any readable file to any writable one, with separate requests to open, copy and close. */
void file_copy(const path_pair *paths);

#endif
