#include "sim/net/parcel.h"

parcel *pro__sim_parcel_pack(const pro_sim_host *host, const os_call *write) {
    const os_control *control = control_of(write);
    if (!control || !control->descriptor_count)
        return NULL;
    parcel *self = pro__sim_allocate(sizeof *self + control->descriptor_count * sizeof(object *));
    for (size_t i = 0; i < control->descriptor_count; i++) {
        object *passed = pro__sim_object_at(host->process, control->descriptors[i]);
        if (passed)
            (self->objects[self->count++] = passed)->references++;
    }
    return self;
}

void pro__sim_parcel_unpack(parcel *self, const pro_sim_host *host, const os_call *read) {
    os_control *control = control_of(read);
    size_t count = self ? self->count : 0;
    if (control) {
        control->descriptor_error = count > control->descriptor_count                 ? -EMSGSIZE
                                    : !pro__sim_has_descriptors(host->process, count) ? -EMFILE
                                                                                      : 0;
        control->descriptor_count = control->descriptor_error ? 0 : count;
        for (size_t i = 0; i < control->descriptor_count; i++)
            control->descriptors[i] = pro__sim_descriptor_open(host->process, self->objects[i]);
    }
    pro__sim_parcel_free(self);
}

void pro__sim_parcel_free(parcel *self) {
    for (size_t i = 0; self && i < self->count; i++)
        object_release(self->objects[i]);
    free(self);
}
