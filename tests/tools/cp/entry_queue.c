#include "cp/entry_queue.h"
#include "support/test.h"

BARE_TEST(entry_queue, takes_from_each_folder_in_turn_and_from_one_in_order) {
    entry_queue waiting = {.folder_limit = 2};
    entry_link one[2], other[2];
    for (int i = 0; i < 2; i++)
        entry_queue_add(&waiting, NULL, &one[i]);
    for (int i = 0; i < 2; i++)
        entry_queue_add(&waiting, other, &other[i]);
    for (int i = 0; i < 2; i++) {
        CHECK(!entry_queue_find(&waiting, "a third folder"));
        const entry_link *first = entry_queue_take(&waiting), *second = entry_queue_take(&waiting);
        CHECK(first == &one[i] ? second == &other[i] : first == &other[i] && second == &one[i]);
    }
    CHECK(!entry_queue_take(&waiting));
    CHECK(entry_queue_find(&waiting, "a third folder"));
}

BARE_TEST(entry_queue, is_bounded) {
    static entry_link entries[QUEUE_ENTRIES_MAX];
    entry_queue waiting = {.folder_limit = QUEUE_FOLDERS_MAX};
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        entry_queue_add(&waiting, NULL, &entries[i]);
    CHECK(!entry_queue_find(&waiting, NULL));
    CHECK(entry_queue_take(&waiting) == entries);
    CHECK(entry_queue_find(&waiting, NULL));
}
