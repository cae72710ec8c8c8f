#ifndef CP_TOTALS_H
#define CP_TOTALS_H

#include <proactor/request.h>

enum {
    TOTALS_DESCRIPTORS = 1
};

/* A fiber that adds up the sources of the `copier` that it is given, for the progress line. */
pro_result totals_count(void *arg);

#endif
