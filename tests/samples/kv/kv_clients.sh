#!/usr/bin/env bash
# The key-value sample, with Redis's own clients.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

cli() { timeout "$patience" redis-cli -h 127.0.0.1 -p "$port" "$@"; }
benchmark() { timeout "$patience" redis-benchmark -h 127.0.0.1 -p "$port" -q -c 4 "$@" >>rates; }

test_counts_every_command_pipelined_or_not() {
    needs redis-cli redis-benchmark
    start_server kv 0
    benchmark -n 100 -t ping,set,get,incr
    expect_equal "$(cli get counter:__rand_int__)" 100
    benchmark -n 640 -P 16 -t ping,set,get,incr
    expect_equal "$(cli get counter:__rand_int__)" 740
    expect_text rates 'PING_INLINE: .* requests per second'

    head -c 1000000 /dev/urandom >value
    expect_equal "$(cli -x set large <value)" OK
    cli get large | cmp - <(cat value && echo)
    printf 'INCR piped\r\n%.0s' {1..5000} | cli --pipe >piped
    expect_text piped '^errors: 0, replies: 5000$'
    expect_equal "$(cli del piped large absent)" 2
    expect_equal "$(<server.err)" ""
}

run_case "$@"
