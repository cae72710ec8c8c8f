/* Alignment for direct I/O, and memory that has it. */
#include "core/op.h"
#include "os/file.h"

pro_alignment pro_file_alignment(const pro_handle *file) {
    if (!file)
        return (pro_alignment){1, 1};
    const os_descriptor *descriptor = &file->io.descriptor;
    return (pro_alignment){1U << descriptor->memory_shift, 1U << descriptor->offset_shift};
}

/* In a forked child the ring is still the parent's. */
static backend *registrar_of(const pro_loop *loop) {
    backend *chosen = loop ? loop->backend : NULL;
    return chosen && chosen->methods.register_memory && !loop_has_forked(loop) ? chosen : NULL;
}

void *pro_aligned_allocate(pro_loop *loop, size_t size) {
    void *memory = loop && size ? pro__os_pages_take(size) : NULL;
    if (!memory)
        return NULL;
    pro_loop_retain(loop);
    backend *registrar = registrar_of(loop);
    if (registrar)
        registrar->methods.register_memory(registrar, memory, size);
    return memory;
}

void pro_aligned_free(pro_loop *loop, void *memory, size_t size) {
    if (!memory)
        return;
    backend *registrar = registrar_of(loop);
    if (registrar)
        registrar->methods.unregister_memory(registrar, memory);
    pro__os_pages_give(memory, size);
    pro_loop_release(loop);
}

bool pro_aligned_is_registered(const pro_loop *loop, const void *memory, size_t size) {
    const backend *registrar = registrar_of(loop);
    return registrar && registrar->methods.is_registered(registrar, memory, size);
}
