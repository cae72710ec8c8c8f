/* Diverts fstat by name, since C libraries differ in its symbol. */
#ifndef TESTS_OS_DARWIN_FSTAT_H
#define TESTS_OS_DARWIN_FSTAT_H

#include <sys/stat.h>

int imitated_fstat(int fd, struct stat *status);

#define fstat imitated_fstat

#endif
