#!/usr/bin/env bash
# Our loop inside libuv's, and libcurl on ours.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"
export no_proxy='*'

test_libuv_hosts_an_echo_server() {
    needs inside-libuv
    if [[ $PROACTOR_BACKEND == poll ]]; then
        expect_error 1 'poll backend has no descriptor' inside-libuv 0
        return
    fi
    start_server inside-libuv 0
    head -c 4M /dev/urandom >sent
    connect
    cat sent >&3 &
    timeout "$patience" head -c 4M <&3 >received
    wait $!
    cmp sent received

    kill -USR1 "$server_pid"
    eventually grep -Eq '^fiber .*: waiting .* for (recv|send) on fd' server.err
    # The client stays, so only the inner loop's timer can end the grace period.
    kill "$server_pid"
    read_until_closed
    wait "$server_pid"
    server_pid=
    expect_no_text server.err 'Sanitizer|runtime error'
}

# libuv aborts when it closes a descriptor of its own that is below 3.
test_libuv_gets_no_number_of_a_closed_stream() {
    needs inside-libuv
    [[ $PROACTOR_BACKEND != poll ]] || skip "poll cannot be embedded in libuv"
    start_server bash -c 'exec inside-libuv 0 <&- 2>&-'
    expect_equal "$(readlink "/proc/$server_pid/fd/"{0,2} | xargs)" "/dev/null /dev/null"
    kill "$server_pid"
    expect_exit 0
}

# What curl-fetch prints for a file. The last 8 bytes of gzip's output start with the CRC-32.
summary_of() {
    local checksum
    checksum=$(gzip -1 <"site/$1" | tail -c 8 | od -An -N4 -tx1 | awk '{ print $4 $3 $2 $1 }')
    echo "$checksum $(wc -c <"site/$1") http://127.0.0.1:$port/$1"
}

test_libcurl_fetches_many_files_at_once() {
    needs curl-fetch jq gzip
    head -c 2M /dev/urandom >site/large
    head -c 1000 /dev/urandom >site/small
    : >site/empty
    serve --threads 1
    local name summary urls=()
    for name in large:3 small:100 empty:3; do
        summary=$(summary_of "${name%:*}")
        for _ in $(seq "${name#*:}"); do
            urls+=("${summary##* }")
            echo "$summary"
        done >>expected
    done
    timeout "$patience" curl-fetch --trace trace.json "${urls[@]}" >fetched
    diff <(sort expected) <(sort fetched)
    jq -e 'any(.traceEvents[]; .name == "on_curl_socket" and .args.kind == "ready_each")' trace.json
}

test_libcurl_reports_each_failure_and_fetches_the_rest() {
    needs curl-fetch gzip
    echo hello >site/here
    serve --threads 1
    local status=0 base=http://127.0.0.1:$port
    timeout "$patience" curl-fetch "$base/gone" "$base/here" >fetched 2>errors || status=$?
    expect_equal $status 1
    expect_equal "$(<fetched)" "$(summary_of here)"
    expect_text errors '/gone: .*404'
    expect_error 1 'not supported or disabled' curl-fetch "file://$PWD/site/here"
    expect_error 2 '^usage' curl-fetch --trace
}

run_case "$@"
