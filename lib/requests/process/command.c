/* A child's arguments, environment and directory, copied for the thread that will start it. */
#include "core/loop.h"
#include "requests/process/process.h"

#include <string.h>

static const char *const nothing[] = {NULL};

/* It is filled twice: first without storage, to learn how much that takes. */
typedef struct string_block {
    char **pointers;
    char *text;
    size_t pointer_count;
    size_t text_size;
} string_block;

static void add(string_block *block, const char *string) {
    size_t size = string ? strlen(string) + 1 : 0;
    if (block->pointers)
        block->pointers[block->pointer_count] =
            string ? memcpy(block->text + block->text_size, string, size) : NULL;
    block->pointer_count++;
    block->text_size += size;
}

static bool is_changed_by(const char *variable, const char *const *changes) {
    size_t length = strcspn(variable, "=");
    for (; *changes; changes++)
        if (strncmp(*changes, variable, length) == 0 && strcspn(*changes, "=") == length)
            return true;
    return false;
}

/* The block holds the arguments, NULL, the directory, the environment and NULL. Returns the index
 * of the directory. */
static size_t fill(string_block *block, const char *const *arguments, const char *const *inherited,
                   const pro_process_options *options) {
    for (; *arguments; arguments++)
        add(block, *arguments);
    add(block, NULL);
    size_t directory = block->pointer_count;
    add(block, options->directory);

    const char *const *changes = options->environment ? options->environment : nothing;
    for (; *inherited; inherited++)
        if (!is_changed_by(*inherited, changes))
            add(block, *inherited);
    for (; *changes; changes++)
        if (strchr(*changes, '=') && !is_changed_by(*changes, changes + 1))
            add(block, *changes);
    add(block, NULL);
    return directory;
}

int pro__command_copy(os_command *command, size_t *block_size, pro_loop *loop,
                      const char *const *arguments, const pro_process_options *options) {
    if (!arguments || !arguments[0] || !arguments[0][0])
        return PRO_EINVAL;
    for (const char *const *change = options->environment; change && *change; change++)
        if (strcspn(*change, "=") == 0)
            return PRO_EINVAL;

    const char *const *inherited = nothing;
    if (!options->empty_environment)
        BACKEND_CALL(loop->backend, CALL_ENVIRONMENT, .data = (void *)&inherited);
    string_block measured = {0};
    fill(&measured, arguments, inherited, options);
    *block_size = measured.pointer_count * sizeof(char *) + measured.text_size;
    char **pointers = pro_loop_allocate(loop, *block_size);
    if (!pointers)
        return PRO_ENOMEM;
    string_block block = {.pointers = pointers, .text = (char *)&pointers[measured.pointer_count]};
    size_t directory = fill(&block, arguments, inherited, options);
    command->arguments = pointers;
    command->directory = pointers[directory];
    command->environment = &pointers[directory + 1];
    return 0;
}
