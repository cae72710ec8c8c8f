#ifndef PROACTOR_RELAY_H
#define PROACTOR_RELAY_H

#include <proactor/types.h>

#endif
