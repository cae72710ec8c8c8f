#include "base/wheel.h"

#define TICK_NS ((uint64_t)1 << WHEEL_TICK_BITS)

typedef struct place {
    unsigned level;
    unsigned digit;
} place;

/* Rounds up, so that no timer fires early. One that is overdue belongs to the present. */
static uint64_t tick_of(const timer_wheel *wheel, pro_time due) {
    uint64_t tick = due > 0 ? ((uint64_t)due + TICK_NS - 1) >> WHEEL_TICK_BITS : 0;
    return tick > wheel->present ? tick : wheel->present;
}

/* This stays true of an armed timer, because the present never enters or passes an occupied slot
 * without emptying it. */
static place place_of(const timer_wheel *wheel, uint64_t tick) {
    unsigned level =
        (63U - (unsigned)__builtin_clzll((tick ^ wheel->present) | 1)) / WHEEL_DIGIT_BITS;
    return (place){level, (unsigned)(tick >> (level * WHEEL_DIGIT_BITS)) % WHEEL_SLOTS};
}

static void insert(timer_wheel *wheel, wheel_timer *timer) {
    uint64_t tick = tick_of(wheel, timer->due);
    place at = place_of(wheel, tick);
    wheel_slot *slot = &wheel->slots[at.level][at.digit];
    if (list_is_empty(&slot->timers) || tick < slot->earliest)
        slot->earliest = tick;
    list_append(&slot->timers, &timer->link);
    wheel->occupied[at.level] |= (uint64_t)1 << at.digit;
}

void pro__wheel_disarm(timer_wheel *wheel, wheel_timer *timer) {
    if (!wheel_is_armed(timer))
        return;
    place at = place_of(wheel, tick_of(wheel, timer->due));
    list *timers = &wheel->slots[at.level][at.digit].timers;
    list_remove(timers, &timer->link);
    if (list_is_empty(timers))
        wheel->occupied[at.level] &= ~((uint64_t)1 << at.digit);
    wheel->armed--;
}

/* Slots that are far off are wide, so a timeout that is pushed back mostly stays in its own. That
 * spares it a visit to its neighbours in the list, which are rarely in the cache. */
static bool move_within_slot(timer_wheel *wheel, wheel_timer *timer, pro_time due) {
    uint64_t from = tick_of(wheel, timer->due);
    uint64_t to = tick_of(wheel, due);
    place at = place_of(wheel, from);
    if ((from ^ to) >> (at.level * WHEEL_DIGIT_BITS))
        return false;
    wheel_slot *slot = &wheel->slots[at.level][at.digit];
    if (to < slot->earliest)
        slot->earliest = to;
    timer->due = due;
    return true;
}

void pro__wheel_arm(timer_wheel *wheel, wheel_timer *timer, pro_time due) {
    if (wheel_is_armed(timer) && due != PRO_FOREVER && move_within_slot(wheel, timer, due))
        return;
    pro__wheel_disarm(wheel, timer);
    timer->due = due;
    if (due != PRO_FOREVER) {
        insert(wheel, timer);
        wheel->armed++;
    }
}

/* Everything on a level is due before anything on the next. Some timer must be armed. */
static place first_occupied(const timer_wheel *wheel) {
    unsigned level = 0;
    while (!wheel->occupied[level])
        level++;
    return (place){level, (unsigned)__builtin_ctzll(wheel->occupied[level])};
}

pro_time pro__wheel_next(const timer_wheel *wheel) {
    if (!wheel->armed)
        return PRO_FOREVER;
    place at = first_occupied(wheel);
    uint64_t due = wheel->slots[at.level][at.digit].earliest << WHEEL_TICK_BITS;
    return due < (uint64_t)PRO_FOREVER ? (pro_time)due : PRO_FOREVER;
}

static uint64_t first_tick_of(const timer_wheel *wheel, place at) {
    unsigned shift = at.level * WHEEL_DIGIT_BITS;
    uint64_t higher_digits = wheel->present >> shift & ~(uint64_t)(WHEEL_SLOTS - 1);
    return (higher_digits | at.digit) << shift;
}

void pro__wheel_advance(timer_wheel *wheel, pro_time now) {
    uint64_t target = (uint64_t)now >> WHEEL_TICK_BITS;
    while (wheel->armed) {
        place at = first_occupied(wheel);
        uint64_t start = first_tick_of(wheel, at);
        if (start > target)
            break;
        wheel->present = start;
        list *timers = &wheel->slots[at.level][at.digit].timers;
        if (at.level == 0) {
            wheel_timer *timer = CONTAINER_OF(timers->first, wheel_timer, link);
            pro__wheel_disarm(wheel, timer);
            timer->fire(timer);
        } else {
            wheel->occupied[at.level] &= ~((uint64_t)1 << at.digit);
            for (list_link *link; (link = list_pop(timers));)
                insert(wheel, CONTAINER_OF(link, wheel_timer, link));
        }
    }
    if (target > wheel->present)
        wheel->present = target;
}
