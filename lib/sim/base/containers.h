/* Memory, growing arrays and byte queues. None of these fails: a world that went on without its
 * memory would give a false verdict, so the simulator aborts instead. */
#ifndef PROACTOR_SIM_BASE_CONTAINERS_H
#define PROACTOR_SIM_BASE_CONTAINERS_H

#include <proactor/types.h>

#include <stdlib.h>
#include <string.h>

/* Zeroed. */
__attribute__((returns_nonnull)) void *pro__sim_allocate(size_t size);
__attribute__((returns_nonnull)) char *pro__sim_copy_text(const char *text);
_Noreturn void pro__sim_out_of_memory(void);

#define NEW(type) ((type *)pro__sim_allocate(sizeof(type)))

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Opens a gap of one item at `index`, and returns the array's new place. */
__attribute__((returns_nonnull)) void *
pro__sim_array_open(void *items, size_t *count, size_t *capacity, size_t item_size, size_t index);
void pro__sim_array_close(void *items, size_t *count, size_t item_size, size_t index);

/* NOLINTBEGIN(bugprone-sizeof-expression): items may be pointers */
#define ARRAY_INSERT(array, index, ...)                                                            \
    do {                                                                                           \
        size_t inserted_at = (index);                                                              \
        (array).items = pro__sim_array_open((array).items, &(array).count, &(array).capacity,      \
                                            sizeof *(array).items, inserted_at);                   \
        (array).items[inserted_at] = __VA_ARGS__;                                                  \
    } while (false)
#define ARRAY_PUSH(array, ...) ARRAY_INSERT(array, (array).count, __VA_ARGS__)
#define ARRAY_REMOVE(array, index)                                                                 \
    pro__sim_array_close((array).items, &(array).count, sizeof *(array).items, index)
/* NOLINTEND(bugprone-sizeof-expression) */

/* Zeroed, it is empty. A NUL follows its bytes. */
typedef struct byte_queue {
    char *memory;
    size_t start;
    size_t size;
    size_t capacity;
} byte_queue;

void pro__sim_queue_append(byte_queue *queue, const void *data, size_t size);
void pro__sim_queue_drop(byte_queue *queue, size_t size);
void pro__sim_queue_free(byte_queue *queue);

static inline const char *queue_front(const byte_queue *queue) {
    return queue->memory ? queue->memory + queue->start : "";
}

static inline uint64_t least(uint64_t first, uint64_t second) {
    return first < second ? first : second;
}

#endif
