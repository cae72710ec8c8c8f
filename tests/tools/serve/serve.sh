#!/usr/bin/env bash
# How proactor-serve moves bytes and ends connections, on every backend.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"

test_sends_files_of_every_size() {
    serve
    expect_equal "$(<server.out)" "serving site at http://127.0.0.1:$port/ ($PROACTOR_BACKEND)"
    local size
    for size in 0 1 1024 2000 32768 32769 8000001; do
        head -c $size /dev/urandom >site/$size
        expect_file /$size site/$size
        expect_header "Content-Length: $size"
    done
    expect_text headers '^Date: [A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT'
}

test_answers_pipelined_requests_in_order() {
    local number
    for number in {1..300}; do
        echo "file $number" >"site/$number"
        ((number % 50)) || seq 20000 >>"site/$number"
        printf 'GET /%d HTTP/1.1\r\nHost: a\r\n\r\n' "$number"
    done >requests
    serve
    send_raw "$(<requests)\n" 'GET /absent HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n'
    expect_equal "$(grep -a '^file' reply)" "$(seq -f 'file %g' 300)"
    expect_equal "$(grep -acx 20000 reply)" 6
}

test_follows_no_symlink_out_of_the_folder() {
    mkdir site/sub outside
    echo secret | tee outside/secret >outside/index.html
    ln -s ../outside/secret site/relative
    ln -s "$scratch/outside/secret" site/absolute
    ln -s ../outside site/folder
    ln -s relative site/chain
    ln -s ../../outside/secret site/sub/index.html
    ln -s ../outside/absent site/dangling
    ln -s loop site/loop
    serve
    local target
    for target in relative absolute folder folder/ folder/secret chain sub/ dangling loop; do
        expect_status 403 "/$target"
        expect_no_text body secret
    done
}

test_ends_the_connection_when_a_file_shrinks() {
    serve --timeout 3600
    begin_download
    truncate -s 0 site/huge
    read_until_closed
    (($(wc -c <reply) < 1 << 30)) || fail "the body was padded"
    eventually serves /huge site/huge
}

# The small file is read into memory, which a ring does by itself. The large one goes by sendfile.
test_serves_others_while_the_disk_keeps_one_waiting() {
    needs serve-on-slow-disk curl
    seq 100 | tee site/warm-small >site/cold-small
    seq 50000 | tee site/warm-large >site/cold-large
    start_server serve-on-slow-disk --listen 127.0.0.1:0 --threads 1 --timeout 3600 site
    local size sizes=(large small)
    [[ $PROACTOR_BACKEND != uring ]] || sizes=(large)
    for size in "${sizes[@]}"; do
        chmod u+x "site/cold-$size"
        connect
        printf 'GET /cold-%s HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n' "$size" >&3
        eventually grep -q "waiting for $(wc -c <"site/cold-$size") bytes" server.err
        expect_file /warm-small site/warm-small
        expect_file /warm-large site/warm-large
        chmod u-x "site/cold-$size"
        read_head
        read_until_closed
        cmp reply "site/cold-$size"
    done
}

test_stops_gracefully() {
    truncate -s 64M site/large
    serve --timeout 3600 --header-timeout 3600 --threads 2
    exec 4<>"/dev/tcp/127.0.0.1/$port" 5<>"/dev/tcp/127.0.0.1/$port"
    printf 'HEAD /large HTTP/1.1\r\nHost: a\r\n\r\n' >&4
    printf 'HEAD /large HTTP/1.1\r\nHost: a\r\n\r\nHEAD /large HTTP/1.1\r\n' >&5
    read_head 3<&4
    read_head 3<&5
    begin_download /large
    kill -TERM "$server_pid"

    read_until_closed 3<&4 # the idle one
    expect_equal "$(<reply)" ""
    eventually refuses_connections
    printf 'Host: a\r\n\r\n' >&5
    read_until_closed 3<&5
    expect_replies 200
    expect_text reply '^Connection: close'
    server_is_alive || fail "it did not wait for the download"
    timeout "$patience" cmp - site/large <&3
    expect_exit 0
}

run_case "$@"
