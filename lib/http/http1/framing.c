/* The headers that decide where an HTTP/1 request ends, and whether another may follow. */
#include "parser.h"

typedef struct header_summary {
    const header *host;
    bool has_length;
    bool has_coding;
    bool has_if_range;
    bool has_expectation;
    list_summary chunked;
    list_summary close;
    list_summary keep_alive;
    list_summary continues;
} header_summary;

static bool set_once(bool *seen) {
    bool is_first = !*seen;
    *seen = true;
    return is_first;
}

/* False for a repeat that is not allowed. */
static bool note_header(header_summary *seen, const request_head *head, const header *line) {
    const char *value = head_string(head, line->value);
    if (HEADER_IS(head, line, "host")) {
        if (seen->host)
            return false;
        seen->host = line;
    } else if (HEADER_IS(head, line, "content-length")) {
        return set_once(&seen->has_length) && line->value.size;
    } else if (HEADER_IS(head, line, "if-range")) {
        return set_once(&seen->has_if_range);
    } else if (HEADER_IS(head, line, "connection")) {
        pro__http_search_list(&seen->close, value, "close");
        pro__http_search_list(&seen->keep_alive, value, "keep-alive");
    } else if (HEADER_IS(head, line, "transfer-encoding")) {
        seen->has_coding = true;
        pro__http_search_list(&seen->chunked, value, "chunked");
    } else if (HEADER_IS(head, line, "expect")) {
        seen->has_expectation = true;
        pro__http_search_list(&seen->continues, value, "100-continue");
    }
    return true;
}

bool pro__http_read_framing(request_head *head, uint64_t length, head_framing *framing) {
    header_summary seen = {0};
    for (size_t i = 0; i < head_count(head); i++)
        if (!note_header(&seen, head, head_header(head, i))) {
            head->headers.size = i * sizeof(header);
            return false;
        }
    bool is_1_0 = head->version[LITERAL_SIZE("HTTP/1.")] == '0';
    if (seen.host ? !pro__http_host_is_valid(head_string(head, seen.host->value),
                                             seen.host->value.size, false)
                  : !is_1_0)
        return false;
    if (seen.has_coding &&
        (is_1_0 || seen.has_length || seen.chunked.matches != 1 || !seen.chunked.ends_with_match))
        return false;
    if (length == PRO_HTTP_UNKNOWN_SIZE)
        length--; /* no body gets that far, and it must not pass for a chunked one */
    *framing =
        (head_framing){.body_size = seen.has_coding ? PRO_HTTP_UNKNOWN_SIZE : length,
                       .is_1_0 = is_1_0,
                       .keep_alive = !seen.close.matches && (!is_1_0 || seen.keep_alive.matches),
                       .has_other_coding = seen.chunked.elements > 1,
                       .has_expectation = seen.has_expectation,
                       .expects_continue = seen.continues.matches && !is_1_0};
    return true;
}
