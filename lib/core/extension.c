/* What the layers above the core may see of an op, and keep in a loop. */
#include "core/op.h"

#include <string.h>

pro_loop *pro_op_loop(const pro_op *asked) {
    return ((const op *)asked)->loop;
}

void *pro_op_state(const pro_op *asked) {
    return ((const op *)asked)->state;
}

pro_request *pro_op_request(pro_op *asked) {
    return &op_of(asked)->request;
}

pro_time pro_op_deadline(const pro_op *asked) {
    pro_time deadline = ((const op *)asked)->request.deadline;
    return deadline ? deadline : PRO_FOREVER;
}

int pro_op_cancelled(const pro_op *asked) {
    return ((const op *)asked)->cancel_reason;
}

typedef struct extension_entry {
    struct extension_entry *next;
    const pro_extension *extension;
    max_align_t state[];
} extension_entry;

void *pro_loop_extension(pro_loop *loop, const pro_extension *extension) {
    for (extension_entry *slot = loop->extensions; slot; slot = slot->next)
        if (slot->extension == extension)
            return slot->state;
    extension_entry *slot = pro_loop_allocate(loop, sizeof *slot + extension->size);
    if (!slot)
        return NULL;
    slot->next = loop->extensions;
    slot->extension = extension;
    loop->extensions = slot;
    return memset(slot->state, 0, extension->size);
}

void pro__extensions_closing(pro_loop *loop) {
    for (extension_entry *slot = loop->extensions; slot; slot = slot->next)
        if (slot->extension->closing)
            slot->extension->closing(loop, slot->state);
}

void pro__extensions_destroy(pro_loop *loop) {
    for (extension_entry *slot; (slot = loop->extensions);) {
        loop->extensions = slot->next;
        if (slot->extension->destroy)
            slot->extension->destroy(loop, slot->state);
        pro_loop_free(loop, slot, sizeof *slot + slot->extension->size);
    }
}
