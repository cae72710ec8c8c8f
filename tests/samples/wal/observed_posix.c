/* Linked into `wal` in place of pro_write_with, so that a script sees durable writes on any
 * backend. Each is slow. One that adds records then prints "synced COUNT" among the
 * acknowledgements. That which adds record $FAILING_RECORD reaches the file, and fails. */
#include "wal/replay.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

pro_request __real_pro_write_with(pro_request write, unsigned flags);
pro_request __wrap_pro_write_with(pro_request write, unsigned flags);

static uint64_t count_records(void) {
    wal_summary summary;
    pro_result opened = pro_await(pro_open("log", PRO_OPEN_READ, 0));
    if (opened.error || wal_replay(opened.handle, NULL, NULL, &summary).error)
        abort();
    pro_handle_release(opened.handle);
    return summary.end.records;
}

static pro_result write_and_tell(void *write) {
    static uint64_t told;
    pro_await(pro_sleep(5 * PRO_MILLISECOND));
    pro_result result = pro_await(*(pro_request *)write);
    uint64_t records = count_records();
    const char *failing = getenv("FAILING_RECORD");
    if (failing && records >= strtoull(failing, NULL, 10))
        return pro_result_of_error(PRO_EIO);
    if (!result.error && records > told)
        dprintf(1, "synced %" PRIu64 "\n", told = records);
    return result;
}

pro_request __wrap_pro_write_with(pro_request write, unsigned flags) {
    static pro_request latest; /* the log makes one at a time */
    latest = __real_pro_write_with(write, flags);
    return flags & PRO_WRITE_DURABLE ? pro_fiber_run(write_and_tell, &latest, NULL) : latest;
}
