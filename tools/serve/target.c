#include "target.h"

#include "host.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

const char *target_find_path(const char *target) {
    if (*target == '/')
        return target;
    if (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0)
        return NULL;
    const char *host = strchr(target, '/') + 2;
    size_t size = strcspn(host, "/?");
    return host_is_valid(host, size, false) ? host + size : NULL;
}

static bool decode(const char *from, char *to) {
    for (; *from && *from != '?'; from++) {
        char byte = *from;
        if (byte == '%') {
            if (!isxdigit((unsigned char)from[1]) || !isxdigit((unsigned char)from[2]))
                return false;
            byte = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            if (!byte)
                return false;
            from += 2;
        }
        *to++ = byte;
    }
    *to = '\0';
    return true;
}

/* Runs after decoding, so that "%2e%2e" and "%2f" mean here what they would to the file system. */
static bool remove_dot_segments(char *path) {
    char *end = path;
    for (const char *segment = path; *segment;) {
        size_t size = strcspn(segment, "/");
        size_t size_with_slash = size + (segment[size] == '/');
        if (size == 2 && segment[0] == '.' && segment[1] == '.') {
            if (end == path)
                return false;
            for (end--; end > path && end[-1] != '/';)
                end--;
        } else if (size > 1 || (size == 1 && segment[0] != '.')) {
            memmove(end, segment, size_with_slash);
            end += size_with_slash;
        }
        segment += size_with_slash;
    }
    *end = '\0';
    return true;
}

bool target_to_path(const char *target, char *path) {
    const char *encoded = target_find_path(target);
    return encoded && decode(encoded, path) && remove_dot_segments(path);
}

#define PLAIN_IN_PATH "/-._~!$&'()*+,;=:@"
#define PLAIN_IN_QUERY PLAIN_IN_PATH "?%[]"

void target_add_folder(text *output, const char *path, const char *target) {
    const char *query = target + strcspn(target, "?");
    text_add(output, "/");
    text_add_url(output, path, strlen(path), PLAIN_IN_PATH);
    text_add(output, "/");
    text_add_url(output, query, strlen(query), PLAIN_IN_QUERY);
}
