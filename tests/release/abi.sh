#!/usr/bin/env bash
# The libraries keep the ABI of the baseline, and tools/abi would notice if they did not.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

test_matches_the_baseline() {
    needs abidiff abidw
    needs_every_library
    "$source_dir/tools/abi" "$BUILD_DIR"
}

# edit HEADER SED_SCRIPT, in the copy.
edit() {
    sed -Ei.before "$2" "include/proactor/$1"
    ! cmp -s "include/proactor/$1"{,.before} || fail "'$2' matches nothing in $1"
}

test_allows_additions_and_nothing_else() {
    needs abidiff abidw
    needs_every_library
    mkdir tools
    cp "$source_dir"/tools/{abi,common.sh} tools
    cp -R "$source_dir/include" .
    edit handle.h '/^    PRO_HANDLE_OTHER$/d'
    edit types.h '/^#define PRO_IOVEC_MAX/d'
    edit address.h '/^#define PRO_ADDRESS_TEXT_SIZE/a #define PRO_UNWANTED 1'
    tools/abi --update "$BUILD_DIR"
    expect_no_text abi/libproactor.abi pro_private
    sed -i "/^<elf-symbol name='pro_sleep_until'/d; /^<function-decl name='pro_sleep_until'/,/^<\/f/d" \
        abi/libproactor.abi
    expect_no_text abi/libproactor.abi pro_sleep_until
    cp "$source_dir"/include/proactor/{handle,types}.h include/proactor
    tools/abi "$BUILD_DIR"

    edit address.h '/PRO_UNWANTED/d'
    edit time.h '/ pro_interval\(/d; s/pro_sleep\(pro_time/pro_sleep(int/'
    edit request.h 's/opaque\[[0-9]+\]/opaque[1]/'
    edit tls.h 's/bool require_tls13/int require_tls13/'
    edit http_files.h 's/size_t open_file_limit/char open_file_limit/'
    edit curl.h 's/uint32_t transfer_limit/uint64_t transfer_limit/'
    edit sim.h 's/pro_time disk_latency/int disk_latency/'
    edit ready.h 's/PRO_FAULT = 1 << 3/PRO_FAULT = 1 << 4/'
    edit buffered.h 's/(define PRO_DELIMITER_MAX) .*/\1 1/'
    ! tools/abi "$BUILD_DIR" >report || fail "the changes passed"
    local name
    for name in PRO_UNWANTED pro_interval 'pro_sleep\(' opaque require_tls13 PRO_FAULT \
        PRO_DELIMITER_MAX open_file_limit transfer_limit disk_latency \
        'headers lack: pro_interval'; do
        expect_text report "$name"
    done
}

run_case "$@"
