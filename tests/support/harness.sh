# shellcheck shell=bash
# What the end-to-end scripts share. Each is run as: BUILD_DIR=build bash SCRIPT CASE [BACKEND]
set -Eeuo pipefail
export LC_ALL=C
unset PROACTOR_BACKEND PROACTOR_BUILD_DIR

# shellcheck disable=SC2034 # used by the scripts that source this one
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD_DIR=$(cd "$BUILD_DIR" && pwd)
PATH=$BUILD_DIR/bin:$PATH
patience=${PATIENCE:-120} # seconds; reached only by a test that is failing
# shellcheck disable=SC2034
reactor=${REACTOR:-epoll} # the best backend of this build but for io_uring
server_pid=
scheme=http

fail() {
    echo "FAILED: $*" >&2
    local frame=0
    while caller $((frame++)) >&2; do :; done
    exit 1
}

skip() {
    echo "Skipped: $*"
    exit 77
}

needs() {
    local program
    for program; do
        type -P "$program" >/dev/null || skip "$program is not built or not installed"
    done
}

# Asks the kernel and the build, not the library, so that a broken backend fails instead of skipping.
has_io_uring() { [[ ${HAVE_LIBURING:-1} == 1 ]] && uring-gate probe; }

project_version() { sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$BUILD_DIR/CMakeCache.txt"; }

# Installs and then moves the tree to `prefix`, since nothing may depend on where it was put.
install_components() {
    local component
    for component; do
        cmake --install "$BUILD_DIR" --prefix "$scratch/first" --component "$component" >/dev/null
    done
    mv first prefix
}

# For a test that makes a build of its own.
compile_cheaply() {
    export CFLAGS="-O0 -g0 -pipe"
    ! type -P ninja >/dev/null || export CMAKE_GENERATOR=Ninja
}

expect_equal() { [[ $1 == "$2" ]] || fail "expected '$2' but got '$1'"; }

# expect_text FILE REGEX, and its opposite.
expect_text() { grep -Eaq -- "$2" "$1" || fail "no '$2' in: $(head -c 4000 "$1")"; }
expect_no_text() { ! grep -Ea -- "$2" "$1" || fail "found '$2' in $1"; }

# expect_error STATUS REGEX COMMAND...: it exits so, says so on standard error, and prints nothing.
expect_error() {
    local status=0
    timeout "$patience" "${@:3}" >stdout 2>stderr || status=$?
    expect_text stderr "$2"
    expect_equal $status "$1"
    expect_equal "$(<stdout)" ""
}

eventually() {
    local deadline=$((SECONDS + patience))
    until "$@"; do
        ((SECONDS < deadline)) || fail "still not true: $*"
        sleep 0.02
    done
}

server_is_alive() { kill -0 "$server_pid" 2>/dev/null; }

server_has_spoken() {
    server_is_alive || fail "the server exited"
    [[ -s server.out ]]
}

# Starts a server, waits for its first line, and sets `port` from that.
start_server() {
    rm -f server.out
    "$@" >server.out 2>server.err &
    server_pid=$!
    eventually server_has_spoken
    port=$(sed -En 's/.*:([0-9]+)\/? \(.*\)$/\1/p' server.out)
}

# expect_exit STATUS waits for the server to end.
expect_exit() {
    local status=0
    wait "$server_pid" || status=$?
    server_pid=
    expect_equal $status "$1"
    expect_no_text server.err 'Sanitizer|runtime error'
}

# proactor-serve stops gracefully, and the samples die of the signal. Any other status means a crash.
stop_server() {
    local expected=143
    ! grep -aq '^serving .* at ' server.out || expected=0
    exec 3>&-
    kill "$server_pid" || fail "the server exited by itself"
    expect_exit $expected
}

# Opens descriptor 3 to the server.
connect() { exec 3<>"/dev/tcp/127.0.0.1/$port"; }

# The server's sockets and scratch files. The library keeps some pipes for reuse.
server_descriptors() {
    find "/proc/$server_pid/fd" -lname 'socket:*' -o -lname "$scratch/*" 2>/dev/null | wc -l || true
}
server_descriptors_are() { [[ $(server_descriptors) == "$1" ]]; }

# shellcheck disable=SC2120 # some scripts give it no options
serve() {
    needs proactor-serve curl
    start_server proactor-serve --listen 127.0.0.1:0 "$@" site
}

fetch() { curl -q -sS --noproxy '*' --globoff --path-as-is --max-time "$patience" "$@"; }

# expect_status STATUS TARGET [CURL_ARG...] leaves the reply in the files `headers` and `body`.
expect_status() {
    local status
    : >body
    status=$(fetch -D headers -o body -w '%{http_code}' "${@:3}" "$scheme://127.0.0.1:$port$2")
    [[ $status == "$1" ]] || fail "${2:0:100}: expected $1 but got $status"
}

expect_file() {
    expect_status 200 "$1" "${@:3}"
    cmp body "$2"
}

expect_header() { grep -Fxq -- "$1"$'\r' headers || fail "no '$1' in: $(<headers)"; }

read_until_closed() { timeout "$patience" cat <&3 >reply; }

# Sends its arguments, with backslash escapes, and keeps in `reply` all that comes before the close.
send_raw() {
    connect
    # Bash writes line by line, and a server that was asked to close may do so between two lines.
    printf '%b' "$@" >"$scratch/raw_request"
    cat "$scratch/raw_request" >&3
    read_until_closed
    exec 3>&-
}

expect_replies() {
    expect_equal "$(grep -aoE 'HTTP/1\.1 [0-9]{3} ' reply | cut -d' ' -f2 | xargs)" "$*"
}

clean_up() {
    local status=$?
    [[ -z $server_pid ]] || kill -KILL "$server_pid" 2>/dev/null || true
    ((status == 0)) || [[ ! -s $scratch/server.err ]] || cat "$scratch/server.err" >&2
    rm -rf "$scratch"
}

# Runs one case in a scratch folder that holds an empty `site`.
run_case() {
    if [[ ${2:-default} != default ]]; then
        [[ $2 != uring ]] || has_io_uring || skip "io_uring is not available"
        export PROACTOR_BACKEND=$2
    fi
    scratch=$(realpath "$(mktemp -d)")
    trap clean_up EXIT
    trap 'echo "FAILED at ${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND" >&2' ERR
    cd "$scratch"
    mkdir site
    "test_$1"
    [[ -z $server_pid ]] || stop_server
}
