#ifndef PROACTOR_POOL_H
#define PROACTOR_POOL_H

#include <proactor/types.h>

#endif
