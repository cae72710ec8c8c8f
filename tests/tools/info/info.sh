#!/usr/bin/env bash
# proactor-info.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

expect_json() { jq -e "$1" report >/dev/null || fail "not $1 in: $(<report)"; }

test_reports_backend_features_and_limits() {
    needs proactor-info jq
    ulimit -Sn 200
    ulimit -Sl 1024 || skip "the hard limit on locked memory is below 1 MiB"
    proactor-info --json >report
    expect_json '.backend == env.PROACTOR_BACKEND and .chosen_by == "PROACTOR_BACKEND"'
    expect_json '.fallback == null and any(.built_backends[]; . == env.PROACTOR_BACKEND)'
    expect_json '.io_uring_features | has("defer_taskrun") and .sqpoll == false'
    expect_json '.io_uring_features | all(type == "boolean")'
    expect_json '(.io_uring_features | any) == (.backend == "uring")'
    expect_json '(.loop_limits.ring_entries > 0) == (.backend == "uring")'
    expect_json '.process_limits | .open_files == 200 and .locked_bytes == 1048576'

    proactor-info >report
    expect_text report "^backend +$PROACTOR_BACKEND$"
    expect_text report '^  sqpoll +off$'
    expect_text report '^  open_files +200$'
}

run_case "$@"
