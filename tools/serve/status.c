#include "status.h"

#define STATUS(code, reason, explanation)                                                          \
    { (code), #code " " reason, (explanation) }

const status_text *status_describe(int status) {
    static const status_text all[] = {
        STATUS(200, "OK", ""),
        STATUS(206, "Partial Content", ""),
        STATUS(304, "Not Modified", ""),
        STATUS(301, "Moved Permanently", "a folder's address ends in a slash"),
        STATUS(400, "Bad Request", "the request is malformed, or its path climbs above the root"),
        STATUS(403, "Forbidden",
               "it is unreadable, lies outside the root, or is an unlisted folder"),
        STATUS(404, "Not Found", "there is no such file"),
        STATUS(405, "Method Not Allowed", "only GET and HEAD are supported"),
        STATUS(408, "Request Timeout", "the request did not arrive in time"),
        STATUS(412, "Precondition Failed", "the file is not the version that was asked for"),
        STATUS(414, "URI Too Long", "the path and query are longer than 8192 bytes"),
        STATUS(416, "Range Not Satisfiable", "the range is malformed, or lies outside the file"),
        STATUS(431, "Request Header Fields Too Large", "the head is longer than 32768 bytes"),
        STATUS(503, "Service Unavailable", "too many connections or open files; try again soon"),
        STATUS(505, "HTTP Version Not Supported", "only HTTP/1.0 and HTTP/1.1 are supported"),
        STATUS(500, "Internal Server Error", "the file could not be read")};
    const status_text *words = all;
    while (words->status != status && words->status != 500)
        words++;
    return words;
}
