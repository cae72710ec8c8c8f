/* An op belongs to one handle. A claim stands in for it on a second one, so that closing that
 * handle cancels the op and waits for it too. */
#ifndef PROACTOR_REQUESTS_CLAIM_H
#define PROACTOR_REQUESTS_CLAIM_H

#include "core/op.h"

typedef struct handle_claim handle_claim;

/* For a class's `prepare`. Gives a PRO_E* code, and leaves `*claim` alone then. */
int pro__claim_take(op *claimant, pro_handle *handle, handle_claim **claim);

/* For its `dispose`. NULL is ignored. */
void pro__claim_drop(handle_claim *claim);

#endif
