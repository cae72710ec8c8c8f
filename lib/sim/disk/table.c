/* An array of rows, with a hash table of their indices. */
#include "sim/disk/table.h"
#include "sim/base/random.h"

static size_t *bucket_of(const name_table *self, const char *name) {
    uint64_t hash = 0;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * UINT64_C(0x100000001b3);
    return &self->buckets[mix_bits(hash) % self->capacity];
}

/* What refers to the row of that name, or else ends its bucket. */
static size_t *link_to(const name_table *self, const char *name) {
    size_t *link = bucket_of(self, name);
    while (*link && strcmp(self->items[*link - 1].name, name) != 0)
        link = &self->items[*link - 1].next;
    return link;
}

const table_row *pro__sim_table_find(const name_table *self, const char *name) {
    size_t position = self->count ? *link_to(self, name) : 0;
    return position ? &self->items[position - 1] : NULL;
}

static void free_row(const table_row *row) {
    free(row->name);
    if (row->size)
        free(row->value);
}

static void append(name_table *self, table_row row) {
    bool grows = self->count == self->capacity;
    ARRAY_PUSH(*self, row);
    if (grows) {
        free(self->buckets);
        self->buckets = pro__sim_allocate(self->capacity * sizeof *self->buckets);
    }
    for (size_t i = grows ? 0 : self->count - 1; i < self->count; i++) {
        size_t *bucket = bucket_of(self, self->items[i].name);
        self->items[i].next = *bucket;
        *bucket = i + 1;
    }
}

void pro__sim_table_set(name_table *self, const char *name, void *value, size_t size) {
    table_row row = {.name = pro__sim_copy_text(name),
                     .value = size ? memcpy(pro__sim_allocate(size), value, size) : value,
                     .size = size};
    pro__sim_table_remove(self, name);
    append(self, row);
}

void pro__sim_table_remove(name_table *self, const char *name) {
    size_t *link = self->count ? link_to(self, name) : NULL;
    if (!link || !*link)
        return;
    size_t position = *link;
    table_row *row = &self->items[position - 1];
    const table_row *last = &self->items[--self->count];
    *link = row->next;
    if (row != last)
        *link_to(self, last->name) = position;
    free_row(row);
    *row = *last;
}

void pro__sim_table_assign(name_table *self, const name_table *model) {
    pro__sim_table_free(self);
    for (size_t i = 0; i < model->count; i++)
        pro__sim_table_set(self, model->items[i].name, model->items[i].value, model->items[i].size);
}

void pro__sim_table_free(name_table *self) {
    for (size_t i = 0; i < self->count; i++)
        free_row(&self->items[i]);
    free(self->items);
    free(self->buckets);
    memset(self, 0, sizeof *self);
}
