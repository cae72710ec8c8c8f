#ifndef PROACTOR_SIGNAL_H
#define PROACTOR_SIGNAL_H

#include <proactor/types.h>

#endif
