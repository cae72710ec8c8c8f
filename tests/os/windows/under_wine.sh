#!/usr/bin/env bash
# The Windows programs under Wine, against this machine's own clients.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

bin=$BUILD_DIR/bin

# A C program's lines end with a carriage return there.
start_program() {
    start_server wine "$bin/$1.exe" "${@:2}"
    port=$(sed -En 's/.*:([0-9]+)\/? \(poll\)\r$/\1/p' server.out)
}

# Wine turns SIGINT into Ctrl-C.
press_ctrl_c() { kill -INT "$server_pid"; }

check_echo() {
    start_program "$1" 0
    head -c 4M /dev/urandom >sent
    connect
    exec 4<&3
    connect
    cat sent >&3 &
    timeout "$patience" head -c 4M <&3 >received
    wait $!
    cmp sent received
    echo hello >&4
    expect_equal "$(timeout "$patience" head -n 1 <&4)" hello
    press_ctrl_c # which nobody has subscribed to
    wait "$server_pid" || true
    server_pid=
}

test_echo_handlers() {
    check_echo echo-handlers
}

test_echo_futures() {
    check_echo echo-futures
}

test_echo_fibers() {
    check_echo echo-fibers
}

test_wal_appends_recovers_and_dumps() {
    local log=$'r\xc3\xa9cit.wal'
    export LC_ALL=C.UTF-8 # in which Wine reads arguments and names
    seq 1 2000 >lines
    wine "$bin/wal.exe" append "$log" <lines >numbers
    cmp lines numbers
    printf torn >>"$log"
    expect_equal "$(printf 'a\032\rb\n' | wine "$bin/wal.exe" append "$log")" 2001
    printf 'a\032\rb\n' >>lines
    wine "$bin/wal.exe" dump "$log" | cmp - lines
    expect_error 1 'no such file' wine "$bin/wal.exe" dump missing
}

test_serve_answers_curl_and_stops_on_ctrl_c() {
    export LC_ALL=C.UTF-8
    mkdir site/folder
    echo secret >secret
    echo small >site/$'\xc3\xa9.txt'
    head -c 8M /dev/urandom >site/folder/large
    touch -d '2020-02-03 04:05:06 UTC' site/folder/large
    start_program proactor-serve --listen 127.0.0.1:0 --threads 2 --list --log=log site

    expect_file /%C3%A9.txt site/$'\xc3\xa9.txt'
    expect_file /folder/large site/folder/large
    expect_header 'Last-Modified: Mon, 03 Feb 2020 04:05:06 GMT'
    expect_status 206 /folder/large -r 8388600-
    tail -c 8 site/folder/large | cmp - body
    local date target
    for date in 'Mon, 03 Feb 2020 04:05:06 GMT' 'Monday, 03-Feb-20 04:05:06 GMT' \
        'Mon Feb  3 04:05:06 2020'; do
        expect_status 304 /folder/large -H "If-Modified-Since: $date"
    done
    expect_status 301 /folder
    expect_status 200 /folder/
    expect_text body '>large<'
    for target in /missing /%FF '/a*' /NUL /folder/large/; do
        expect_status 404 "$target"
    done
    for target in /..%5Csecret /folder%5C..%5C..%5Csecret "/Z:$PWD/secret" /%C3%A9.txt::%24DATA; do
        expect_status 403 "$target"
    done

    press_ctrl_c
    expect_exit 0
    expect_text server.err 'stopping once the replies'
    expect_text log '"GET /folder/large HTTP/1.1" 200 8388608'
}

test_the_dll_exports_the_public_names_alone() {
    x86_64-w64-mingw32-objdump -p "$bin/libproactor.dll" | sed -En 's/^\s+\[ *[0-9]+\] (\w+)$/\1/p' >names
    expect_text names '^pro_submit$'
    expect_equal "$(grep -v '^pro_[a-z]' names)" ""
}

run_case "$@"
