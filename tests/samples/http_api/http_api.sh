#!/usr/bin/env bash
# The sample http-api with real clients, on both protocols.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

start_api() {
    needs http-api curl
    start_server http-api 0
    url=http://127.0.0.1:$port
    protocols=(--http1.1)
    if [[ $(fetch --http2-prior-knowledge -o /dev/null -w '%{http_version}' "$url" || true) == 2 ]]; then
        protocols+=(--http2-prior-knowledge)
    fi
}

stop_api() {
    kill "$server_pid"
    expect_exit 0
}

needs_http2() { ((${#protocols[@]} == 2)) || skip "curl or the library has no HTTP/2"; }

test_answers_curl() {
    start_api
    head -c 3000000 /dev/urandom >large
    local protocol
    for protocol in "${protocols[@]}"; do
        expect_status 200 /plaintext "$protocol"
        expect_equal "$(<body)" 'Hello, World!'
        expect_status 404 /nothing "$protocol"
        expect_status 405 /plaintext "$protocol" --data-binary @large
        expect_file /echo large "$protocol" -H 'Expect: 100-continue' --data-binary @large
        expect_text headers '^HTTP/(1.1|2) 100 '
        expect_file /echo large "$protocol" -X POST -T - < <(cat large)
    done
    stop_api
}

test_keeps_notes() {
    start_api
    local protocol id=0
    for protocol in "${protocols[@]}"; do
        expect_status 201 /notes "$protocol" -d '{"text": "a \"b\"\n"}'
        expect_text headers "^[Ll]ocation: /notes/$((++id))"
        expect_status 200 /notes "$protocol"
        expect_equal "$(<body)" '[{"id":'$id',"text":"a \"b\"\n"}]'
        expect_status 200 "/notes/$id" "$protocol" -X PUT -d '{"text": "c"}'
        expect_status 400 "/notes/$id" "$protocol" -X PUT -d '{"text": 1}'
        expect_status 400 /notes "$protocol" -d '{"text": "a"} x'
        expect_status 413 /notes "$protocol" -d "$(printf '%05000d' 0)"
        expect_status 200 "/notes/$id" "$protocol"
        expect_equal "$(<body)" '{"id":'$id',"text":"c"}'
        expect_status 200 /notes "$protocol"
        expect_equal "$(<body)" '[{"id":'$id',"text":"c"}]'
        expect_status 204 "/notes/$id" "$protocol" -X DELETE
        expect_status 200 /notes "$protocol"
        expect_equal "$(<body)" '[]'
        expect_status 404 "/notes/$id" "$protocol"
    done
    stop_api
}

# expect_load COUNT H2LOAD_ARG...
expect_load() {
    timeout "$patience" h2load -n "$@" >report
    expect_text report "$1 succeeded, 0 failed, 0 errored"
    expect_text report "status codes: $1 2xx"
}

test_bears_h2load() {
    needs h2load
    start_api
    expect_load 2000 --h1 -c 10 -m 16 "$url/plaintext"
    needs_http2
    expect_load 4000 -c 10 -m 100 "$url/plaintext"
    head -c 300000 /dev/urandom >large
    expect_load 40 -c 2 -m 20 -w 14 -W 15 -d large "$url/echo"
    expect_text report '\(12000000\) data'
    stop_api
}

resident_kib() { awk '/^VmRSS/ {print $2}' "/proc/$server_pid/status"; }

test_shares_the_list_of_notes_among_slow_clients() {
    needs h2load
    start_api
    needs_http2
    printf '{"text": "%04000d"}' 0 >note
    expect_load 150 --h1 -d note "$url/notes"
    expect_status 200 /notes
    local before id
    before=$(resident_kib)
    {
        printf 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0'
        for id in {1..199..2}; do # a HEADERS frame with GET /notes
            printf '\0\0\15\1\5\0\0\0%b\202\206\4\6/notes\1\1a' "\\x$(printf %x "$id")"
        done
    } >requests
    connect
    cat requests >&3
    expect_equal "$(timeout "$patience" head -c 65535 <&3 | wc -c)" 65535 # the window stays shut
    (($(resident_kib) - before < 30000)) || fail "each of 100 streams has its own 600 KB"
    exec 3>&-
    stop_api
}

test_finishes_an_echo_after_a_stop_signal() {
    start_api
    connect
    printf 'POST /echo HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\na' >&3
    local status
    read -rt "$patience" status <&3
    expect_equal "$status" $'HTTP/1.1 200 OK\r'
    kill "$server_pid"
    eventually refuses_connections
    printf b >&3
    read_until_closed
    expect_equal "$(tail -c 11 reply | tr '\r\n' '<>')" '1<>b<>0<><>'
    expect_exit 0
}

refuses_connections() { ! fetch -o /dev/null "$url/plaintext" 2>/dev/null; }

run_case "$@"
