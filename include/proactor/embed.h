#ifndef PROACTOR_EMBED_H
#define PROACTOR_EMBED_H

#include <proactor/types.h>

#endif
