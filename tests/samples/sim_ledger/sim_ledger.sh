#!/usr/bin/env bash
# The sample for the simulator.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

test_a_seed_fixes_the_output() {
    sim-ledger --seed 3 >first
    expect_text first '^seed 3 passed: 60 transfers, [0-9]+ faults$'
    expect_text first '^digest [0-9a-f]{16}$'
    expect_equal "$(MALLOC_PERTURB_=7 MALLOC_MMAP_THRESHOLD_=64 PROACTOR_BACKEND=poll sim-ledger --seed=3)" "$(<first)"
    [[ $(sim-ledger --seed 4 | tail -1) != "$(tail -1 first)" ]] || fail "two seeds have one digest"
}

test_many_seeds_pass_and_repeat() {
    expect_equal "$(sim-ledger --seeds 20 --twice | sed 1q)" '20 seeds passed, from 1 to 20'
}

test_a_planted_bug_is_found_and_replayed() {
    local status=0
    sim-ledger --bug no-sync >found 2>report || status=$?
    expect_equal "$status" 1
    expect_text found '^seed 1 failed: the primary has lost transfers'
    expect_text report '^It needs 1 of its [0-9]+ faults:$'
    expect_text sim-1.timeline.txt 'primary +FAULT: power cut'
    jq -e '.traceEvents | length > 100' sim-1.trace.json >/dev/null
    PROACTOR_SIM_REPLAY=$(sed -n 's/.*PROACTOR_SIM_REPLAY=//p' report) sim-ledger --bug no-sync >again 2>/dev/null || true
    expect_equal "$(<again)" "$(<found)"
    ! sim-ledger --seeds 20 --bug no-dedup >found 2>report || fail "no-dedup was not found"
    expect_text found 'applied transfers twice'
}

test_bad_arguments_are_named() {
    expect_error 2 "'-1' is not a seed" sim-ledger --seed -1
    expect_error 2 "'0' is not a count" sim-ledger --seeds 0
    expect_error 2 "'typo' is not a bug" sim-ledger --bug typo
    expect_error 2 usage sim-ledger --sed 1
    PROACTOR_SIM_REPLAY=x expect_error 2 'the replay is not' sim-ledger
}

run_case "$@"
