/* A hierarchical timing wheel: arming and disarming take constant time.
 *
 * Time is counted in ticks of about a microsecond, written in base 64. A timer waits at the level
 * of the highest digit in which its tick differs from the present, in the slot for its own digit
 * there. When the present reaches a slot, its timers fire or move down. */
#ifndef PROACTOR_BASE_WHEEL_H
#define PROACTOR_BASE_WHEEL_H

#include "base/list.h"

#include <proactor/types.h>

enum {
    WHEEL_TICK_BITS = 10,
    WHEEL_DIGIT_BITS = 6,
    WHEEL_SLOTS = 64,
    WHEEL_LEVELS = 9
};

/* Zeroed, it is disarmed. */
typedef struct wheel_timer {
    list_link link;
    pro_time due;
    void (*fire)(struct wheel_timer *timer);
} wheel_timer;

typedef struct wheel_slot {
    list timers;
    uint64_t earliest; /* a lower bound; it saves waking up only to move timers down */
} wheel_slot;

typedef struct timer_wheel {
    uint64_t present;
    size_t armed;
    uint64_t occupied[WHEEL_LEVELS];
    wheel_slot slots[WHEEL_LEVELS][WHEEL_SLOTS];
} timer_wheel;

static inline bool wheel_is_armed(const wheel_timer *timer) {
    return list_is_linked(&timer->link);
}

/* Arms or moves a timer. PRO_FOREVER disarms it. */
void pro__wheel_arm(timer_wheel *wheel, wheel_timer *timer, pro_time due);
void pro__wheel_disarm(timer_wheel *wheel, wheel_timer *timer);

/* No timer is due before this. PRO_FOREVER if none is armed. */
pro_time pro__wheel_next(const timer_wheel *wheel);

/* Fires the timers that are due at `now`, in order. They may arm and disarm any timer, but one
 * that keeps arming itself in the past would never let this return. */
void pro__wheel_advance(timer_wheel *wheel, pro_time now);

#endif
