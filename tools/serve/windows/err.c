#include "err.h"

#include <stdarg.h>

void print_warning(int error, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "proactor-serve: %s%s%s\n", message, error ? ": " : "",
            error ? strerror(error) : "");
    fflush(stderr);
}
