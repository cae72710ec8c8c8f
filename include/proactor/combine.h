/* Combinators: requests made of other requests.
 *
 * Each takes `count` member requests, none of them repeating, and consumes them all. The array and
 * the members' arguments are copied on submission. A combinator completes only after every member
 * has: members that are no longer needed are cancelled and waited for. If a combinator is cancelled
 * or times out, its members are cancelled with the same reason. Combinators nest to any depth; one
 * that contains itself fails with PRO_EINVAL.
 *
 * `results` has `count` entries and is borrowed until completion. Every entry is filled, whatever
 * the outcome, and the caller owns its value. Check them all: a read that lost a race may still
 * have consumed bytes. The entry of a member that never started holds the reason as its error. If
 * `results` is NULL, the members' values are released when the combinator completes.
 *
 * When one member decides the outcome, the combinator's result has that member's `error`, `native`
 * and `bytes`, and its index as `number`. Otherwise `bytes` is the sum over all members.
 */
#ifndef PROACTOR_COMBINE_H
#define PROACTOR_COMBINE_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Succeeds once all members have succeeded. The first failure decides the outcome, and cancels the
 * rest. */
PRO_API pro_request pro_all(const pro_request *requests, pro_result *results, size_t count);

/* Succeeds once all members have ended, even with errors. It fails only if it is itself cut short,
 * as by a cancel or deadline. */
PRO_API pro_request pro_all_settled(const pro_request *requests, pro_result *results, size_t count);

/* The first success decides the outcome, and cancels the rest. If all fail, the first failure
 * decides. If `results` is NULL, it completes with the deciding member's own result and value
 * instead of the index. A `count` of 0 gives PRO_EINVAL. */
PRO_API pro_request pro_any(const pro_request *requests, pro_result *results, size_t count);

/* Like pro_any, but the first member to end decides, even if it failed. */
PRO_API pro_request pro_race(const pro_request *requests, pro_result *results, size_t count);

/* Like pro_all, but runs the members one at a time, in order. A pro_close or pro_unlock_file still
 * runs, in its turn, after a failure or a cancel. */
PRO_API pro_request pro_sequence(const pro_request *requests, pro_result *results, size_t count);

/* Returns `combinator`, one of the above, limited to `limit` members running at once; 0 is no
 * limit. Members start in order, and a member's timeout counts from its start. If it already has a
 * lower limit, that stays. Any other kind of request is discarded, and the returned request fails
 * with PRO_EINVAL. */
PRO_API pro_request pro_limit(pro_request combinator, size_t limit);

PRO_END_DECLS

#endif
