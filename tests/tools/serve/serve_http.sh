#!/usr/bin/env bash
# What proactor-serve answers to well-behaved clients.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"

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

test_sends_precompressed_files() {
    needs gzip
    seq 100000 >site/a.txt
    gzip --keep site/a.txt
    serve
    expect_file /a.txt site/a.txt
    expect_header 'Vary: Accept-Encoding'
    expect_file /a.txt site/a.txt --compressed
    expect_header 'Content-Encoding: gzip'
    expect_header "Content-Length: $(wc -c <site/a.txt.gz)"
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

test_sends_ranges_of_small_and_huge_files() {
    seq 5000 >site/small
    truncate -s 5G site/huge
    printf end >>site/huge
    serve
    expect_status 206 /small -r 2-19999
    expect_header 'Content-Range: bytes 2-19999/23893'
    cmp body <(head -c 20000 site/small | tail -c +3)
    expect_status 206 /huge -r -3
    expect_header 'Content-Range: bytes 5368709120-5368709122/5368709123'
    expect_equal "$(<body)" end
    expect_status 416 /huge -r 5368709123-
    expect_header 'Content-Range: bytes */5368709123'
}

test_tells_versions_of_one_second_apart() {
    echo one >site/file
    touch -d '2020-02-03 04:05:06.1 UTC' site/file
    touch -d 2099-01-01 site/future
    serve --threads 1 # each has its own cache, so one may see the change before another
    expect_status 200 /file
    expect_header 'Last-Modified: Mon, 03 Feb 2020 04:05:06 GMT'
    local tag
    tag=$(header_value ETag)
    expect_status 304 /file -H "If-None-Match: $tag"
    expect_header "ETag: $tag"
    echo two >site/file
    touch -d '2020-02-03 04:05:06.2 UTC' site/file
    eventually serves /file site/file -H "If-None-Match: $tag"
    expect_file /file site/file -r 1- -H "If-Range: $tag"
    expect_status 200 /future
    expect_no_text headers '^Last-Modified: .* 2099 '
}

test_lets_wget_resume_and_mirror() {
    needs wget
    mkdir -p 'site/a b/é'
    head -c 100K /dev/urandom >site/large
    echo odd >'site/a b/é/50% #1?.txt'
    serve --list --log=log
    local wget=(wget --no-config --no-proxy -q --tries 1 --timeout "$patience")
    head -c 777 site/large >large
    "${wget[@]}" --continue "http://127.0.0.1:$port/large"
    cmp large site/large
    "${wget[@]}" --timestamping "http://127.0.0.1:$port/large"
    "${wget[@]}" -r -nH -P copy -R 'index.html*' --restrict-file-names=nocontrol \
        "http://127.0.0.1:$port/"
    diff -r site copy
    stop_server
    expect_text log '"GET /large HTTP/1.1" 206 101623 '
    expect_text log '"GET /large HTTP/1.1" 304 0 '
}

test_lists_names_in_the_order_people_expect() {
    touch site/{a10,A9,a09b,a100000000000000000000,a,a9,b1} site/$'\xe2\x80\x8b'
    serve --list
    expect_status 200 /
    expect_equal "$(sed -En 's/.*">(.*)<\/a>.*/\1/p' body | xargs)" \
        $'a A9 a9 a09b a10 a100000000000000000000 b1 \xef\xbf\xbd'
}

test_lists_folders() {
    mkdir -p 'site/<b>/'{zoo,empty} site/indexed outside
    echo index >site/indexed/index.html
    cd 'site/<b>'
    touch Beta .hidden '"><script>&.txt' javascript:x $'bad\xff\n' 日本語
    truncate -s 1536 alpha
    touch -d '2020-02-03 04:05 UTC' alpha
    ln -s zoo link
    ln -s ../../outside out
    ln -s absent dangling
    mkfifo fifo
    cd "$scratch"
    serve --list
    expect_status 200 /%3Cb%3E/
    expect_header 'Content-Type: text/html; charset=utf-8'
    expect_equal "$(sed -En 's/.*href="([^"]*)".*/\1/p' body | xargs)" "../ empty/ link/ zoo/ \
%22%3E%3Cscript%3E%26.txt alpha bad%FF%0A Beta javascript%3Ax %E6%97%A5%E6%9C%AC%E8%AA%9E"
    expect_text body '<h1>Index of /&lt;b&gt;/</h1>'
    expect_text body '>&quot;&gt;&lt;script&gt;&amp;.txt<'
    expect_text body '>日本語<'
    expect_text body '>alpha</a></td><td>1.5 KiB</td><td>2020-02-03 04:05<'
    expect_no_text body '<b>|<script'
    expect_status 200 /%3Cb%3E/empty/
    expect_text body 'is empty'
    expect_status 200 /
    expect_no_text body '\.\./'
    expect_file /indexed/ site/indexed/index.html
    expect_status 403 /%3Cb%3E/out/
    expect_status 404 /absent/
}

test_logs_each_request_as_one_line_of_text() {
    echo hello >site/file
    serve --log --threads 2
    expect_status 200 '/file?a=%0a' -A $'say "\\\xc3\xa9"' -e http://localhost/
    eventually grep -q '/file' server.out
    send_raw 'HEAD /\xff" HTTP/1.0\r\n\r\n'
    send_raw '\x1b[2J\r\n\r\n'
    stop_server
    expect_text server.out '^127.0.0.1 - - \[[0-9]{2}/[A-Z][a-z]{2}/[0-9]{4}:[0-9:]{8} \+0000\] "'
    tail -n +2 server.out | cut -d' ' -f6- | sort | diff - <(
        cat <<'END'
"-" 400 77 "-" "-"
"GET /file?a=%0a HTTP/1.1" 200 6 "http://localhost/" "say \x22\x5C\xC3\xA9\x22"
"HEAD /\xFF\x22 HTTP/1.0" 404 0 "-" "-"
END
    )
    expect_error 1 "cannot log to 'absent/log': no such" \
        proactor-serve --listen 127.0.0.1:0 --log=absent/log site
}

test_speaks_https() {
    needs openssl proactor-serve
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>/dev/null
    expect_error 1 'absent.pem|without OpenSSL' \
        proactor-serve --listen 127.0.0.1:0 --cert cert.pem --key absent.pem site
    ! grep -q 'without OpenSSL' stderr || skip "proactor-serve is built without OpenSSL"
    echo small >site/small
    head -c 3M /dev/urandom >site/large
    serve --cert cert.pem --key key.pem
    expect_text server.out "at https://127.0.0.1:$port/"
    ! fetch "http://127.0.0.1:$port/small" 2>/dev/null | grep small || fail "served in the clear"
    scheme=https
    expect_file /small site/small --cacert cert.pem --tls-max 1.2
    expect_file /large site/large --cacert cert.pem
    expect_status 206 /large -r 70000- --cacert cert.pem
    cmp body <(tail -c +70001 site/large)
    # s_client fails unless the stream ends with a TLS shutdown.
    printf 'GET /small HTTP/1.1\r\nHost: a\r\n\r\nGET /absent HTTP/1.0\r\n\r\n' |
        timeout "$patience" openssl s_client -quiet -CAfile cert.pem -connect "127.0.0.1:$port" >reply
    expect_replies 200 404
}

run_case "$@"
