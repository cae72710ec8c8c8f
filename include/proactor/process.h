#ifndef PROACTOR_PROCESS_H
#define PROACTOR_PROCESS_H

#include <proactor/types.h>

#endif
