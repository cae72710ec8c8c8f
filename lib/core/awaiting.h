/* How fibers, combinators and events tell the core that they only wait. These are private bits
 * beside those of op.h, and pro__call_has_loop_to_itself reads them. */
#ifndef PROACTOR_CORE_AWAITING_H
#define PROACTOR_CORE_AWAITING_H

enum {
    REQUEST_AWAITED = 1 << 1,     /* the fiber that submitted it does nothing until it ends */
    CLASS_WAITS_FOR_OPS = 1 << 21 /* only other ops and tasks of its loop move it on */
};

#endif
