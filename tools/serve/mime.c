#include "mime.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct mime_entry {
    const char *extension;
    const char *type;
} mime_entry;

#define UTF_8 "; charset=utf-8"

/* Sorted by extension. HTML, CSS and XML name their own encoding, which a header would override. */
static const mime_entry entries[] = {
    {"atom", "application/atom+xml"},
    {"avif", "image/avif"},
    {"bmp", "image/bmp"},
    {"c", "text/plain" UTF_8},
    {"css", "text/css"},
    {"csv", "text/csv" UTF_8},
    {"epub", "application/epub+zip"},
    {"flac", "audio/flac"},
    {"gif", "image/gif"},
    {"gz", "application/gzip"},
    {"h", "text/plain" UTF_8},
    {"htm", "text/html"},
    {"html", "text/html"},
    {"ico", "image/x-icon"},
    {"ics", "text/calendar" UTF_8},
    {"jpeg", "image/jpeg"},
    {"jpg", "image/jpeg"},
    {"js", "text/javascript" UTF_8},
    {"json", "application/json"},
    {"log", "text/plain" UTF_8},
    {"m4a", "audio/mp4"},
    {"map", "application/json"},
    {"md", "text/markdown" UTF_8},
    {"mjs", "text/javascript" UTF_8},
    {"mov", "video/quicktime"},
    {"mp3", "audio/mpeg"},
    {"mp4", "video/mp4"},
    {"ogg", "audio/ogg"},
    {"opus", "audio/ogg"},
    {"otf", "font/otf"},
    {"pdf", "application/pdf"},
    {"png", "image/png"},
    {"rss", "application/rss+xml"},
    {"svg", "image/svg+xml"},
    {"tar", "application/x-tar"},
    {"ttf", "font/ttf"},
    {"txt", "text/plain" UTF_8},
    {"vtt", "text/vtt" UTF_8},
    {"wasm", "application/wasm"},
    {"wav", "audio/wav"},
    {"webm", "video/webm"},
    {"webmanifest", "application/manifest+json"},
    {"webp", "image/webp"},
    {"woff", "font/woff"},
    {"woff2", "font/woff2"},
    {"xhtml", "application/xhtml+xml"},
    {"xml", "application/xml"},
    {"xz", "application/x-xz"},
    {"yaml", "application/yaml"},
    {"yml", "application/yaml"},
    {"zip", "application/zip"},
    {"zst", "application/zstd"},
};

static int compare(const void *extension, const void *entry) {
    return strcasecmp(extension, ((const mime_entry *)entry)->extension);
}

const char *mime_type_of(const char *path) {
    const char *dot = strrchr(path, '.');
    const mime_entry *entry =
        dot ? bsearch(dot + 1, entries, sizeof entries / sizeof *entries, sizeof *entries, compare)
            : NULL;
    return entry ? entry->type : "application/octet-stream";
}
