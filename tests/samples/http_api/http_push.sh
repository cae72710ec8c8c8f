#!/usr/bin/env bash
# The WebSocket and the events of http-api, with real clients.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

here=$source_dir/tests/samples/http_api

# The package is often the system's, which the first Python on the path may not see.
find_python() {
    for python in /usr/bin/python3 python3; do
        ! "$python" -c 'import importlib.util as u; exit(not u.find_spec("websockets"))' 2>/dev/null || return 0
    done
    skip "Python's websockets is not installed"
}

start_secure_site() {
    needs https-push-site openssl
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
    cat certificate.pem key.pem >server.pem
    start_server https-push-site server.pem "$(<"$here/page.html")"
    scheme=https
}

needs_http2() {
    grep -q '^NGHTTP2_FOUND:INTERNAL=1' "$BUILD_DIR/CMakeCache.txt" || skip "HTTP/2 is not built"
}

stop_gracefully() {
    kill "$server_pid"
    expect_exit 0
}

echo_and_stop() {
    timeout "$patience" "$python" "$here/client.py" "${scheme/http/ws}://127.0.0.1:$port/ws" "$server_pid"
    expect_exit 0
}

test_python_gets_its_echoes_and_is_told_of_a_stop() {
    find_python
    start_server http-api 0
    echo_and_stop
}

test_python_does_the_same_over_tls() {
    find_python
    start_secure_site
    echo_and_stop
}

test_an_idle_websocket_holds_under_2_kib() {
    local count=${CONNECTIONS:-1000}
    needs python3
    [[ -r /proc/self/smaps_rollup && -r /proc/self/schedstat ]] || skip "it needs Linux's /proc"
    ! grep -q '^PROACTOR_SANITIZE:.*=.' "$BUILD_DIR/CMakeCache.txt" || skip "sanitizers pad memory"
    (($(ulimit -Hn) > count + 100)) || skip "too few descriptors are allowed"
    start_server http-api 0
    timeout "$patience" python3 -S "$here/idle.py" "$port" "$server_pid" "$count"
    stop_gracefully
}

# curl fails unless the stream ends properly.
check_events_with() {
    needs curl
    start_server http-api 0
    fetch "$1" --no-buffer -o stream "http://127.0.0.1:$port/events" &
    local subscriber=$!
    eventually grep -qs '^event: tick$' stream
    expect_status 200 /events "$1" --data-binary $'a\n\nevent: forged'
    expect_equal "$(<body)" 1
    expect_status 426 /ws "$1"
    stop_gracefully
    wait $subscriber
    expect_equal "$(grep -A3 '^data: a$' stream)" $'data: a\ndata: \ndata: event: forged'
}

test_events_reach_curl_over_http1_and_end_with_a_stop() {
    check_events_with --http1.1
}

test_events_reach_curl_over_http2_and_end_with_a_stop() {
    needs_http2
    check_events_with --http2-prior-knowledge
}

test_chromium_uses_http2_events_and_websocket() {
    needs chromium
    needs_http2
    start_secure_site
    local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
        --disable-background-networking --disable-component-update --no-proxy-server
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --ignore-certificate-errors
        --remote-debugging-pipe "--user-data-dir=$scratch/profile")
    ((EUID != 0)) || flags+=(--no-sandbox)
    # With a debugging pipe the browser runs until that closes, even if this script fails.
    HOME=$scratch timeout "$patience" chromium "${flags[@]}" "https://127.0.0.1:$port/" \
        3< <(eventually grep -q '^report: ' server.out) 4>/dev/null 2>browser.err || true
    expect_equal "$(sed -n 's/^report: //p' server.out)" \
        '[["0","é\n\nevent: forged"],["echo",true,4000,true]]'
    expect_text server.out '^GET /events HTTP/2.0$'
    stop_gracefully
}

run_case "$@"
