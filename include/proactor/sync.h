/* Semaphores, mutexes and events for the handlers, futures and fibers of one loop, and
 * semaphores for several loops.
 *
 * Waiters are served in the order they came, and nobody overtakes them. A wait that is cancelled or
 * times out holds nothing. Each `create` returns 0, PRO_EINVAL or PRO_ENOMEM. Each `destroy` fails
 * the waiters with PRO_ECLOSED, ignores NULL, and works before or after the loop is destroyed.
 */
#ifndef PROACTOR_SYNC_H
#define PROACTOR_SYNC_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef struct pro_semaphore pro_semaphore;

/* Makes a semaphore with `permits` free permits. */
PRO_API int pro_semaphore_create(pro_loop *loop, size_t permits, pro_semaphore **semaphore);

/* Like pro_semaphore_create, for a semaphore that any loop may wait on and any thread may use. A
 * permit may be released on another thread than took it. `loop` only supplies the allocator, and
 * may be NULL. With one permit, it is a mutex between loops. */
PRO_API int pro_semaphore_create_shared(pro_loop *loop, size_t permits, pro_semaphore **semaphore);

/* Destroys the semaphore. Held permits must still be released or forgotten, and the memory is freed
 * with the last of them. */
PRO_API void pro_semaphore_destroy(pro_semaphore *semaphore);

/* Completes holding one permit, which is the result's value: give it back with either
 * pro_semaphore_release or pro_result_release. An unclaimed permit, as in a dropped future or the
 * loser of a race, is therefore returned automatically. */
PRO_API pro_request pro_semaphore_acquire(pro_semaphore *semaphore);

/* Takes a permit if one is free. */
PRO_API bool pro_semaphore_try_acquire(pro_semaphore *semaphore);

/* Release returns a held permit, and forget removes one permanently. Both give PRO_EINVAL if none
 * is held. */
PRO_API int pro_semaphore_release(pro_semaphore *semaphore);
PRO_API int pro_semaphore_forget(pro_semaphore *semaphore);

/* Makes new permits. Gives PRO_EINVAL if the total would not fit a size_t. */
PRO_API int pro_semaphore_add(pro_semaphore *semaphore, size_t permits);

/* How many permits are free, and how many requests wait for one. */
PRO_API size_t pro_semaphore_available(const pro_semaphore *semaphore);
PRO_API size_t pro_semaphore_waiting(const pro_semaphore *semaphore);

/* A semaphore with one permit. It has no owner, so it is not recursive and anyone may unlock it. */
typedef struct pro_mutex pro_mutex;

/* Makes a mutex that is unlocked. */
PRO_API int pro_mutex_create(pro_loop *loop, pro_mutex **mutex);

/* Destroys the mutex. If it is locked, it must still be unlocked. */
PRO_API void pro_mutex_destroy(pro_mutex *mutex);

/* Completes holding the lock. Give it back with either pro_mutex_unlock or pro_result_release. */
PRO_API pro_request pro_mutex_lock(pro_mutex *mutex);
PRO_API bool pro_mutex_try_lock(pro_mutex *mutex);

/* Unlocks the mutex. Gives PRO_EINVAL if it is not locked. */
PRO_API int pro_mutex_unlock(pro_mutex *mutex);

/* A flag that can be waited for. It starts unset. */
typedef struct pro_event pro_event;

/* Creates or destroys an event. */
PRO_API int pro_event_create(pro_loop *loop, pro_event **event);
PRO_API void pro_event_destroy(pro_event *event);

/* Completes once the event is set. */
PRO_API pro_request pro_event_wait(pro_event *event);

/* Sets, clears or tests the flag. Setting it completes every pending wait, even if it is reset
 * straight afterwards. */
PRO_API void pro_event_set(pro_event *event);
PRO_API void pro_event_reset(pro_event *event);
PRO_API bool pro_event_is_set(const pro_event *event);

PRO_END_DECLS

#endif
