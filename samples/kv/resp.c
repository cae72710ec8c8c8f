#include "resp.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char too_long[] = "ERR Protocol error: a command has at most 1 MiB";
static const char too_many[] = "ERR Protocol error: a command has at most 1024 words";

static parse_outcome malformed(struct command *command, const char *error_message) {
    command->error_message = error_message;
    return MALFORMED;
}

/* Makes the next `size` bytes part of the command. */
static parse_outcome take(struct text input, struct command *command, uint64_t size) {
    if (size > COMMAND_BYTES_MAX - command->input_size)
        return malformed(command, too_long);
    command->input_size += (size_t)size;
    return command->input_size <= input.size ? PARSED : INCOMPLETE;
}

static parse_outcome take_line(struct text input, struct command *command, struct text *line) {
    *line = (struct text){input.data + command->input_size, input.size - command->input_size};
    const char *end = memchr(line->data, '\n', line->size);
    if (end)
        line->size = (size_t)(end - line->data);
    parse_outcome outcome = take(input, command, line->size + 1);
    if (line->size && line->data[line->size - 1] == '\r')
        line->size--;
    return outcome;
}

/* The number after the first byte, which must be `mark`; -1 for anything else. */
static int64_t length_after(char mark, struct text line) {
    int64_t length;
    bool valid = line.size && line.data[0] == mark &&
                 text_to_integer((struct text){line.data + 1, line.size - 1}, &length);
    return valid ? length : -1;
}

static parse_outcome take_string(struct text input, struct command *command) {
    struct text header;
    parse_outcome outcome = take_line(input, command, &header);
    if (outcome != PARSED)
        return outcome;
    int64_t length = length_after('$', header);
    if (length < 0)
        return malformed(command, "ERR Protocol error: expected '$' and a length");
    const char *data = input.data + command->input_size;
    outcome = take(input, command, (uint64_t)length + 2);
    if (outcome != PARSED)
        return outcome;
    if (memcmp(data + length, "\r\n", 2) != 0)
        return malformed(command, "ERR Protocol error: expected CRLF after a string");
    command->words[command->count++] = (struct text){data, (size_t)length};
    return PARSED;
}

static parse_outcome take_array(struct text input, struct command *command, int64_t count) {
    if (count < 0)
        return malformed(command, "ERR Protocol error: expected a count after '*'");
    if (count > COMMAND_WORDS_MAX)
        return malformed(command, too_many);
    parse_outcome outcome = PARSED;
    while (outcome == PARSED && command->count < (size_t)count)
        outcome = take_string(input, command);
    return outcome;
}

static bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static parse_outcome split_words(struct command *command, struct text line) {
    for (const char *at = line.data, *end = at + line.size; at < end;) {
        if (is_blank(*at)) {
            at++;
            continue;
        }
        if (command->count == COMMAND_WORDS_MAX)
            return malformed(command, too_many);
        bool quoted = *at == '"' || *at == '\'';
        const char *start = at + quoted;
        if (quoted) {
            at = memchr(start, *at, (size_t)(end - start));
            if (!at || (at + 1 < end && !is_blank(at[1])))
                return malformed(command, "ERR Protocol error: unbalanced quotes");
        } else {
            while (at < end && !is_blank(*at))
                at++;
        }
        command->words[command->count++] = (struct text){start, (size_t)(at - start)};
        at += quoted;
    }
    /* Any web page can make a browser send a POST to this port with commands in its body, so reject
     * HTTP. */
    if (command->count && text_is(command->words[0], "HOST:"))
        return malformed(command, "ERR Protocol error: this is not an HTTP server");
    return PARSED;
}

parse_outcome resp_parse(struct text input, struct command *command) {
    command->input_size = command->count = 0;
    struct text line;
    parse_outcome outcome = take_line(input, command, &line);
    if (outcome != PARSED)
        return outcome;
    if (line.size && line.data[0] == '*')
        return take_array(input, command, length_after('*', line));
    return split_words(command, line);
}

void reply_status(struct reply *reply, const char *status) {
    reply->size = (size_t)snprintf(reply->bytes, sizeof reply->bytes, "+%s\r\n", status);
}

void reply_error(struct reply *reply, const char *message) {
    reply->size = (size_t)snprintf(reply->bytes, sizeof reply->bytes, "-%s\r\n", message);
}

void reply_integer(struct reply *reply, int64_t value) {
    reply->size = (size_t)snprintf(reply->bytes, sizeof reply->bytes, ":%" PRId64 "\r\n", value);
}

void reply_string(struct reply *reply, struct text text) {
    size_t head = (size_t)snprintf(reply->bytes, sizeof reply->bytes, "$%zu\r\n", text.size);
    memcpy(reply->bytes + head, text.data, text.size);
    memcpy(reply->bytes + head + text.size, "\r\n", 2);
    reply->size = head + text.size + 2;
}

void reply_null(struct reply *reply) {
    reply->size = (size_t)snprintf(reply->bytes, sizeof reply->bytes, "$-1\r\n");
}
