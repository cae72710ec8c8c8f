#include "cp/backlog.h"
#include "support/test.h"

BARE_TEST(backlog, takes_from_each_folder_in_turn_and_from_one_in_order) {
    backlog waiting = {.width = 2};
    backlog_link one[2], other[2];
    for (int i = 0; i < 2; i++)
        backlog_add(&waiting, NULL, &one[i]);
    for (int i = 0; i < 2; i++)
        backlog_add(&waiting, other, &other[i]);
    for (int i = 0; i < 2; i++) {
        CHECK(!backlog_place(&waiting, "a third folder"));
        const backlog_link *first = backlog_take(&waiting), *second = backlog_take(&waiting);
        CHECK(first == &one[i] ? second == &other[i] : first == &other[i] && second == &one[i]);
    }
    CHECK(!backlog_take(&waiting));
    CHECK(backlog_place(&waiting, "a third folder"));
}

BARE_TEST(backlog, is_bounded) {
    static backlog_link entries[BACKLOG_ENTRIES_MAX];
    backlog waiting = {.width = BACKLOG_FOLDERS_MAX};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        backlog_add(&waiting, NULL, &entries[i]);
    CHECK(!backlog_place(&waiting, NULL));
    CHECK(backlog_take(&waiting) == entries);
    CHECK(backlog_place(&waiting, NULL));
}
