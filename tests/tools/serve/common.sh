# shellcheck shell=bash
# What the tests of proactor-serve share.
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.sh"

header_value() { sed -n "s/^$1: \(.*\)\r$/\1/p" headers; }

# serves TARGET FILE [CURL_ARG...] is expect_file as a condition.
serves() { fetch "${@:3}" "$scheme://127.0.0.1:$port$1" 2>/dev/null | cmp -s - "$2"; }

refuses_connections() { ! (connect) 2>/dev/null; }

# Reads the head of a 200 from descriptor 3, and not a byte more.
read_head() {
    local line
    read -r -t "$patience" line <&3
    expect_equal "$line" $'HTTP/1.1 200 OK\r'
    while [[ $line != $'\r' ]]; do
        read -r -t "$patience" line <&3
    done
}

# begin_download [TARGET] starts one that is too long for the socket's buffers.
# shellcheck disable=SC2120
begin_download() {
    (($#)) || truncate -s 1G site/huge
    connect
    printf 'GET %s HTTP/1.1\r\nHost: a\r\n\r\n' "${1:-/huge}" >&3
    read_head
}

# make_certificate NAME writes NAME.pem and NAME.key.
make_certificate() {
    needs openssl
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj "/CN=$1" \
        -addext subjectAltName=IP:127.0.0.1 -keyout "$1.key" -out "$1.pem" 2>/dev/null
}

# Serves with cert.pem and key.pem.
# shellcheck disable=SC2120
serve_https() {
    needs proactor-serve
    expect_error 1 'absent.pem|without OpenSSL' \
        proactor-serve --listen 127.0.0.1:0 --cert cert.pem --key absent.pem site
    ! grep -q 'without OpenSSL' stderr || skip "proactor-serve is built without OpenSSL"
    serve --cert cert.pem --key key.pem "$@"
    scheme=https
}
