/* Advisory locks. A blocking lock call cannot be cancelled and would keep its thread for as long as
 * the holder likes, so a waiter tries again on a timer instead. */
#include "core/requests/errand.h"

#define FIRST_PAUSE PRO_MILLISECOND
#define LONGEST_PAUSE (50 * PRO_MILLISECOND)

enum {
    ARG_FLAGS,
    ARG_PAUSE
};

static int64_t try_lock(errand *self) {
    return pro__os_try_lock(self->place.descriptor, self->args[ARG_FLAGS].size & PRO_LOCK_SHARED);
}

static bool lock_step(op *self, int64_t outcome) {
    pro_arg *args = self->request.args;
    if (outcome != -EBUSY) {
        pro__op_end_native(self, outcome);
    } else if (!(args[ARG_FLAGS].size & PRO_LOCK_WAIT)) {
        pro__op_end(self, PRO_ELOCKED);
    } else if (self->cancel_reason) {
        pro__op_end(self, PRO_ECANCELED);
    } else {
        pro_time pause = args[ARG_PAUSE].number;
        pro__op_set_alarm(self, pro__os_now() + pause);
        args[ARG_PAUSE].number = pause < LONGEST_PAUSE / 2 ? pause * 2 : LONGEST_PAUSE;
    }
    return false;
}

static void try_again(op *self) {
    pro__errand_start(op_public(self));
}

pro_request pro_lock_file(pro_handle *file, unsigned flags) {
    static const errand_class kind = {.core = {.request = {.name = "lock_file",
                                                           .state_size = sizeof(errand),
                                                           .flags = PRO_CLASS_HANDLE,
                                                           .prepare = pro__errand_prepare,
                                                           ERRAND_HOOKS},
                                               .step = lock_step,
                                               .alarm = try_again},
                                      .run = try_lock};
    if (flags & ~(unsigned)(PRO_LOCK_SHARED | PRO_LOCK_WAIT))
        return pro_fail(PRO_EINVAL);
    return errand_request(&kind, file, size_arg(flags), size_arg(FIRST_PAUSE), NO_ARG);
}

static int64_t unlock(errand *self) {
    return pro__os_unlock_file(self->place.descriptor);
}

pro_request pro_unlock_file(pro_handle *file) {
    static const errand_class kind = ERRAND_CLASS("unlock_file", PRO_CLASS_HANDLE, 0, unlock);
    return errand_request(&kind, file, NO_ARG, NO_ARG, NO_ARG);
}
