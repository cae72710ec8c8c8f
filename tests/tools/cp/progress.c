#include "cp/progress.h"
#include "support/test.h"

#define MIB (UINT64_C(1) << 20)

static const char *line_of(progress state, int seconds, unsigned width) {
    char *line = test_alloc(width + 1);
    progress_format(&state, seconds * PRO_SECOND, line, width);
    return line;
}

static const progress quarter = {
    .bytes_done = 100 * MIB, .total_is_known = true, .total_bytes = 400 * MIB};

BARE_TEST(progress, shows_the_share_the_rate_and_the_time_left) {
    CHECK_TEXT(line_of(quarter, 50, 68),
               "[####------------]  25%   100 MiB of 400 MiB   2.0 MiB/s   2:30 left");
    CHECK_CONTAINS(line_of(quarter, 2000, 79), "1:40:00 left");
}

BARE_TEST(progress, keeps_the_essentials_on_a_narrow_terminal) {
    CHECK_TEXT(line_of(quarter, 50, 30), "25% 2.0 MiB/s 2:30 left");
    for (unsigned width = 1; width <= 100; width++)
        CHECK_LE(strlen(line_of(quarter, 50, width)), width);
}

BARE_TEST(progress, promises_no_time_without_a_total) {
    progress stream = {.bytes_done = 3 * MIB, .files_done = 2};
    CHECK_TEXT(line_of(stream, 2, 79), "3.0 MiB  1.5 MiB/s  2 files done");
}

BARE_TEST(progress, holes_count_as_done_but_not_as_speed) {
    progress sparse = quarter;
    sparse.bytes_skipped = 200 * MIB;
    CHECK_CONTAINS(line_of(sparse, 50, 79), "75%   300 MiB of 400 MiB   2.0 MiB/s   0:50 left");
}

BARE_TEST(progress, copes_with_empty_files_growth_and_a_stall) {
    progress empty_files = {.files_done = 10, .total_is_known = true, .total_files = 40};
    CHECK_CONTAINS(line_of(empty_files, 1, 79), "0:03 left");
    progress grown = quarter;
    grown.bytes_done = 900 * MIB;
    CHECK_CONTAINS(line_of(grown, 1, 79), "#] 100%");
    progress stalled = {.total_is_known = true, .total_bytes = UINT64_MAX};
    CHECK_CONTAINS(line_of(stalled, 0, 79), "0 B/s  --:-- left");
}
