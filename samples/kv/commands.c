#include "commands.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

static const char store_full[] = "OOM the store is full; delete some keys";

static void ping(struct store *store, const struct command *command, struct reply *reply) {
    (void)store;
    if (command->count == 1)
        reply_status(reply, "PONG");
    else
        reply_string(reply, command->words[1]);
}

static void set(struct store *store, const struct command *command, struct reply *reply) {
    if (store_set(store, command->words[1], command->words[2]))
        reply_status(reply, "OK");
    else
        reply_error(reply, store_full);
}

static void get(struct store *store, const struct command *command, struct reply *reply) {
    struct text value;
    if (store_get(store, command->words[1], &value))
        reply_string(reply, value);
    else
        reply_null(reply);
}

static void del(struct store *store, const struct command *command, struct reply *reply) {
    int64_t deleted = 0;
    for (size_t i = 1; i < command->count; i++)
        deleted += store_delete(store, command->words[i]);
    reply_integer(reply, deleted);
}

static void incr(struct store *store, const struct command *command, struct reply *reply) {
    struct text value;
    int64_t number = 0;
    if (store_get(store, command->words[1], &value) &&
        (!text_to_integer(value, &number) || number == INT64_MAX)) {
        reply_error(reply, "ERR value is not an integer or out of range");
        return;
    }
    char digits[24];
    value = (struct text){digits, (size_t)snprintf(digits, sizeof digits, "%" PRId64, ++number)};
    if (store_set(store, command->words[1], value))
        reply_integer(reply, number);
    else
        reply_error(reply, store_full);
}

static const struct {
    const char *name;
    const char *arguments;
    size_t fewest_words, most_words;
    void (*run)(struct store *store, const struct command *command, struct reply *reply);
} commands[] = {
    {"GET", "key", 2, 2, get},
    {"SET", "key value", 3, 3, set},
    {"INCR", "key", 2, 2, incr},
    {"DEL", "key [key ...]", 2, COMMAND_WORDS_MAX, del},
    {"PING", "[message]", 1, 2, ping},
    {"ECHO", "message", 2, 2, ping}, /* redis-cli --pipe ends with one */
};

/* Unprintable bytes are replaced, because a line break in the name would look like a second reply.
 */
static void reply_unknown_command(struct text name, struct reply *reply) {
    char shown[41] = "", message[128];
    for (size_t i = 0; i < name.size && i < sizeof shown - 1; i++)
        shown[i] = (char)(isprint((unsigned char)name.data[i]) ? name.data[i] : '?');
    snprintf(message, sizeof message,
             "ERR unknown command '%s' (expected GET, SET, INCR, DEL, PING or ECHO)", shown);
    reply_error(reply, message);
}

void execute(struct store *store, const struct command *command, struct reply *reply) {
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (!text_is(command->words[0], commands[i].name))
            continue;
        if (command->count >= commands[i].fewest_words &&
            command->count <= commands[i].most_words) {
            commands[i].run(store, command, reply);
            return;
        }
        char message[128];
        snprintf(message, sizeof message, "ERR wrong number of arguments (expected %s %s)",
                 commands[i].name, commands[i].arguments);
        reply_error(reply, message);
        return;
    }
    reply_unknown_command(command->words[0], reply);
}
