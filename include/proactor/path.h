#ifndef PROACTOR_PATH_H
#define PROACTOR_PATH_H

#include <proactor/types.h>

#endif
