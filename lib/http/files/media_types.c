#include "media_types.h"

#include "ascii.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r"
#define OFFICE "application/vnd.openxmlformats-officedocument."

static const media_type built_in[] = {
    {"7z", "application/x-7z-compressed"},
    {"aac", "audio/aac"},
    {"apk", "application/vnd.android.package-archive"},
    {"apng", "image/apng"},
    {"atom", "application/atom+xml"},
    {"avi", "video/x-msvideo"},
    {"avif", "image/avif"},
    {"bmp", "image/bmp"},
    {"bz2", "application/x-bzip2"},
    {"c", "text/plain"},
    {"cjs", "text/javascript"},
    {"css", "text/css"},
    {"csv", "text/csv"},
    {"deb", "application/vnd.debian.binary-package"},
    {"doc", "application/msword"},
    {"docx", OFFICE "wordprocessingml.document"},
    {"eot", "application/vnd.ms-fontobject"},
    {"epub", "application/epub+zip"},
    {"flac", "audio/flac"},
    {"geojson", "application/geo+json"},
    {"gif", "image/gif"},
    {"glb", "model/gltf-binary"},
    {"gltf", "model/gltf+json"},
    {"gz", "application/gzip"},
    {"h", "text/plain"},
    {"heic", "image/heic"},
    {"heif", "image/heif"},
    {"htm", "text/html"},
    {"html", "text/html"},
    {"ico", "image/x-icon"},
    {"ics", "text/calendar"},
    {"jar", "application/java-archive"},
    {"jpeg", "image/jpeg"},
    {"jpg", "image/jpeg"},
    {"js", "text/javascript"},
    {"json", "application/json"},
    {"jsonld", "application/ld+json"},
    {"jxl", "image/jxl"},
    {"log", "text/plain"},
    {"m3u8", "application/vnd.apple.mpegurl"},
    {"m4a", "audio/mp4"},
    {"m4s", "video/iso.segment"},
    {"m4v", "video/mp4"},
    {"map", "application/json"},
    {"md", "text/markdown"},
    {"mid", "audio/midi"},
    {"mjs", "text/javascript"},
    {"mkv", "video/matroska"},
    {"mov", "video/quicktime"},
    {"mp3", "audio/mpeg"},
    {"mp4", "video/mp4"},
    {"mpd", "application/dash+xml"},
    {"mpeg", "video/mpeg"},
    {"mpg", "video/mpeg"},
    {"odp", "application/vnd.oasis.opendocument.presentation"},
    {"ods", "application/vnd.oasis.opendocument.spreadsheet"},
    {"odt", "application/vnd.oasis.opendocument.text"},
    {"oga", "audio/ogg"},
    {"ogg", "audio/ogg"},
    {"ogv", "video/ogg"},
    {"opus", "audio/ogg"},
    {"otf", "font/otf"},
    {"pdf", "application/pdf"},
    {"png", "image/png"},
    {"ppt", "application/vnd.ms-powerpoint"},
    {"pptx", OFFICE "presentationml.presentation"},
    {"rar", "application/vnd.rar"},
    {"rss", "application/rss+xml"},
    {"rtf", "application/rtf"},
    {"svg", "image/svg+xml"},
    {"tar", "application/x-tar"},
    {"tgz", "application/gzip"},
    {"tif", "image/tiff"},
    {"tiff", "image/tiff"},
    {"toml", "application/toml"},
    {"ts", "video/mp2t"},
    {"tsv", "text/tab-separated-values"},
    {"ttc", "font/collection"},
    {"ttf", "font/ttf"},
    {"txt", "text/plain"},
    {"usdz", "model/vnd.usdz+zip"},
    {"vcf", "text/vcard"},
    {"vtt", "text/vtt"},
    {"wasm", "application/wasm"},
    {"wav", "audio/wav"},
    {"weba", "audio/webm"},
    {"webm", "video/webm"},
    {"webmanifest", "application/manifest+json"},
    {"webp", "image/webp"},
    {"woff", "font/woff"},
    {"woff2", "font/woff2"},
    {"xhtml", "application/xhtml+xml"},
    {"xls", "application/vnd.ms-excel"},
    {"xlsx", OFFICE "spreadsheetml.sheet"},
    {"xml", "application/xml"},
    {"xsl", "application/xslt+xml"},
    {"xz", "application/x-xz"},
    {"yaml", "application/yaml"},
    {"yml", "application/yaml"},
    {"zip", "application/zip"},
    {"zst", "application/zstd"},
};

/* The slot that has `extension`, or the empty one where it belongs. */
static media_type *slot_of(const media_types *self, const char *extension) {
    size_t hash = 0;
    for (const char *next = extension; *next; next++)
        hash = hash * 131 + (unsigned char)to_lower(*next);
    for (size_t index = hash % self->slot_count;; index = (index + 1) % self->slot_count) {
        media_type *slot = &self->slots[index];
        if (!slot->extension || ascii_equal(slot->extension, extension))
            return slot;
    }
}

/* Returns the next word of the line, with a NUL put after it, or NULL. */
static char *take_word(char **next) {
    char *word = *next + strspn(*next, BLANKS);
    char *end = word + strcspn(word, BLANKS);
    *next = *end ? end + 1 : end;
    *end = '\0';
    return *word && *word != '#' ? word : NULL;
}

static const char *skip_name(const char *next) {
    while (is_alphanumeric(*next) || (*next && strchr("!#$&-^_.+", *next)))
        next++;
    return next;
}

static bool is_media_type(const char *word) {
    const char *slash = skip_name(word);
    return slash > word && *slash == '/' && slash[1] && !*skip_name(slash + 1) &&
           strlen(word) <= MEDIA_TYPE_LIMIT;
}

/* A line is a type and its extensions. Returns false if it is malformed. */
static bool add_line(media_types *self, char *line) {
    const char *name = take_word(&line);
    if (!name || !is_media_type(name))
        return !name;
    /* Older systems have these names, which RFC 9239 made obsolete. */
    if (ascii_equal(name, "application/javascript") ||
        ascii_equal(name, "application/x-javascript"))
        name = "text/javascript";
    for (const char *extension; (extension = take_word(&line));)
        *slot_of(self, extension) = (media_type){extension, name};
    return true;
}

/* At least as many as there are extensions, since a blank comes before each. */
static size_t count_gaps(const char *lines) {
    size_t count = 0;
    for (; lines && (lines = strpbrk(lines, BLANKS)); lines += strspn(lines, BLANKS))
        count++;
    return count;
}

int pro__http_media_types_init(media_types *self, const pro_allocator *allocator, char *lines,
                               size_t *bad_line) {
    const size_t built_in_count = sizeof built_in / sizeof *built_in;
    *bad_line = 0;
    self->slot_count = 2 * (built_in_count + count_gaps(lines)) + 1;
    self->slots = allocator->allocate(allocator->state, self->slot_count * sizeof *self->slots);
    if (!self->slots)
        return PRO_ENOMEM;
    memset(self->slots, 0, self->slot_count * sizeof *self->slots);
    for (size_t i = 0; i < built_in_count; i++)
        *slot_of(self, built_in[i].extension) = built_in[i];
    for (size_t number = 1; lines; number++) {
        char *line = lines;
        if ((lines = strchr(line, '\n')))
            *lines++ = '\0';
        if (!add_line(self, line) && !*bad_line)
            *bad_line = number;
    }
    return 0;
}

void pro__http_media_types_free(media_types *self, const pro_allocator *allocator) {
    if (self->slots)
        allocator->release(allocator->state, self->slots, self->slot_count * sizeof *self->slots);
}

/* HTML, CSS and XML name their own encoding, which a header would override. */
static bool needs_charset(const char *name) {
    const char *kind = ascii_skip(name, "text/");
    return kind && !ascii_equal(kind, "html") && !ascii_equal(kind, "css") &&
           !ascii_equal(kind, "xml");
}

void pro__http_media_types_find(const media_types *self, const char *path,
                                char type[CONTENT_TYPE_SIZE]) {
    const char *dot = strrchr(path, '.');
    const char *name = dot && !strchr(dot, '/') ? slot_of(self, dot + 1)->name : NULL;
    if (!name)
        name = "application/octet-stream";
    snprintf(type, CONTENT_TYPE_SIZE, "%s%s", name, needs_charset(name) ? "; charset=utf-8" : "");
}
