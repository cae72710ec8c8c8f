#include "sim/disk/table.h"

static size_t position_of(const name_table *self, const char *name) {
    size_t low = 0;
    for (size_t high = self->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(self->items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const table_row *pro__sim_table_find(const name_table *self, const char *name) {
    size_t position = position_of(self, name);
    bool exists = position < self->count && strcmp(self->items[position].name, name) == 0;
    return exists ? &self->items[position] : NULL;
}

static table_row make_row(const char *name, void *value, size_t size) {
    return (table_row){pro__sim_copy_text(name),
                       size ? memcpy(pro__sim_allocate(size), value, size) : value, size};
}

static void free_row(const table_row *row) {
    free(row->name);
    if (row->size)
        free(row->value);
}

void pro__sim_table_set(name_table *self, const char *name, void *value, size_t size) {
    table_row row = make_row(name, value, size);
    pro__sim_table_remove(self, name);
    ARRAY_INSERT(*self, position_of(self, row.name), row);
}

void pro__sim_table_remove(name_table *self, const char *name) {
    const table_row *row = pro__sim_table_find(self, name);
    if (!row)
        return;
    free_row(row);
    ARRAY_REMOVE(*self, (size_t)(row - self->items));
}

void pro__sim_table_assign(name_table *self, const name_table *model) {
    pro__sim_table_free(self);
    for (size_t i = 0; i < model->count; i++)
        ARRAY_PUSH(*self,
                   make_row(model->items[i].name, model->items[i].value, model->items[i].size));
}

void pro__sim_table_free(name_table *self) {
    for (size_t i = 0; i < self->count; i++)
        free_row(&self->items[i]);
    free(self->items);
    *self = (name_table){0};
}
