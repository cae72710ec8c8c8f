#include "requests/claim.h"

struct handle_claim {
    pro_op op;
    op *claimant;
};

static void start_claim(pro_op *started) {
    (void)started;
}

static void cancel_claimant(pro_op *cancelled) {
    pro_cancel_with(op_public(CONTAINER_OF(cancelled, handle_claim, op)->claimant),
                    pro_op_cancelled(cancelled));
}

static void free_claim(pro_op *finished, pro_result result, void *claim) {
    (void)result;
    pro_loop_free(pro_op_loop(finished), claim, sizeof(handle_claim));
}

int pro__claim_take(op *claimant, pro_handle *handle, handle_claim **claim) {
    static const pro_class kind = {
        .name = "claim", .start = start_claim, .cancel = cancel_claimant};
    pro_loop *loop = claimant->loop;
    if (!handle || handle->loop != loop)
        return PRO_EINVAL;
    if (handle->state != HANDLE_OPEN || loop->state != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    handle_claim *taken = pro_loop_allocate(loop, sizeof *taken);
    if (!taken)
        return PRO_ENOMEM;
    *taken = (handle_claim){.claimant = claimant};
    *claim = taken;
    return pro_submit(loop, &taken->op,
                      pro_background((pro_request){.kind = &kind, .handle = handle}), free_claim,
                      taken);
}

void pro__claim_drop(handle_claim *claim) {
    if (claim)
        pro__op_end(op_of(&claim->op), 0);
}
