#include "os/parent.h"
#include "os/substitute.h"

static _Thread_local os_parent *this_thread;

void pro__os_parent_begin(os_parent *parent) {
    parent->children = 0;
    pro__os_mutex_init(&parent->mutex);
    pro__os_condition_init(&parent->childless);
    if (!os_is_simulated()) /* it would be the real thread's, and can start no child */
        this_thread = parent;
}

void pro__os_parent_end(os_parent *parent) {
    if (this_thread == parent)
        this_thread = NULL;
    pro__os_lock(&parent->mutex);
    while (parent->children)
        pro__os_condition_wait(&parent->childless, &parent->mutex);
    pro__os_unlock(&parent->mutex);
    pro__os_condition_destroy(&parent->childless);
    pro__os_mutex_destroy(&parent->mutex);
}

bool pro__os_parent_has_children(os_parent *parent) {
    pro__os_lock(&parent->mutex);
    bool has_children = parent->children;
    pro__os_unlock(&parent->mutex);
    return has_children;
}

os_parent *pro__os_parent_add_child(void) {
    os_parent *parent = this_thread;
    if (!parent)
        return NULL;
    pro__os_lock(&parent->mutex);
    parent->children++;
    pro__os_unlock(&parent->mutex);
    return parent;
}

void pro__os_parent_remove_child(os_parent *parent) {
    if (!parent)
        return;
    pro__os_lock(&parent->mutex);
    if (!--parent->children)
        pro__os_condition_signal(&parent->childless);
    pro__os_unlock(&parent->mutex);
}
