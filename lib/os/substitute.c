#include "os/substitute.h"

FAST_THREAD_LOCAL const os_substitute *pro__os_substitute;
