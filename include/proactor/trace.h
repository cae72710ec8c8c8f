#ifndef PROACTOR_TRACE_H
#define PROACTOR_TRACE_H

#include <proactor/types.h>

#endif
