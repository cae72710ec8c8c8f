/* A hash table with linear probing. */
#include "sim/base/resources.h"
#include "sim/base/containers.h"
#include "sim/base/random.h"

static size_t home_of(const resource_set *set, const void *address) {
    return (size_t)mix_bits((uintptr_t)address) & (set->capacity - 1);
}

static size_t slot_of(const resource_set *set, const void *address) {
    size_t index = home_of(set, address);
    while (set->slots[index].address && set->slots[index].address != address)
        index = (index + 1) & (set->capacity - 1);
    return index;
}

static void grow(resource_set *set) {
    resource_set old = *set;
    set->capacity = old.capacity ? old.capacity * 2 : 64;
    set->slots = pro__sim_allocate(set->capacity * sizeof *set->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].address)
            set->slots[slot_of(set, old.slots[i].address)] = old.slots[i];
    free(old.slots);
}

void pro__sim_resources_add(resource_set *set, resource added) {
    if (set->count * 2 >= set->capacity)
        grow(set);
    resource *slot = &set->slots[slot_of(set, added.address)];
    set->count += !slot->address;
    *slot = added;
}

bool pro__sim_resources_remove(resource_set *set, const void *address) {
    if (!set->count)
        return false;
    size_t mask = set->capacity - 1;
    size_t gap = slot_of(set, address);
    if (!set->slots[gap].address)
        return false;
    for (size_t next = (gap + 1) & mask; set->slots[next].address; next = (next + 1) & mask) {
        size_t displacement = (next - home_of(set, set->slots[next].address)) & mask;
        if (displacement >= ((next - gap) & mask)) {
            set->slots[gap] = set->slots[next];
            gap = next;
        }
    }
    set->slots[gap].address = NULL;
    set->count--;
    return true;
}

void pro__sim_resources_release(resource_set *set) {
    while (set->count) {
        for (size_t i = 0; i < set->capacity; i++) {
            while (set->slots[i].address) {
                resource taken = set->slots[i];
                pro__sim_resources_remove(set, taken.address);
                taken.release(taken.address, taken.size);
            }
        }
    }
    free(set->slots);
    *set = (resource_set){0};
}

static int compare_places(const void *first, const void *second) {
    size_t one = ((const resource *)first)->size;
    size_t other = ((const resource *)second)->size;
    return (one > other) - (one < other);
}

void pro__sim_resources_release_in_order(resource_set *set) {
    while (set->count) {
        resource *all = pro__sim_allocate(set->count * sizeof *all);
        size_t count = 0;
        for (size_t i = 0; i < set->capacity; i++)
            if (set->slots[i].address)
                all[count++] = set->slots[i];
        qsort(all, count, sizeof *all, compare_places);
        for (size_t i = 0; i < count; i++) {
            resource now = set->slots[slot_of(set, all[i].address)];
            if (now.size == all[i].size && pro__sim_resources_remove(set, all[i].address))
                now.release(now.address, now.size);
        }
        free(all);
    }
    pro__sim_resources_release(set);
}
