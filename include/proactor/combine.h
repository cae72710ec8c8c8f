/* Requests made of other requests.
 *
 * Each takes `count` member requests, none of them repeating, and consumes them all. The array and
 * the members' arguments are copied on submission. A combinator completes only after every member
 * has: members that are no longer needed are cancelled and waited for. Cancelling a combinator, or
 * its deadline, cancels its members with the same reason. Combinators nest to any depth; one that
 * contains itself fails with PRO_EINVAL.
 *
 * `results` has `count` slots and is borrowed until completion. Every slot is filled, whatever the
 * outcome, and its value is the caller's: a read that lost a race may still have consumed bytes. A
 * member that never started has the reason in its slot. With NULL, the members' values are released
 * when the combinator completes.
 *
 * When one member decides the outcome, the combinator has that member's `error`, `native` and
 * `bytes`, and its index as `number`. Otherwise `bytes` is the sum over all members.
 */
#ifndef PROACTOR_COMBINE_H
#define PROACTOR_COMBINE_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Succeeds once all members have. The first failure decides, and cancels the rest. */
PRO_API pro_request pro_all(const pro_request *requests, pro_result *results, size_t count);

/* Succeeds once all members have ended, in whatever way. It fails only if it was cut short. */
PRO_API pro_request pro_all_settled(const pro_request *requests, pro_result *results, size_t count);

/* The first success decides, and cancels the rest. If all fail, the first failure decides. With
 * NULL `results` it completes with the deciding member's own result, value included, in place of
 * the index. No members give PRO_EINVAL. */
PRO_API pro_request pro_any(const pro_request *requests, pro_result *results, size_t count);

/* pro_any, but the first member to end decides, even if it failed. */
PRO_API pro_request pro_race(const pro_request *requests, pro_result *results, size_t count);

/* pro_all, one member at a time and in order. A pro_close or pro_unlock_file still runs, in its
 * turn, after a failure or a cancel. */
PRO_API pro_request pro_sequence(const pro_request *requests, pro_result *results, size_t count);

/* `combinator`, one of the above, with at most `limit` members running at once; 0 is no limit.
 * Members start in order, and a member's timeout counts from its start. It does not loosen an
 * earlier limit. Any other request is discarded, and what is returned fails with PRO_EINVAL. */
PRO_API pro_request pro_limit(pro_request combinator, size_t limit);

PRO_END_DECLS

#endif
