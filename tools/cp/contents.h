#ifndef CP_CONTENTS_H
#define CP_CONTENTS_H

#include "copier.h"

typedef struct file_pair {
    pro_handle *source;
    pro_handle *destination; /* empty, if it is a regular file */
    pro_file_info source_info;
    pro_file_info destination_info;
} file_pair;

/* Copies until the source reaches end of file, whatever size it reported. Prints any error. */
bool contents_copy(const path_pair *paths, const file_pair *files);

#endif
