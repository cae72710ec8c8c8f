/* A C program that loads exceptions.cpp, and with it the C++ runtime: before any fiber has run,
 * after some have, or inside one. */
#include <proactor/proactor.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *plugin;

static void *require(void *found) {
    if (!found) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return found;
}

static void call(const char *name) {
    ((void (*)(void))require(dlsym(plugin, name)))();
}

static pro_result load_and_throw(void *path) {
    pro_yield();
    plugin = require(dlopen(path, RTLD_NOW | RTLD_LOCAL));
    call("throw_at_once");
    return (pro_result){0};
}

static pro_result look_on(void *arg) {
    (void)arg;
    for (int i = 0; i < 5; i++) {
        pro_yield();
        if (plugin)
            call("check_no_exception");
    }
    return (pro_result){0};
}

int main(int argc, char **argv) {
    pro_loop *loop;
    if (argc < 3 || pro_loop_create(&loop, NULL, NULL))
        return 2;
    if (dlsym(RTLD_DEFAULT, "__cxa_get_globals")) {
        fputs("the host has a C++ runtime already\n", stderr);
        return 1;
    }
    pro_request fibers[] = {pro_fiber_run(look_on, NULL, NULL),
                            pro_fiber_run(load_and_throw, argv[2], NULL)};
    size_t count = strcmp(argv[1], "first") == 0 ? 0 : strcmp(argv[1], "later") == 0 ? 1 : 2;
    if (pro_block_on(loop, pro_all(fibers, NULL, count)).error)
        return 1;
    for (int i = 2; i < argc; i++) {
        plugin = require(dlopen(argv[i], RTLD_NOW | RTLD_LOCAL));
        ((void (*)(pro_loop *))require(dlsym(plugin, "check_on_loop")))(loop);
        dlclose(plugin);
    }
    return pro_loop_destroy(loop);
}
