#include "os/polling.h"

bool pro__os_needs_select(const os_descriptor *descriptor) {
    (void)descriptor;
    return false;
}
