/* Finding C++ runtimes among the loaded ELF objects.
 *
 * The loader tells nobody when it loads an object, but it appends each to its list. So while the
 * object that was last at start-up has no successor, there is nothing new, and a switch has only
 * that pointer to read. After a dlopen, the loader's count of objects is polled instead. */
#include "os/fiber/exceptions.h"
#include "os/system.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* Reading the count takes a lock that all threads share, so it is done about every 10 µs. The count
 * rises before the new object is relocated, which takes longer than that, so a poll is due by the
 * time that its code can throw. The cycle counter is several times cheaper than the clock. */
#ifdef __x86_64__
#define POLL_TICKS 20000
static uint64_t ticks(void) {
    return __builtin_ia32_rdtsc();
}
#else
#define POLL_TICKS ((uint64_t)10 * PRO_MICROSECOND)
static uint64_t ticks(void) {
    return (uint64_t)pro__os_now();
}
#endif

/* Before glibc 2.34 these are in libdl. A program that lacks it loads nothing later. */
#pragma weak dladdr
#pragma weak dlclose
#pragma weak dlerror
#pragma weak dlinfo
#pragma weak dlopen
#pragma weak dlsym

/* For a runtime in the program itself. This reference also makes the linker export it. */
extern cxx_runtime linked_runtime __asm__("__cxa_get_globals")
    __attribute__((weak, visibility("default")));

static void *const nothing_more = NULL;

static const void *last_at_start;          /* its program headers */
static _Atomic(void *const *) after_start; /* its `l_next`, once that is known */
static _Atomic uint64_t loads_searched;
static _Atomic uint64_t last_poll;

/* The object at `index`, or the last if there are fewer. */
typedef struct object_query {
    size_t index;
    size_t visited;
    uint64_t loads; /* how many objects were ever loaded */
    const void *headers;
    bool has_loader; /* the program is not static */
    bool wants_name;
    char *name;
} object_query;

static int visit_object(struct dl_phdr_info *object, size_t size, void *arg) {
    (void)size;
    object_query *query = arg;
    query->loads = object->dlpi_adds + 1; /* never 0, which is for "not searched" */
    query->headers = object->dlpi_phdr;
    for (size_t i = 0; !query->visited && i < object->dlpi_phnum; i++)
        query->has_loader |= object->dlpi_phdr[i].p_type == PT_INTERP;
    if (query->visited++ < query->index)
        return 0;
    if (query->wants_name)
        query->name = strdup(object->dlpi_name);
    return 1;
}

static object_query ask(size_t index, bool wants_name) {
    object_query query = {.index = index, .wants_name = wants_name};
    dl_iterate_phdr(visit_object, &query);
    return query;
}

/* A later object could be a plugin, which must stay free to unload. */
__attribute__((constructor)) static void note_last_object(void) {
    last_at_start = ask(SIZE_MAX, false).headers;
}

bool pro__cxx_search_is_due(void) {
    void *const *successor = after_start;
    if (successor && !__atomic_load_n(successor, __ATOMIC_RELAXED))
        return false;
    uint64_t now = ticks();
    if (now - last_poll < POLL_TICKS)
        return false;
    if (ask(0, false).loads != loads_searched)
        return true;
    last_poll = now;
    return false;
}

static void *open_loaded(const char *name) {
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

/* The object that defines the function is never closed again. */
static void add_runtime_of(void *object) {
    void *function = dlsym(object, "__cxa_get_globals");
    Dl_info definition;
    if (function && function != (void *)linked_runtime && dladdr(function, &definition) &&
        open_loaded(definition.dli_fname))
        pro__cxx_add((cxx_runtime *)function);
}

/* Returns the object's `l_next` if it is the one that was last at start-up, and keeps that open. */
static void *const *search_object(const object_query *query) {
    void *object = open_loaded(query->name);
    if (!object)
        return NULL;
    add_runtime_of(object);
    struct link_map *entry;
    if (query->headers == last_at_start && dlinfo(object, RTLD_DI_LINKMAP, &entry) == 0)
        return (void *const *)&entry->l_next;
    dlclose(object);
    return NULL;
}

/* From the last object to the first, since an unload meanwhile then makes it repeat one rather than
 * skip one. If it cannot get a name, the search stays due. */
static void search_new_objects(void) {
    object_query last = ask(SIZE_MAX, false);
    uint64_t searched = loads_searched;
    uint64_t fresh = searched ? last.loads - searched : UINT64_MAX;
    void *const *successor = NULL;
    const void *previous = NULL;
    for (size_t index = last.visited - 1; index && fresh; index--) {
        object_query query = ask(index, true);
        if (!query.name)
            return;
        void *const *found = search_object(&query);
        successor = found ? found : successor;
        free(query.name);
        fresh -= query.headers != previous;
        previous = query.headers;
    }
    loads_searched = last.loads;
    if (successor)
        after_start = successor;
}

void pro__cxx_search(void) {
    int saved_errno = errno;
    pro__cxx_add(linked_runtime);
    if (dlopen && dlsym && dladdr && dlinfo && dlclose && dlerror && ask(0, false).has_loader) {
        search_new_objects();
        dlerror();
    } else {
        after_start = &nothing_more;
    }
    if (after_start)
        pro__cxx_set_hint(after_start);
    errno = saved_errno;
}
