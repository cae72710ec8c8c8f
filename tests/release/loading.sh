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

test_the_optional_libraries_load_and_survive_dlclose() {
    local library found=("$BUILD_DIR"/lib/*/libproactor-*.so)
    [[ -e ${found[0]} ]] || skip "no optional library is built"
    for library in "${found[@]}"; do
        expect_loadable "$library"
    done
}

run_case "$@"
