/* The media type of a file, from its extension. */
#ifndef SERVE_MIME_H
#define SERVE_MIME_H

/* A static string; "application/octet-stream" for an extension that is not known. */
const char *mime_type_of(const char *path);

#endif
