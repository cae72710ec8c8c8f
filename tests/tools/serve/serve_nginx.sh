#!/usr/bin/env bash
# Where the RFCs leave a choice, proactor-serve answers as nginx does.
# shellcheck source=tests/tools/serve/common.sh
source "$(dirname "$0")/common.sh"
PATH=$PATH:/usr/sbin

# On the port that our server was given, at a second loopback address.
start_nginx() {
    cat >nginx.conf <<END
daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}
http {
    access_log off; max_ranges 1; absolute_redirect off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server { listen 127.0.0.2:$port; root site; }
}
END
    nginx -p "$scratch" -c nginx.conf -e stderr &
    nginx_pid=$!
    trap 'kill $nginx_pid; clean_up' EXIT
    eventually nginx_is_ready
}

nginx_is_ready() {
    kill -0 "$nginx_pid" || fail "nginx exited"
    [[ -s nginx.pid ]]
}

# Each is a request line and its headers, parted by "|". TAG stands for the file's ETag.
cases() {
    local value when='Mon, 03 Feb 2020 04:05:06 GMT'
    local earlier=${when/04:/03:} later=${when/04:/05:}
    for value in 0-0 0- 3-5 9- 10- 5-99 5-2 -3 -0 -99 - '' ' 1 - 2 ' a-b 1-2x 1 0-1,3-4 0-1,20-30 \
        20-,30- --1; do
        echo "GET /file|Range: bytes=$value"
    done
    for value in TAG W/TAG '"other"' '"a", TAG' 'TAG , "b"' '*' TAGx; do
        echo "GET /file|If-None-Match: $value"
        echo "GET /file|If-Match: $value"
        echo "GET /file|If-Range: $value|Range: bytes=1-2"
    done
    for value in "$when" "$earlier" "$later" 'Monday, 03-Feb-20 04:05:06 GMT' \
        'Mon Feb  3 04:05:06 2020'; do
        echo "GET /file|If-Modified-Since: $value"
        echo "GET /file|If-Unmodified-Since: $value"
        echo "GET /file|If-Range: $value|Range: bytes=1-2"
    done
    cat <<END
GET /file|Range: BYTES=1-2
GET /file|Range: lines=1-2
GET /file|Range: bytes=1-2|Range: bytes=3-4
HEAD /file|Range: bytes=1-2
GET /empty|Range: bytes=0-
GET /empty|Range: bytes=-1
GET /empty|Range: bytes=1-
GET /file|If-Modified-Since: yesterday
GET /file|If-None-Match: "other"|If-Modified-Since: $when
GET /file|If-None-Match: TAG|Range: bytes=1-2
GET /file|If-Range: "other"|Range: bytes=99-
GET /absent|If-None-Match: *
GET /file|Host: b
GET /file|Content-Length: x
END
    printf 'GET %s\n' /file /file/ /empty /docs '/docs?a=b' /docs/ /docs/. /bare/ /absent/ /fifo \
        //docs//../file /docs%2f..%2ffile /../file /file%00 /%zz /caf%C3%A9 /café \
        http://a/file
    printf '%s /file\n' HEAD POST PUT DELETE OPTIONS TRACE BREW get
    printf 'POST %s\n' /absent /docs
}

# ask HOST TAG CASE prints the status, the headers that must agree, and a file's bytes.
ask() {
    local request=${3//TAG/$2} line
    request="${request%%|*} HTTP/1.0|Host: a${request#"${request%%|*}"}||"
    exec 3<>"/dev/tcp/$1/$port"
    echo -n "${request//|/$'\r\n'}" >&3
    local status name shown=(Content-Range Location)
    local -A values=()
    read -r -t "$patience" _ status _ <&3
    ((status >= 300)) || shown+=(Content-Length Accept-Ranges Last-Modified)
    while read -r -t "$patience" line <&3 && [[ $line != $'\r' ]]; do
        values[${line%%:*}]=${line%$'\r'}
    done
    line=
    ((status >= 300)) || read -r -t "$patience" line <&3 || true
    echo -n "$3 => $status"
    for name in "${shown[@]}"; do echo -n " ${values[$name]:-}"; done
    echo " $line"
}

answers_of() {
    local tag request
    fetch -I "http://$1:$port/file" >headers
    tag=$(header_value ETag)
    while IFS= read -r request; do
        ask "$1" "$tag" "$request"
    done < <(cases)
}

test_gives_the_same_answers() {
    needs nginx
    mkdir site/docs site/bare
    printf 0123456789 | tee site/file site/café >site/docs/index.html
    touch site/empty
    touch -d '2020-02-03 04:05:06 UTC' site/{file,empty,café,docs/index.html}
    mkfifo site/fifo
    serve
    start_nginx
    answers_of 127.0.0.2 >theirs
    answers_of 127.0.0.1 >ours
    diff theirs ours
    expect_text ours 'bytes=3-5 => 206 .*bytes 3-5/10.* 345$'
}

run_case "$@"
