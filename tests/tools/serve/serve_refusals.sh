#!/usr/bin/env bash
# What proactor-serve refuses, and how.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"

test_keeps_paths_inside_the_folder() {
    mkdir site/sub site-sibling
    echo secret | tee secret >site-sibling/secret
    serve
    local target
    for target in /../secret /sub/../../secret /%2e%2e/secret /..%2fsecret /sub/%2E%2E%2F..%2Fsecret \
        /../site-sibling/secret /.. /secret%00.txt /% /%2 /%zz; do
        expect_status 400 "$target"
    done
    for target in "/$scratch/secret" "/%2f$scratch/secret" /%252e%252e/secret /..%5csecret; do
        expect_status 404 "$target"
    done
}

test_serves_only_regular_files() {
    mkdir -p site/piped site/nested/index.html
    mkfifo site/fifo site/piped/index.html
    local targets=(fifo socket) target
    if mknod site/device c 1 5 2>/dev/null; then # a /dev/zero, which only root can make
        targets+=(device)
    fi
    needs proactor-serve
    start_server proactor-serve --listen unix:site/socket site
    ln site/socket site/kept
    stop_server
    mv site/kept site/socket
    serve
    for target in "${targets[@]}"; do
        expect_status 404 "/$target"
    done
    expect_status 403 /piped/
    expect_status 403 /nested/
    expect_status 404 /absent
    expect_status 404 "/$(printf '%0300d' 0)"
}

test_allows_only_get_and_head() {
    echo kept >site/file
    serve
    expect_status 405 /file -X DELETE
    expect_header 'Allow: GET, HEAD'
    expect_status 405 /file -X BREW
    head -c 4M /dev/zero >upload
    expect_status 405 /file --data-binary @upload -H Expect:
    send_raw 'OPTIONS * HTTP/1.1\r\nHost: a\r\n\r\n' 'GET /file HTTP/1.0\r\n\r\n'
    expect_replies 405 200
    expect_equal "$(grep -ac '^Allow: GET, HEAD' reply)" 1
}

test_refuses_a_method_before_its_path() {
    echo kept >site/file
    serve
    local next='GET /file HTTP/1.0\r\n\r\n'
    send_raw 'PUT /../file HTTP/1.1\r\nHost: a\r\n\r\n' "$next"
    expect_replies 405 200
    expect_equal "$(grep -ac '^Allow: GET, HEAD' reply)" 1
    send_raw 'POST /../file HTTP/1.1\r\nHost: a\r\n\r\n' "$next"
    expect_replies 400
    send_raw 'PUT /../file HTTP/1.1\r\n\r\n' "$next"
    expect_replies 400
}

test_logs_no_header_from_a_fault_on() {
    serve --log=log
    local start='GET /file HTTP/1.1\r\nHost: a\r\nReferer: kept\r\n' rest
    for rest in 'User-Agent: a\x01b' 'User-Agent: a\r\n b' 'Host: b\r\nUser-Agent: a' 'No colon'; do
        send_raw "$start$rest\r\n\r\n"
        expect_replies 400
    done
    stop_server
    expect_equal "$(grep -c ' 400 77 "kept" "-"$' log)" 4
}

test_never_takes_a_body_for_a_request() {
    echo kept >site/file
    serve
    local inner='GET /absent HTTP/1.0\r\n\r\n'
    send_raw 'GET /file HTTP/1.1\r\nHost: a\r\nContent-Length: 24\r\n\r\n' "$inner" \
        'POST /file HTTP/1.1\r\nHost: a\r\nContent-Length: 9024\r\n\r\n' "$(printf %09000d 0)$inner" \
        'GET /file HTTP/1.0\r\n\r\n'
    expect_replies 200 405 200
    send_raw 'PUT /file HTTP/1.1\r\nHost: a\r\nContent-Length: 24\r\nExpect: 100-continue\r\n\r\n' "$inner"
    expect_replies 405
    send_raw 'PUT /file HTTP/1.1\r\nHost: a\r\nContent-Length: 24\r\nExpect:\r\n\r\n' "$inner$inner"
    expect_replies 405
    send_raw 'POST /file HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n' "$inner"
    expect_replies 405
}

test_closes_after_a_malformed_request() {
    echo kept >site/file
    serve --timeout 3600
    local get='GET /file HTTP/1.1\r\nHost: a\r\n' request
    for request in 'nonsense\r\n' '\x16\x03\x01\x02' 'GET file HTTP/1.1\r\nHost: a\r\n' \
        'GET /file HTTP/1.1\r\n' "${get}Host: b\r\n" "${get}No colon\r\n" "${get}Name : value\r\n" \
        "${get}Content-Length: -1\r\n" "${get}Content-Length: 1\r\nContent-Length: 2\r\n" \
        "${get}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n" \
        "${get}Content-Length : 0\r\n" "${get}Name\t: value\r\n" \
        "${get}Name: a\r\n b\r\n" "${get}: value\r\n" "${get}Name: a\rb\r\n" \
        'GET /file HTTP/1.1\r\nHost: a/b\r\n' 'GET /file HTTP/1.1\r\nHost:\r\n' \
        "${get}If-Range: a\r\nIf-Range: b\r\n" \
        "${get}Transfer-Encoding: gzip\r\n" 'GET /file HTTP/1.0\r\nTransfer-Encoding: chunked\r\n'; do
        echo "$request"
        send_raw "$request\r\n" "$get\r\n"
        expect_replies 400
    done
    send_raw 'GET /file HTTP/2.0\r\nHost: a\r\n\r\n'
    expect_replies 505
    expect_text reply 'only HTTP/1.0 and HTTP/1.1 are supported'
}

test_lets_no_request_hide_another() {
    echo kept >site/file
    serve
    local get='GET /file HTTP/1.1\r\nHost: a\r\n' ending
    for ending in '\rX' '\r' '\n' 'Transfer-Encoding: \r\nContent-Length: 0\r\n\r\n'; do
        echo "$ending"
        send_raw "$get$ending" "$get\r\n"
        expect_replies 400
    done
    send_raw 'BREW /file HTTP/1.1\r\nHost: a\r\nContent-Length: 24\r\n\r\n' \
        'GET /absent HTTP/1.0\r\n\r\n' 'GET /file HTTP/1.0\r\n\r\n'
    expect_replies 405 200
}

test_applies_conditions_to_a_listing() {
    serve --list
    expect_status 412 / -H 'If-Match: "none"'
    expect_status 412 / -H 'If-Match: ,'
    expect_status 200 / -H 'If-Match: *'
    expect_status 304 / -H 'If-None-Match: *'
    expect_status 200 / -H 'If-None-Match: "none"'
    expect_status 200 / -H 'If-Modified-Since: Thu, 01 Jan 1970 00:00:00 GMT'
    expect_status 200 / -H 'If-Unmodified-Since: Wed, 31 Dec 1969 00:00:00 GMT'
    expect_status 200 / -H 'Range: bytes=0-1'
}

test_holds_to_the_size_limits() {
    echo kept >site/file
    serve
    expect_status 200 "/file?$(printf '%08186d' 0)" # 8,192 bytes
    expect_status 414 "/file?$(printf '%08187d' 0)"
    expect_status 404 "/$(printf 'a/%.0s' {1..4095})"
    send_raw 'GET /file HTTP/1.0\r\nA: ' "$(printf '%032741d' 0)" '\r\n\r\n' # 32,768 bytes
    expect_replies 200
    send_raw 'GET /file HTTP/1.0\r\nA: ' "$(printf '%032742d' 0)" '\r\n\r\n'
    expect_replies 431
}

test_times_out_idle_and_slow_clients() {
    serve --timeout 0.5
    exec 4<>"/dev/tcp/127.0.0.1/$port" 5<>"/dev/tcp/127.0.0.1/$port"
    printf 'GET /absent HTTP/1.1\r\nHost: a\r\n\r\n' >&5
    connect
    printf 'GET / HTTP/1.1\r\nName: ' >&3
    # Never idle, and never finished.
    (while printf x >&3; do sleep 0.1; done) 2>/dev/null &
    local dripping=$!
    read_until_closed
    kill $dripping 2>/dev/null || true
    expect_replies 408
    read_until_closed 3<&4
    expect_equal "$(<reply)" ""
    read_until_closed 3<&5
    expect_replies 404
}

test_refuses_connections_over_the_limit() {
    echo kept >site/file
    serve --max-connections 2 --threads 2 --timeout 3600
    exec 4<>"/dev/tcp/127.0.0.1/$port" 5<>"/dev/tcp/127.0.0.1/$port"
    printf 'HEAD /file HTTP/1.1\r\nHost: a\r\n\r\n' >&4
    printf 'HEAD /file HTTP/1.1\r\nHost: a\r\n\r\n' >&5
    read_head 3<&4
    read_head 3<&5
    expect_status 503 /file
    expect_header 'Retry-After: 1'
    expect_text body 'too many connections'
    exec 4>&-
    eventually serves /file site/file
}

run_case "$@"
