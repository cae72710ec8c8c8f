#!/usr/bin/env bash
# The shared libraries as a plugin host or a run-time FFI uses them.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

expect_loadable() {
    needs readelf
    expect_equal "$(timeout "$patience" plugin-host "$1")" survived
    # The room for static TLS is shared with every other library that the host loads.
    local size
    size=$(readelf -lW "$1" | awk '$1 == "TLS" { print $6 }')
    ((${size:-0} <= 64)) || fail "$1 has $((size)) bytes of thread-local storage"
    readelf -d "$1" >dynamic
    expect_text dynamic NODELETE
}

test_the_core_library_loads_and_survives_dlclose() {
    expect_loadable "$BUILD_DIR/lib/libproactor.so"
}

test_the_tls_library_loads_and_survives_dlclose() {
    [[ -e $BUILD_DIR/lib/tls/libproactor-tls.so ]] || skip "TLS is not built"
    expect_loadable "$BUILD_DIR/lib/tls/libproactor-tls.so"
}

run_case "$@"
