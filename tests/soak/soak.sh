#!/usr/bin/env bash
# proactor-serve, with and without TLS, and the proxy, side by side for SOAK_SECONDS.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

seconds=${SOAK_SECONDS:-2}
timeout_ms=$((seconds < 20 ? seconds * 150 : 4000))
timeout=$((timeout_ms / 1000)).$(printf %03d $((timeout_ms % 1000)))
descriptor_cap=256
memory_cap=$((128 << 20))
declare -A servers ports clients

end_all() {
    local status=$?
    kill -KILL "${servers[@]}" "${clients[@]}" 2>/dev/null || true
    ((status == 0)) || tail -n 20 ./*/server.err >&2 || true
    server_pid=
    clean_up
}

# launch NAME COMMAND... starts a server in a folder of that name.
launch() {
    mkdir "$1"
    cd "$1"
    start_server "${@:2}"
    servers[$1]=$server_pid ports[$1]=$port
    cd ..
}

test_serves_every_byte_in_flat_memory() {
    needs soak-clients openssl prlimit
    trap end_all EXIT
    local name size caps=(prlimit "--nofile=$descriptor_cap")
    # A sanitizer maps terabytes.
    grep -q '^PROACTOR_SANITIZE:.*=.' "$BUILD_DIR/CMakeCache.txt" || caps+=("--data=$memory_cap")
    head -c 6000000 /dev/urandom >payload
    for size in 1000 40000 300000 6000000; do
        head -c $size payload >site/$size
    done
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=soak \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem 2>req.log

    local serve=(proactor-serve --listen 127.0.0.1:0 --threads 2 --timeout "$timeout")
    launch http "${caps[@]}" "${serve[@]}" --log=/dev/null ../site
    launch https "${caps[@]}" "${serve[@]}" --cert ../cert.pem --key ../key.pem ../site
    launch origin echo-fibers 0
    launch proxy "${caps[@]}" proxy 0 "127.0.0.1:${ports[origin]}" --idle "$timeout"

    for name in http https proxy; do
        soak-clients $name "${ports[$name]}" "${servers[$name]}" $descriptor_cap $timeout_ms \
            "$seconds" &
        clients[$name]=$!
    done
    for name in http https proxy; do
        wait "${clients[$name]}" || fail "the soak of $name"
        unset "clients[$name]"
        server_pid=${servers[$name]}
        kill "$server_pid"
        cd $name
        expect_exit 0
        cd ..
        unset "servers[$name]"
    done
    disown "${servers[origin]}"
}

run_case "$@"
