#!/usr/bin/env bash
# The sample for blocking code.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

test_reads_whole_blocks_or_says_why_not() {
    needs random-reads
    head -c 40960 /dev/zero >large && echo tiny >small && : >empty
    expect_equal "$(random-reads large)" "262144 bytes in 64 reads"
    expect_equal "$(random-reads small)" "320 bytes in 64 reads"
    expect_error 1 'empty: end of stream' random-reads empty
    expect_error 1 'missing: no such file' random-reads missing
    expect_error 1 'is a directory' random-reads .
    expect_error 2 usage random-reads
}

run_case "$@"
