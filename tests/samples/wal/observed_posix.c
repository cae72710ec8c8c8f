/* Linked into `wal` in place of pro_sync_data, so that a script sees syncs on any backend. Each is
 * slow, and then prints "synced SIZE" among the acknowledgements. Sync $FAILING_SYNC fails. */
#include <proactor/proactor.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

pro_request __real_pro_sync_data(pro_handle *file);
pro_request __wrap_pro_sync_data(pro_handle *file);

static pro_result sync_and_tell(void *file) {
    static long count;
    const char *failing = getenv("FAILING_SYNC");
    if (failing && ++count == strtol(failing, NULL, 10))
        return pro_result_of_error(PRO_EIO);
    pro_file_info before;
    pro_request steps[] = {pro_stat_handle(file, &before), pro_sleep(5 * PRO_MILLISECOND),
                           __real_pro_sync_data(file)};
    pro_result result = pro_await(pro_sequence(steps, NULL, 3));
    if (!result.error)
        dprintf(1, "synced %" PRIu64 "\n", before.size);
    return result;
}

pro_request __wrap_pro_sync_data(pro_handle *file) {
    return pro_fiber_run(sync_and_tell, file, NULL);
}
