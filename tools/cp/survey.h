#ifndef CP_SURVEY_H
#define CP_SURVEY_H

#include <proactor/request.h>

enum {
    SURVEY_DESCRIPTORS = 1
};

/* A fiber that adds up the sources of the `copier` that it is given, for the progress line. */
pro_result survey_sources(void *arg);

#endif
