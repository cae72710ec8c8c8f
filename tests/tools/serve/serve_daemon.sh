#!/usr/bin/env bash
# What an operator expects of proactor-serve: restarts, rotated logs and renewed certificates.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"
PATH=$PATH:/usr/sbin

serve_on_socket() {
    needs proactor-serve curl
    start_server proactor-serve --listen unix:socket site
}

expect_socket_to_serve() { fetch --unix-socket socket http://localhost/file | cmp - site/file; }

kill_server() {
    kill -KILL "$server_pid"
    expect_exit 137 2>/dev/null
}

test_comes_back_at_once_after_a_kill() {
    echo kept >site/file
    serve_on_socket
    for _ in 1 2 3; do
        kill_server
        [[ -S socket ]] || fail "no stale socket was left"
        serve_on_socket
        expect_socket_to_serve
    done
    stop_server
    serve
    for _ in 1 2 3; do
        kill_server
        start_server proactor-serve --listen "127.0.0.1:$port" site
        expect_file /file site/file
    done
}

test_takes_no_live_socket() {
    echo kept >site/file
    serve_on_socket
    kill -STOP "$server_pid"
    expect_error 1 'unix:socket: address already in use' proactor-serve --listen unix:socket site
    kill -CONT "$server_pid"
    expect_socket_to_serve
}

test_removes_nothing_but_a_socket() {
    serve_on_socket
    kill_server
    echo kept >file
    mkdir folder
    mkfifo fifo
    ln -s socket link
    local name attempts=()
    for name in file folder fifo link; do
        (cd "$(mktemp -d -p .)" &&
            expect_error 1 'already in use' proactor-serve --listen "unix:../$name" ../site) &
        attempts+=($!)
    done
    for name in "${attempts[@]}"; do wait "$name"; done
    [[ $(<file) == kept && -d folder && -p fifo && -L link && -S socket ]] || fail "$(ls -l)"
}

# The lock stands for another server that has bound the socket and does not listen yet.
test_removes_no_socket_while_its_folder_is_locked() {
    needs flock
    serve_on_socket
    kill_server
    expect_error 1 "locked the socket's folder" flock . proactor-serve --listen unix:socket site
    [[ -S socket ]] || fail "the socket was removed"
}

test_leaves_the_socket_to_a_successor() {
    echo kept >site/file
    truncate -s 1G site/huge
    mkfifo download
    serve_on_socket
    fetch --unix-socket socket -o download http://localhost/huge 2>/dev/null &
    exec 4<download
    head -c 1 <&4 >/dev/null
    local first=$server_pid
    kill "$first"
    serve_on_socket 4>&-
    kill -0 "$first" || fail "it did not wait for the download"
    exec 4>&-
    wait "$first"
    expect_socket_to_serve
}

# with_sockets 'SOCKET, ...' COMMAND... runs the command as systemd would. Each is a Python expression.
with_sockets() {
    exec python3 -c "
import os, sys
from socket import *
os.closerange(3, 10)
sockets = [$1]
for number, each in enumerate(sockets, 3):
    assert each.fileno() == number
    each.set_inheritable(True)
os.environ.update(LISTEN_FDS=str(len(sockets)), LISTEN_PID=str(os.getpid()))
os.execvp(sys.argv[1], sys.argv[1:])" "${@:2}"
}

test_serves_on_every_inherited_socket() {
    needs python3 proactor-serve curl
    echo kept >site/file
    start_server with_sockets "create_server(('127.0.0.1', 0)), create_server('socket', family=AF_UNIX)" \
        proactor-serve --listen unix:unused site
    expect_text server.out '^serving site at unix:socket '
    expect_file /file site/file
    expect_socket_to_serve
    stop_server
    expect_text server.err 'listen is ignored'
    [[ -S socket && ! -e unused ]] || fail "the socket's file is not the server's to remove"
}

test_ignores_sockets_that_were_meant_for_another_process() {
    echo kept >site/file
    LISTEN_FDS=1 LISTEN_PID=$$ serve 3<site/file
    expect_file /file site/file
}

test_says_what_is_wrong_with_an_inherited_socket() {
    needs python3 proactor-serve
    # shellcheck disable=SC2016 # the inner shell expands it
    local inherit=(sh -c 'LISTEN_FDS=$0 LISTEN_PID=$$ exec proactor-serve --listen 127.0.0.1:0 site')
    expect_error 1 'inherited socket: not a socket' "${inherit[@]}" 1 3</dev/null
    expect_error 1 'inherited socket: .* not open' "${inherit[@]}" 1 3<&-
    expect_error 1 'LISTEN_FDS .* malformed' "${inherit[@]}" one
    export -f with_sockets
    expect_error 1 'not a listening stream socket' \
        bash -c 'with_sockets "socket(AF_INET, SOCK_DGRAM)" proactor-serve site'
}

# rotate DIRECTIVES runs the real logrotate on `log`.
rotate() {
    printf '%s {\nrotate 9\n%b\n}\n' "$scratch/log" "$1" >logrotate.conf
    chmod 600 logrotate.conf
    logrotate --force --state state logrotate.conf
}

logs() { grep -qs "GET /file?$1 " log; }

test_loses_no_line_when_logrotate_renames_the_log() {
    needs logrotate
    echo kept >site/file
    serve --log=log --threads 2
    local signal client count=0
    for signal in 'HUP create' 'USR1 nocreate' 'HUP nocreate'; do
        fetch --fail --no-globoff "http://127.0.0.1:$port/file?[$((count + 1))-$((count + 500))]" \
            >/dev/null &
        client=$!
        eventually logs $((count + 1))
        rotate "${signal#* }\npostrotate\nkill -${signal% *} $server_pid\nendscript"
        wait $client
        eventually server_has_closed "$scratch/log.1"
        count=$((count + 501))
        expect_status 200 "/file?$count"
        eventually logs $count
    done
    stop_server
    expect_equal "$(cat log log.? | sed -E 's/^127.*file\?([0-9]+) HTTP.* 200 5 .*"$/\1/' | sort -n)" \
        "$(seq $count)"
}

server_has_closed() { [[ -z $(find "/proc/$server_pid/fd" -lname "$1" 2>/dev/null) ]]; }

test_starts_the_log_afresh_when_logrotate_truncates_it() {
    needs logrotate
    echo kept >site/file
    serve --log=log
    expect_status 200 '/file?before'
    eventually logs before
    rotate copytruncate
    expect_status 200 '/file?after'
    eventually logs after
    expect_text log.1 'file\?before'
    expect_equal "$(head -c 9 log | tr '\0' _) $(wc -l <log)" "127.0.0.1 1"
}

test_keeps_the_old_log_if_it_cannot_open_a_new_one() {
    echo kept >site/file
    mkdir logs
    serve --log=logs/log
    mv logs/log log
    rmdir logs
    kill -HUP "$server_pid"
    eventually grep -q "cannot reopen the log 'logs/log': no such" server.err
    expect_status 200 '/file?after'
    eventually logs after
}

test_outlives_a_hangup_with_nothing_to_reload() {
    echo kept >site/file
    serve --log
    kill -HUP "$server_pid"
    kill -USR1 "$server_pid"
    expect_file /file site/file
    eventually grep -q 'GET /file' server.out
}

install_certificate() {
    cp "$1.pem" cert.pem
    cp "$1.key" key.pem
}

reload() {
    local count
    count=$(wc -l <server.err)
    kill -HUP "$server_pid"
    eventually has_said_more_than "$count"
    tail -n 1 server.err >said
}

has_said_more_than() { (($(wc -l <server.err) > $1)); }

test_takes_a_renewed_certificate_and_keeps_its_connections() {
    echo kept >site/file
    make_certificate old
    make_certificate new
    install_certificate old
    serve_https --threads 2 --timeout 3600 --header-timeout 3600
    mkfifo requests
    timeout "$patience" openssl s_client -quiet -verify_return_error -CAfile old.pem \
        -connect "127.0.0.1:$port" <requests >reply 2>/dev/null &
    local client=$!
    exec 4>requests
    printf 'GET /file HTTP/1.1\r\nHost: a\r\n\r\n' >&4
    eventually grep -q kept reply

    install_certificate new
    reload
    expect_text said "reloaded the certificate 'cert.pem'"
    for _ in 1 2 3 4; do expect_file /file site/file --cacert new.pem; done
    ! serves /file site/file --cacert old.pem || fail "it still presents the old certificate"
    printf 'GET /file HTTP/1.0\r\n\r\n' >&4
    wait $client
    expect_replies 200 200
}

expect_refusal() {
    reload
    expect_text said "keeping the old certificate: .*$1"
    expect_file /file site/file --cacert old.pem
}

test_keeps_the_old_certificate_if_the_new_one_is_bad() {
    echo kept >site/file
    make_certificate old
    make_certificate new
    install_certificate old
    serve_https
    cp new.pem cert.pem
    expect_refusal 'key.pem'
    install_certificate new
    head -c 300 new.pem >cert.pem
    expect_refusal 'cert.pem'
    openssl x509 -in new.pem -key new.key -days -1 -out cert.pem
    expect_refusal 'expired'
    rm cert.pem
    expect_refusal 'cert.pem'
    install_certificate new
    reload
    expect_file /file site/file --cacert new.pem
}

run_case "$@"
