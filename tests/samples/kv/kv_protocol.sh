#!/usr/bin/env bash
# The key-value sample, byte by byte.
# shellcheck source=tests/support/harness.sh
# shellcheck disable=SC2016 # the protocol's dollar signs
source "$(dirname "$0")/../../support/harness.sh"

# expect_answer SENT ANSWER, with '|' for each CRLF of the answer. A bad header ends the exchange.
expect_answer() {
    send_raw "$1" '*end\r\n'
    expect_equal "$(sed '$d' reply | tr -d '\n' | tr '\r' '|')" "$2"
}

expect_refusal() {
    send_raw "$1"
    expect_equal "$(<reply)" "-ERR Protocol error: $2"$'\r'
}

test_answers_typed_commands_in_order() {
    start_server kv 0
    expect_answer 'ping\n\n  set  k "two words"\r\nGet k\nDEL k k\nget k\n' \
        '+PONG|+OK|$9|two words|:1|$-1|'
    expect_answer "set '' ''\nget ''\n*0\r\n" '+OK|$0||'
    local range='-ERR value is not an integer or out of range|'
    expect_answer 'set n 9223372036854775806\nincr n\nincr n\nset n 1x\nincr n\n' \
        "+OK|:9223372036854775807|$range+OK|$range"
    expect_answer 'set k\n' '-ERR wrong number of arguments (expected SET key value)|'
    expect_answer '*1\r\n$6\r\na\r\n+OK\r\n' \
        "-ERR unknown command 'a??+OK' (expected GET, SET, INCR, DEL, PING or ECHO)|"
}

test_refuses_what_breaks_the_protocol_or_a_limit() {
    start_server kv 0
    expect_refusal '*1025\r\n' 'a command has at most 1024 words'
    expect_refusal "del $(printf 'k %.0s' {1..1024})\n" 'a command has at most 1024 words'
    expect_refusal '*2\r\n$1\r\na\r\n$1048576\r\n' 'a command has at most 1 MiB'
    expect_refusal '*-1\r\n' "expected a count after '*'"
    expect_refusal '*1\r\n$99999999999999999999\r\n' "expected '\$' and a length"
    expect_refusal '*1\r\n$1\r\nabc\r\n' 'expected CRLF after a string'
    expect_refusal 'set k "open\n' 'unbalanced quotes'
    expect_refusal 'Host: example\r\n\r\nset k posted\r\n' 'this is not an HTTP server'

    connect # The refusal arrives although the client is still sending.
    head -c 4M /dev/zero >&3
    read_until_closed
    expect_text reply 'at most 1 MiB'
}

test_ignores_a_command_that_was_cut_short() {
    start_server kv 0
    local idle line
    idle=$(server_descriptors)
    connect
    printf 'set k whole\nset k wh' >&3
    read -r -t "$patience" line <&3
    expect_equal "$line" $'+OK\r'
    exec 3>&-
    eventually server_descriptors_are "$idle"
    expect_answer 'get k\n' '$5|whole|'
}

run_case "$@"
