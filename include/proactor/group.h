#ifndef PROACTOR_GROUP_H
#define PROACTOR_GROUP_H

#include <proactor/types.h>

#endif
