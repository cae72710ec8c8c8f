#include "connection.h"

const char *pro_http_protocols(void) {
    return "http/1.1,http/1.0";
}

const protocol *pro__http2_protocol(void) {
    return NULL;
}
