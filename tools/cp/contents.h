#ifndef CP_CONTENTS_H
#define CP_CONTENTS_H

#include "copier.h"

typedef struct file_pair {
    pro_handle *source;
    pro_handle *destination; /* empty, if it is a regular file */
    pro_file_info source_info;
    pro_file_info destination_info;
} file_pair;

/* Copies until the source ends, whatever size it claims. Reports a failure. */
bool contents_copy(const route *where, const file_pair *files);

#endif
