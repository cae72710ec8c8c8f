#include "os/call.h"

#include <proactor/ready.h>

unsigned pro__os_call_interest(const os_call *call) {
    if (call->code == CALL_POLL)
        return call->events;
    return os_call_writes(call) ? PRO_WRITABLE : PRO_READABLE;
}
