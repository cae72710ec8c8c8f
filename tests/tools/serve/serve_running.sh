#!/usr/bin/env bash
# How proactor-serve holds up over time: changing files, load, threads and signals.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"

# fetch_each PATTERN [CURL_ARG...] fetches on one connection, and fails at the first error.
fetch_each() { fetch --no-globoff --fail --fail-early "${@:2}" "http://127.0.0.1:$port$1"; }

test_outlives_a_client_that_stalls_and_leaves() {
    echo small >site/small
    serve --timeout 3600
    local idle
    idle=$(server_descriptors)
    begin_download
    expect_file /small site/small
    exec 3>&-
    eventually server_descriptors_are "$idle"
}

test_drops_a_client_that_stops_reading() {
    serve --timeout 0.5
    local idle
    idle=$(server_descriptors)
    begin_download
    eventually server_descriptors_are "$idle"
}

test_notices_every_kind_of_change_within_a_second() {
    mkdir site/folder next
    local name
    for name in edited grown deleted linked folder/file; do echo old >"site/$name"; done
    truncate -s 1M site/replaced
    echo secret >secret
    serve --threads 1
    fetch_each '/{edited,grown,deleted,linked,replaced,folder/file}' >/dev/null
    expect_status 404 /new
    echo new | tee site/edited site/new >>site/grown
    expect_file /new site/new
    head -c 1M /dev/urandom >replacement
    mv replacement site/replaced
    rm site/deleted
    ln -sf ../secret site/linked
    rm -r site/folder
    mv site/* next/ # and the served folder itself is a new one
    mv -T next site
    sleep 1
    for name in edited grown replaced; do expect_file "/$name" "site/$name"; done
    expect_status 404 /deleted
    expect_status 404 /folder/file
    expect_status 403 /linked
}

test_serves_more_files_than_it_has_descriptors() {
    truncate -s 40K site/{1..150}
    ulimit -n 64
    serve --threads 1
    expect_equal "$(fetch_each '/[1-150]' | wc -c)" $((150 * 40960))
}

test_serves_on_while_nobody_reads_the_log() {
    echo kept >site/file
    mkfifo log
    exec 4<>log
    serve --log=log
    fetch_each '/file?[1-200]' -A "$(printf '\xff%.0s' {1..25000})" >bodies
    expect_equal "$(grep -cx kept bodies)" 200
    cat <&4 >/dev/null &
    local reader=$!
    stop_server
    kill $reader
    expect_text server.err 'dropped [0-9]+ lines of the log'
}

test_a_second_signal_cuts_replies_off() {
    serve --timeout 3600
    begin_download
    kill -INT "$server_pid"
    eventually refuses_connections
    kill -INT "$server_pid"
    expect_exit 1
}

loops() { find "/proc/$server_pid/fd" -lname '*eventpoll*' | wc -l; }

# Beside the loops that serve, the main thread has one.
test_runs_a_loop_for_each_thread() {
    needs taskset proactor-serve
    [[ $reactor == epoll ]] || skip "loops are counted by their epoll descriptors"
    export PROACTOR_BACKEND=epoll
    serve --threads 3
    expect_equal "$(loops)" 4
    stop_server
    start_server taskset -c "$(sed -En 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/$$/status)" \
        proactor-serve --listen 127.0.0.1:0 site
    expect_equal "$(loops)" 2
}

# On a busy machine a run can end before any request does, and is then repeated.
has_completed_requests() {
    wrk -t 1 -c 64 -d 1s --timeout "${patience}s" -s mix.lua "http://127.0.0.1:$port/" >report
    expect_no_text report 'Socket errors|Non-2xx'
    grep -Eq '^ +[1-9][0-9]* requests in' report
}

test_bears_load_from_wrk() {
    needs wrk
    head -c 1K /dev/urandom >site/1
    head -c 20K /dev/urandom >site/2
    head -c 256K /dev/urandom >site/3
    echo 'function request() return wrk.format("GET", "/" .. math.random(3)) end' >mix.lua
    serve --threads 2 --log=log
    local idle
    idle=$(server_descriptors)
    eventually has_completed_requests
    expect_file /3 site/3
    eventually server_descriptors_are "$idle"
    stop_server
    expect_equal "$(grep -cvE '^127[^"]*"GET /[123] HTTP/1.1" 200 [0-9]+ "-" "[^"]*"$' log || true)" 0
}

run_case "$@"
