#include "log_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

typedef struct line {
    char *data;
    size_t capacity;
    size_t size; /* which may pass the capacity */
} line;

static void add_byte(line *self, char byte) {
    if (self->size < self->capacity)
        self->data[self->size] = byte;
    self->size++;
}

static void add(line *self, const char *string) {
    for (; *string; string++)
        add_byte(self, *string);
}

/* Quotes, backslashes and all but printable ASCII become \xHH. */
static void add_escaped(line *self, const char *string) {
    static const char digits[] = "0123456789ABCDEF";
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            add_byte(self, *string);
        else
            add(self, (char[]){'\\', 'x', digits[byte >> 4], digits[byte & 15], '\0'});
    }
}

/* The address without its port and brackets. */
static void add_peer(line *self, const pro_address *peer) {
    char name[PRO_ADDRESS_TEXT_SIZE];
    pro_family family = pro_address_family(peer);
    if (family != PRO_FAMILY_IPV4 && family != PRO_FAMILY_IPV6) {
        add(self, "-");
        return;
    }
    pro_address_format(peer, name);
    name[strcspn(name, family == PRO_FAMILY_IPV6 ? "]" : ":")] = '\0';
    add(self, name + (family == PRO_FAMILY_IPV6));
}

/* The program never sets a locale, so the month's name is English. */
static void add_time(line *self) {
    char date[32];
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts) &&
        strftime(date, sizeof date, "%d/%b/%Y:%H:%M:%S +0000", &parts))
        add(self, date);
}

static void add_request_line(line *self, const pro_http_exchange *exchange) {
    if (!*pro_http_target(exchange)) {
        add(self, "-");
        return;
    }
    add_escaped(self, pro_http_method(exchange));
    add(self, " ");
    add_escaped(self, pro_http_target(exchange));
    if (*pro_http_version(exchange))
        add(self, " ");
    add(self, pro_http_version(exchange));
}

static void add_header(line *self, const char *value) {
    add(self, " \"");
    add_escaped(self, value ? value : "-");
    add(self, "\"");
}

size_t log_line_format(char *data, size_t capacity, pro_http_exchange *finished) {
    line self = {data, capacity, 0};
    char outcome[48];
    snprintf(outcome, sizeof outcome, "\" %d %" PRIu64, pro_http_status(finished),
             pro_http_bytes_sent(finished));
    add_peer(&self, pro_http_peer(finished));
    add(&self, " - - [");
    add_time(&self);
    add(&self, "] \"");
    add_request_line(&self, finished);
    add(&self, outcome);
    add_header(&self, pro_http_header(finished, "referer"));
    add_header(&self, pro_http_header(finished, "user-agent"));
    add(&self, "\n");
    return self.size;
}
