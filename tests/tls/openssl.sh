#!/usr/bin/env bash
# The tls-cat sample against OpenSSL's own client and server.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# make_certificate SUBJECT_ALT_NAME
make_certificate() {
    needs openssl tls-cat
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -addext "subjectAltName=$1" -keyout key.pem -out cert.pem 2>req.log
    head -c 300000 /dev/urandom >payload
}

server_said() { grep -aqE -- "$1" server.out; }

# Both servers take one connection. expect_server_exit STATUS
expect_server_exit() {
    local status=0
    wait "$server_pid" || status=$?
    server_pid=
    expect_equal $status "$1"
}

# start_ours INPUT_FILE
start_ours() {
    rm -f server.out
    tls-cat listen 0 cert.pem key.pem <"$1" >server.out 2>server.err &
    server_pid=$!
    eventually server_has_spoken
    port=$(sed -En '1s/.*:([0-9]+) \(.*/\1/p' server.out)
}

start_theirs() {
    : >server.out
    openssl s_server -accept 127.0.0.1:0 -naccept 1 -cert cert.pem -key key.pem "$@" \
        <&0 >server.out 2>server.err &
    server_pid=$!
    eventually server_said '^ACCEPT .*:[0-9]+$'
    port=$(sed -En 's/^ACCEPT .*:([0-9]+)$/\1/p' server.out)
}

s_client() {
    timeout "$patience" openssl s_client -connect "127.0.0.1:$port" -CAfile cert.pem \
        -verify_return_error -verify_ip 127.0.0.1 "$@"
}

# A pipe that stays open on descriptor 4, as input that has not ended.
open_input() {
    rm -f input
    mkfifo input
    exec 4<>input
}

test_serves_s_client_in_both_versions() {
    make_certificate IP:127.0.0.1
    local version
    for version in 2 3; do
        start_ours payload
        s_client -quiet -tls1_$version </dev/null >received 2>client.err
        cmp payload received
        expect_no_text client.err 'unexpected eof'
        expect_server_exit 0
        expect_text server.err "^TLSv1.$version, "
    done
}

test_takes_an_upload_from_s_client() {
    make_certificate IP:127.0.0.1
    open_input
    start_ours input 4>&-
    s_client -nocommands <payload >client.out 2>&1 4>&- &
    eventually cmp -s -i "0:$(head -n1 server.out | wc -c)" payload server.out
    exec 4>&-
    wait $!
    expect_server_exit 0
}

test_follows_a_key_update_and_reports_a_killed_client() {
    make_certificate IP:127.0.0.1
    mkfifo commands
    open_input
    start_ours input
    openssl s_client -connect "127.0.0.1:$port" <commands >client.out 2>&1 &
    local client=$!
    exec 5>commands
    echo K >&5
    eventually grep -q KEYUPDATE client.out
    echo "under the new key" >&5
    eventually server_said '^under the new key$'
    echo "and back" >&4
    eventually grep -q '^and back$' client.out
    kill -KILL $client
    expect_server_exit 1
    expect_text server.err 'ended without a TLS shutdown'
}

test_refuses_tls_1_1() {
    make_certificate IP:127.0.0.1
    start_ours /dev/null
    if s_client -tls1_1 -cipher DEFAULT@SECLEVEL=0 </dev/null >client.out 2>&1; then
        fail "TLS 1.1 was accepted"
    fi
    expect_text client.out 'alert protocol version'
    expect_server_exit 1
}

test_fetches_from_s_server_in_both_versions() {
    make_certificate IP:127.0.0.1
    local version
    for version in 2 3; do
        start_theirs -WWW -tls1_$version
        printf 'GET /payload HTTP/1.0\r\n\r\n' |
            timeout "$patience" tls-cat connect "127.0.0.1:$port" cert.pem >received 2>client.err
        tail -c 300000 received | cmp payload -
        expect_text client.err "^TLSv1.$version, "
        expect_server_exit 0
    done
}

test_refuses_s_server_when_untrusted_or_misnamed() {
    make_certificate DNS:other.test
    start_theirs -www
    expect_error 1 'certificate not accepted: self-signed' tls-cat connect "127.0.0.1:$port"
    expect_server_exit 0
    start_theirs -www
    expect_error 1 'not accepted: IP address mismatch' tls-cat connect "127.0.0.1:$port" cert.pem
    expect_server_exit 0
    expect_text server.err 'alert bad certificate'
}

test_refuses_an_anonymous_server_that_the_system_allows() {
    make_certificate IP:127.0.0.1
    printf '%s\n' 'openssl_conf = a' '[a]' 'ssl_conf = b' '[b]' 'system_default = c' '[c]' \
        'CipherString = ALL:@SECLEVEL=0' >lax.cnf
    start_theirs -www -tls1_2 -cipher aNULL:@SECLEVEL=0
    OPENSSL_CONF=lax.cnf expect_error 1 'showed no certificate' \
        tls-cat connect "127.0.0.1:$port" cert.pem </dev/null
    expect_server_exit 0
}

descriptor_of_key() { find "/proc/$server_pid/fd" -lname '*/slow.pem' -printf %f | grep .; }

test_keeps_the_key_file_from_child_processes() {
    make_certificate IP:127.0.0.1
    mkfifo slow.pem
    tls-cat listen 0 cert.pem slow.pem >server.out 2>server.err &
    server_pid=$!
    exec 4>slow.pem
    local flags close_on_exec=02000000
    flags=$(awk '/^flags/ { print $2 }' "/proc/$server_pid/fdinfo/$(eventually descriptor_of_key)")
    ((flags & close_on_exec)) || fail "the key file is open with the flags $flags"
    exec 4>&-
    expect_server_exit 1
}

run_case "$@"
