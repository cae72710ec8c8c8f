#!/usr/bin/env bash
# What proactor-serve sends to well-behaved clients.
# shellcheck source=tests/programs/harness.sh
source "$(dirname "$0")/harness.sh"

test_sends_files_of_every_size() {
    serve
    expect_equal "$(<server.out)" "serving site at http://127.0.0.1:$port/ ($PROACTOR_BACKEND)"
    local size
    for size in 0 1 1024 32767 32768 32769 1048577 20000000; do
        head -c $size /dev/urandom >site/file
        expect_file /file site/file
        expect_header "Content-Length: $size"
    done
    expect_text headers '^Date: [A-Z][a-z]{2}, [0-9]{2} [A-Z][a-z]{2} [0-9]{4} [0-9:]{8} GMT'
}

test_decodes_paths_and_ignores_queries() {
    mkdir site/sub
    echo spaced >'site/a b+c%.txt'
    echo accented >site/sub/é
    echo dotted >site/..dots
    ln -s ../..dots site/sub/link
    serve
    expect_file /a%20b+c%25.txt 'site/a b+c%.txt'
    expect_file /sub/%C3%a9 site/sub/é
    expect_file '/..dots?x=/../%zz' site/..dots
    expect_file //sub/./../sub//.././..dots site/..dots
    expect_file /sub/link site/..dots
    expect_file / site/..dots --request-target 'http://localhost/..dots?x'
}

test_serves_indexes_and_redirects_folders() {
    mkdir site/docs site/bare site/$'a b\r\nX: y'
    echo top >site/index.html
    echo docs >site/docs/index.html
    serve
    expect_file / site/index.html
    expect_header 'Content-Type: text/html'
    expect_file /docs/ site/docs/index.html
    expect_file /docs/.. site/index.html
    expect_file /docs site/docs/index.html --location
    expect_status 301 '/docs?page=a%20b'
    expect_header 'Location: /docs/?page=a%20b'
    expect_status 301 //docs
    expect_header 'Location: /docs/'
    expect_status 301 /a%20b%0d%0aX:%20y
    expect_header 'Location: /a%20b%0D%0AX:%20y/'
    expect_status 403 /bare/
    expect_status 404 /absent/
    expect_status 404 /index.html/
}

test_names_media_types() {
    serve
    local name type
    while read -r name type; do
        touch "site/$name"
        expect_status 200 "/$name"
        expect_header "Content-Type: $type"
    done <<'END'
a.atom application/atom+xml
a.css text/css
a.min.js text/javascript; charset=utf-8
A.JPG image/jpeg
a.svg image/svg+xml
a.txt text/plain; charset=utf-8
a.wasm application/wasm
a.zst application/zstd
a.unknown application/octet-stream
html application/octet-stream
END
}

test_head_has_the_length_but_no_body() {
    truncate -s 5G site/huge
    serve
    send_raw 'HEAD /huge HTTP/1.1\r\nHost: a\r\n\r\n' 'HEAD /absent HTTP/1.0\r\n\r\n'
    expect_replies 200 404
    expect_text reply '^Content-Length: 5368709120'
    expect_no_text reply $'(^|[^\r])$'
}

test_keeps_connections_alive() {
    echo small >site/small
    head -c 1M /dev/urandom >site/large
    serve
    local url=http://127.0.0.1:$port
    expect_equal "$(fetch -w '%{http_code}:%{num_connects} ' -o 1 "$url/large" -o 2 "$url/absent" \
        -o 3 "$url/small")" "200:1 404:0 200:0 "
    send_raw 'GET /small HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n' \
        'GET /small HTTP/1.0\r\nConnection: keep-alive\r\n\r\n' \
        'GET /small HTTP/1.0\r\n\r\n' 'GET /small HTTP/1.0\r\n\r\n'
    expect_replies 200 200 200
    expect_equal "$(grep -a ^Connection reply | tr -d '\r' | cut -d' ' -f2 | xargs)" \
        "keep-alive keep-alive close"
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

test_takes_a_request_byte_by_byte() {
    echo whole >site/file
    serve
    connect
    local request=$'GET /file HTTP/1.1\r\nhOsT: a\r\nConnection: close\r\n\r\n' i
    for ((i = 0; i < ${#request}; i++)); do
        printf %s "${request:i:1}" >&3
        sleep 0.002
    done
    read_until_closed
    expect_replies 200
    expect_text reply '^whole$'
}

# Starts a download that is too long for the socket's buffers.
begin_download() {
    truncate -s 1G site/huge
    connect
    printf 'GET /huge HTTP/1.1\r\nHost: a\r\n\r\n' >&3
    local line
    read -r -t $patience line <&3
    expect_equal "$line" $'HTTP/1.1 200 OK\r'
}

test_ends_the_connection_when_a_file_shrinks() {
    serve --timeout 3600
    begin_download
    truncate -s 0 site/huge
    read_until_closed
    (($(wc -c <reply) < 1 << 30)) || fail "the body was padded"
    expect_file /huge site/huge
}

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
    serve --timeout 1
    local idle
    idle=$(server_descriptors)
    begin_download
    eventually server_descriptors_are "$idle"
}

# On a busy machine a run can end before any request does, and is then repeated.
has_completed_requests() {
    wrk -t 1 -c 64 -d 1s --timeout "${patience}s" "http://127.0.0.1:$port/$1" >report
    expect_no_text report 'Socket errors|Non-2xx'
    grep -Eq '^ +[1-9][0-9]* requests in' report
}

test_bears_load_from_wrk() {
    needs wrk
    head -c 1K /dev/urandom >site/small
    head -c 256K /dev/urandom >site/large
    serve
    local idle file
    idle=$(server_descriptors)
    for file in small large; do
        eventually has_completed_requests $file
        expect_file /$file site/$file
    done
    eventually server_descriptors_are "$idle"
}

run_case "$@"
