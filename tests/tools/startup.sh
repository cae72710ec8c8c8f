#!/usr/bin/env bash
# How the programs start: the choice of backend, arguments, and what goes wrong.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_prefers_io_uring() {
    needs proactor-info jq
    local best=$reactor
    ! has_io_uring || best=uring
    expect_equal "$(proactor-info --json | jq -r '.backend + " " + .chosen_by')" "$best default"
}

test_falls_back_when_seccomp_denies_io_uring() {
    needs proactor-info proactor-serve curl jq
    has_io_uring || skip "there is no io_uring to deny"
    uring-gate deny proactor-info --json >report
    expect_equal "$(jq -r .backend report)" epoll
    expect_text report '"cause": ".*io_uring'
    expect_text report '"advice": ".*seccomp'
    uring-gate deny proactor-info >report
    expect_text report '^  advice .*seccomp'

    head -c 1M /dev/urandom >site/file
    start_server uring-gate deny proactor-serve --listen 127.0.0.1:0 site
    expect_text server.out '\(epoll\)$'
    expect_text server.err 'fell back to epoll: .*io_uring'
    expect_file /file site/file
    stop_server

    start_server uring-gate deny echo-handlers 0
    expect_text server.out '\(epoll\)$'
}

test_never_replaces_a_backend_that_was_asked_for() {
    needs proactor-info proactor-serve
    local command
    for command in proactor-info 'proactor-serve --listen 127.0.0.1:0 site' 'echo-handlers 0'; do
        # shellcheck disable=SC2086 # the command is split on purpose
        {
            expect_error 1 uring env PROACTOR_BACKEND=uring uring-gate deny $command
            expect_error 1 "iocq.*$reactor" env PROACTOR_BACKEND=iocq $command
        }
    done
}

# Every other attempt to set up a ring or to register something gives EINTR. Leak checks cannot
# run under a tracer.
interrupted=(env ASAN_OPTIONS=detect_leaks=0 PROACTOR_BACKEND=uring strace -D -ff -qq -o calls
    -e 'trace=io_uring_setup,io_uring_register'
    -e 'inject=io_uring_setup,io_uring_register:error=EINTR:when=1+2')

test_repeats_interrupted_calls_on_the_ring() {
    needs proactor-info proactor-serve proactor-cp strace curl
    has_io_uring || skip "there is no io_uring"
    "${interrupted[@]}" proactor-info --json >report
    head -c 64K /dev/urandom >site/file
    "${interrupted[@]}" proactor-cp --direct site/file copy
    start_server "${interrupted[@]}" proactor-serve --listen 127.0.0.1:0 --threads 1 site
    fetch --head "http://127.0.0.1:$port/file?[1-250]" --no-globoff >replies
    stop_server
    eventually grep -q 'ENABLE_RINGS.*INJECTED' calls.*
    local file
    for file in calls.*; do
        awk -F, '/^io_uring/ { if (wanted && $1 $2 != wanted && !/_setup/) exit 1
                               wanted = /INJECTED/ ? $1 $2 : "" }' "$file" ||
            fail "a call was not repeated in: $(<"$file")"
    done
}

servers=('proactor-serve --listen 127.0.0.1:0 site' 'echo-'{handlers,futures,fibers,group}' 0'
    'kv 0' 'rpc serve 0' 'proxy 0 127.0.0.1:9' 'inside-libuv 0')

test_every_program_says_why_its_loop_cannot_run() {
    has_io_uring || skip "there is no io_uring"
    local command
    touch file
    for command in "${servers[@]}" proactor-info 'proactor-cp file copy' 'wal append log' \
        'wal dump file' pipeline first-answer 'random-reads file' 'rpc call 127.0.0.1:9 about' \
        'tls-cat connect 127.0.0.1:9' 'curl-fetch http://127.0.0.1:9/'; do
        type -P "${command%% *}" >/dev/null || continue
        echo "$command"
        # shellcheck disable=SC2086 # the command is split on purpose
        expect_error 1 'input/output error' env PROACTOR_BACKEND=uring uring-gate fail-enable $command
    done </dev/null
}

test_every_server_says_why_it_cannot_accept() {
    local command status
    for command in "${servers[@]}"; do
        type -P "${command%% *}" >/dev/null || continue
        if [[ $reactor == poll && $command == inside-libuv* ]]; then
            echo "skipping $command, which cannot run on poll"
            continue
        fi
        echo "$command"
        status=0
        # shellcheck disable=SC2086 # the command is split on purpose
        PROACTOR_BACKEND=$reactor timeout "$patience" uring-gate fail-accept $command >stdout \
            2>stderr || status=$?
        expect_equal $status 1
        expect_text stderr 'invalid argument'
    done
}

test_names_a_busy_port() {
    serve --threads 2
    local threads
    for threads in 1 2; do
        expect_error 1 "127.0.0.1:$port: address already in use" \
            proactor-serve --listen "127.0.0.1:$port" --threads $threads site
    done
    expect_error 1 "port $port: address already in use" echo-handlers "$port"
}

test_every_server_names_a_bad_or_busy_port() {
    start_server echo-fibers 0
    local command value
    for command in "${servers[@]:1}"; do
        type -P "${command%% *}" >/dev/null || continue
        echo "$command"
        # shellcheck disable=SC2086 # the command is split on purpose
        {
            expect_error 1 "port $port: address already in use" ${command/ 0/ $port}
            for value in 65536 80x 18446744073709551616; do
                expect_error 2 "'$value' is not a port" ${command/ 0/ $value}
                expect_text stderr "^usage: ${command%% *} "
            done
        }
    done
}

test_names_a_bad_folder() {
    needs proactor-serve
    touch file
    mkfifo fifo
    expect_error 1 "'absent': no such file" proactor-serve --listen 127.0.0.1:0 absent
    expect_error 1 "'file': not a directory" proactor-serve --listen 127.0.0.1:0 file
    expect_error 1 "'fifo': not a directory" proactor-serve --listen 127.0.0.1:0 fifo
}

test_names_bad_arguments() {
    needs proactor-info proactor-serve
    local value
    expect_error 2 'expected one folder' proactor-serve
    expect_error 2 'expected one folder' proactor-serve site site
    expect_error 2 'option.*--bogus' proactor-serve --bogus site
    expect_error 2 'requires an argument' proactor-serve site --listen
    for value in 8080 127.0.0.1 127.0.0.1:65536 ''; do
        expect_error 2 "'$value': not an address" proactor-serve --listen "$value" site
    done
    for value in 0 -1 nan 1s ''; do
        expect_error 2 "timeout '$value'" proactor-serve --timeout "$value" site
    done
    for value in 0 -1 1025 2x ''; do
        expect_error 2 "threads '$value'" proactor-serve --threads "$value" site
    done
    expect_error 2 'cert and --key go together' proactor-serve --cert file site
    expect_error 2 'log=FILE' proactor-serve --log file site
    (ulimit -n 100 && expect_error 2 'allows only 75' proactor-serve --max-connections 76 site)
    expect_error 2 "unexpected argument '--xml'" proactor-info --xml
    expect_error 2 'usage: echo-handlers PORT' echo-handlers
    for value in 65536 -1 80x ''; do
        expect_error 2 "'$value' is not a port" echo-handlers "$value"
    done
}

test_prints_help() {
    needs proactor-info proactor-serve
    proactor-serve --help >stdout
    expect_text stdout 'default 127\.0\.0\.1:8080'
    expect_text stdout '8192 bytes.*32768'
    proactor-info --help >stdout
    expect_text stdout '^usage: proactor-info'
}

test_raises_the_descriptor_limit() {
    ulimit -Sn 64
    serve --timeout 3600
    expect_text "/proc/$server_pid/limits" "^Max open files +$(ulimit -Hn) "
}

test_serves_with_closed_standard_streams() {
    needs proactor-serve curl
    echo text >site/file
    start_server bash -c 'exec proactor-serve --listen 127.0.0.1:0 --log=log site <&- 2>&-'
    connect
    expect_file /file site/file
    expect_equal "$(readlink "/proc/$server_pid/fd/"{0,2} || true)" ""
}

test_listens_on_a_unix_socket() {
    needs proactor-serve curl
    head -c 1M /dev/urandom >site/file
    start_server proactor-serve --listen unix:socket site
    expect_text server.out '^serving site at unix:socket '
    fetch --unix-socket socket http://localhost/file | cmp - site/file
    stop_server
    [[ ! -e socket ]] || fail "the socket's file was left behind"
}

run_case "$@"
