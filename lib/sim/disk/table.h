/* Names, each with a value: the entries of a directory, or extended attributes. Their order follows
 * only from the changes that were made. */
#ifndef PROACTOR_SIM_DISK_TABLE_H
#define PROACTOR_SIM_DISK_TABLE_H

#include "sim/base/containers.h"

typedef struct table_row {
    char *name;
    void *value; /* the table owns it unless `size` is 0 */
    size_t size;
    size_t next; /* in its bucket */
} table_row;

/* Zeroed, it is empty. */
typedef struct name_table {
    table_row *items;
    size_t count;
    size_t capacity;
    size_t *buckets; /* as many as `capacity`; a row's index plus 1, or 0 */
} name_table;

/* NULL if there is none. */
const table_row *pro__sim_table_find(const name_table *self, const char *name);

/* Copies the name, and `size` bytes of the value. */
void pro__sim_table_set(name_table *self, const char *name, void *value, size_t size);

/* The last row takes its place. */
void pro__sim_table_remove(name_table *self, const char *name);

/* Replaces the rows with copies of those in `model`. */
void pro__sim_table_assign(name_table *self, const name_table *model);

void pro__sim_table_free(name_table *self);

#endif
