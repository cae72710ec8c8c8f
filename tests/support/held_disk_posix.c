#include "core/call.h"
#include "held_disk.h"
#include "os/path.h"
#include "os/substitute.h"

#include <stdio.h>

enum {
    DEVICES_MAX = 16,
    DESCRIPTORS_MAX = 1024,
    FIRST_DEVICE_NUMBER = 1000000
};

static backend_methods real;
static held_device devices[DEVICES_MAX];
static atomic_size_t device_count;
static held_device *_Atomic device_of_fd[DESCRIPTORS_MAX];

static uint64_t number_of(const held_device *device) {
    return FIRST_DEVICE_NUMBER + (uint64_t)(device - devices);
}

/* Simulated descriptors have high numbers. */
static held_device *_Atomic *slot_of(int64_t fd) {
    CHECK(fd % SUBSTITUTE_FD_FIRST < DESCRIPTORS_MAX);
    return &device_of_fd[fd % SUBSTITUTE_FD_FIRST];
}

static os_place place_of(const os_call *call) {
    if (call->code == CALL_OPEN)
        return (os_place){call->descriptor, ((const os_open *)call->data)->path};
    if (os_call_has_file_args(call))
        return ((const os_file_args *)call->data)->place;
    return (os_place){call->descriptor, NULL};
}

static held_device *device_at(os_place place) {
    if (place.descriptor)
        return *slot_of(place.descriptor->fd);
    for (size_t i = 0; place.path && i < device_count; i++) {
        size_t length = strlen(devices[i].folder);
        if (!strncmp(place.path, devices[i].folder, length) &&
            (!place.path[length] || place.path[length] == '/'))
            return &devices[i];
    }
    return NULL;
}

static size_t size_of(const os_call *call) {
    if (call->code == CALL_COPY_IN_KERNEL)
        return (size_t)((const os_file_args *)call->data)->size;
    return call->code <= CALL_WRITE_MESSAGE ? call->size : 0;
}

static void hold(held_device *device, size_t size) {
    size_t largest = device->largest;
    while (largest < size && !atomic_compare_exchange_weak(&device->largest, &largest, size))
        continue;
    if (!device->frozen)
        return;
    device->bytes += size;
    device->held++;
    WAIT_UNTIL(!device->frozen);
    device->held--;
    device->bytes -= size;
}

static int64_t perform(backend *self, const os_call *call) {
    if (call->code == CALL_CLOSE)
        *slot_of(call->descriptor->fd) = NULL;
    bool may_wait = call->code <= CALL_SYNC || os_call_has_file_args(call);
    held_device *device = may_wait ? device_at(place_of(call)) : NULL;
    if (device)
        hold(device, size_of(call));
    int64_t outcome = real.perform(self, call);
    if (device && call->code == CALL_STAT && !outcome)
        ((pro_file_info *)((const os_file_args *)call->data)->data)->device = number_of(device);
    if (device && call->code == CALL_OPEN && outcome >= 0)
        *slot_of(outcome) = device;
    return outcome;
}

static int64_t start_on_worker(backend *self, backend_call *call) {
    const os_descriptor *descriptor = call->os.descriptor;
    return !descriptor || descriptor->traits & TRAIT_UNPOLLABLE ? CALL_OFFLOAD
                                                                : real.start(self, call);
}

pro_loop *loop_with_held_disk(const pro_loop_options *options) {
    pro_loop *loop = test_loop(options);
    real = loop->backend->methods;
    loop->backend->methods.perform = perform;
    loop->backend->methods.start = start_on_worker;
    return loop;
}

held_device *add_device(pro_loop *loop, const char *name) {
    CHECK(device_count < DEVICES_MAX);
    held_device *device = &devices[device_count];
    device->folder = test_path(name);
    CHECK_OK(pro_block_on(loop, pro_make_directory(NULL, device->folder, 0700)));
    device_count++;
    return device;
}

const char *path_on(const held_device *device, const char *name) {
    size_t size = strlen(device->folder) + strlen(name) + 2;
    char *path = test_alloc(size);
    snprintf(path, size, "%s/%s", device->folder, name);
    return path;
}

pro_handle *file_on(pro_loop *loop, const held_device *device, const char *name, size_t size) {
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    pro_handle *file = open_handle(loop, pro_open(path_on(device, name), flags, 0600));
    file->io.descriptor.device = os_device_tag(number_of(device));
    CHECK_OK(pro_block_on(loop, pro_truncate(file, size)));
    return file;
}
