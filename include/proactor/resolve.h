#ifndef PROACTOR_RESOLVE_H
#define PROACTOR_RESOLVE_H

#include <proactor/types.h>

#endif
