#!/usr/bin/env bash
# proactor-serve over HTTP/2, with real clients.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"

h2=--http2-prior-knowledge

needs_http2() {
    curl --version | grep -q ' HTTP2' || skip "curl has no HTTP/2"
    send_raw 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n' 'these are no settings'
    ! grep -aq '^HTTP/1.1 505' reply || skip "proactor-serve is built without nghttp2"
}

test_answers_as_it_does_over_http1() {
    mkdir site/folder
    touch site/folder/{1..1000}
    head -c 3M /dev/urandom >site/large
    echo small >site/small.txt
    serve --list --log=log
    needs_http2
    expect_file /small.txt site/small.txt $h2 -A agent
    expect_text headers '^HTTP/2 200'
    expect_header 'content-type: text/plain; charset=utf-8'
    expect_status 304 /small.txt $h2 -H "If-None-Match: $(header_value etag)"
    expect_file /large site/large $h2
    expect_status 206 /large -r 70000- $h2
    cmp body <(tail -c +70001 site/large)
    expect_status 200 /large --head $h2
    expect_header 'content-length: 3145728'
    fetch "http://127.0.0.1:$port/folder/" >listing
    expect_file /folder/ listing $h2
    expect_status 301 /folder $h2
    expect_status 400 /../secret $h2
    expect_status 404 /absent $h2
    expect_status 405 /large -X DELETE $h2
    expect_status 414 "/$(printf '%08192d' 0)" $h2
    stop_server
    expect_text log '^127.0.0.1 .* "GET /small.txt HTTP/2.0" 200 6 "-" "agent"$'
    expect_text log '"GET /large HTTP/2.0" 200 3145728 '
}

test_is_chosen_by_alpn_even_after_a_reload() {
    head -c 1M /dev/urandom >site/large
    serve
    needs_http2
    stop_server
    make_certificate cert
    mv cert.key key.pem
    serve_https
    expect_file /large site/large --cacert cert.pem --http1.1
    expect_text headers '^HTTP/1.1 200'
    expect_file /large site/large --cacert cert.pem --http2
    expect_text headers '^HTTP/2 200'
    kill -HUP "$server_pid"
    eventually grep -q reloaded server.err
    expect_file /large site/large --cacert cert.pem --http2
    expect_text headers '^HTTP/2 200'
}

test_bears_many_streams_from_h2load() {
    needs h2load
    head -c 1K /dev/urandom >site/1
    head -c 20K /dev/urandom >site/2
    head -c 100K /dev/urandom >site/3
    serve --threads 2
    needs_http2
    timeout "$patience" h2load -n 1200 -c 4 -m 100 "http://127.0.0.1:$port/"{1,2,3} >report
    expect_text report '^status codes: 1200 2xx'
    expect_text report "\\($((400 * 121 * 1024))\\) data"
}

test_finishes_a_download_before_it_stops() {
    truncate -s 32M site/large
    mkfifo download
    serve --timeout 3600
    needs_http2
    fetch $h2 -o download "http://127.0.0.1:$port/large" &
    local client=$!
    exec 4<download
    dd bs=1 count=1 status=none <&4 >/dev/null
    kill "$server_pid"
    eventually refuses_connections
    expect_equal "$(wc -c <&4)" $(((32 << 20) - 1))
    wait $client
    expect_exit 0
}

run_case "$@"
