/* Content codings, and choosing one by Accept-Encoding (RFC 9110, section 12.5.3). */
#ifndef HTTP_FILES_CODING_H
#define HTTP_FILES_CODING_H

#include <stdbool.h>

/* Of two that a client likes equally, it gets the later. */
typedef enum coding {
    CODING_IDENTITY,
    CODING_GZIP,
    CODING_BROTLI,
    CODING_COUNT
} coding;

/* Such as "gzip" and ".gz". The suffix of CODING_IDENTITY is "". */
const char *pro__http_coding_name(coding which);
const char *pro__http_coding_suffix(coding which);

typedef struct coding_weight {
    bool is_given;
    int thousandths;
} coding_weight;

/* Zero it, and then add each line of the header. */
typedef struct accepted_codings {
    coding_weight named[CODING_COUNT];
    coding_weight others; /* from "*" */
} accepted_codings;

/* Malformed elements are ignored. Of several for one coding, the lowest weight counts. */
void pro__http_codings_add(accepted_codings *self, const char *list);

/* `available` has the bit 1 << coding for each. If the client accepts none, it gets the file as it
 * is, which serves it better than a 406. */
coding pro__http_codings_choose(const accepted_codings *self, unsigned available);

#endif
