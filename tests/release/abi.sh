#!/usr/bin/env bash
# The libraries keep the ABI of the baseline, and tools/abi would notice if they did not.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_matches_the_baseline() {
    needs abidiff abidw
    "$source_dir/tools/abi" "$BUILD_DIR"
}

# edit HEADER SED_SCRIPT, in the copy.
edit() {
    sed -Ei.before "$2" "include/proactor/$1"
    ! cmp -s "include/proactor/$1"{,.before} || fail "'$2' matches nothing in $1"
}

test_allows_additions_and_nothing_else() {
    needs abidiff abidw
    mkdir tools
    cp "$source_dir"/tools/{abi,common.sh} tools
    cp -R "$source_dir/include" .
    edit time.h '/ pro_sleep_until\(/d'
    edit handle.h '/^    PRO_HANDLE_OTHER$/d'
    edit types.h '/^#define PRO_IOVEC_MAX/d'
    edit address.h '/^#define PRO_ADDRESS_TEXT_SIZE/a #define PRO_UNWANTED 1'
    tools/abi --update "$BUILD_DIR"
    cp "$source_dir"/include/proactor/{time,handle,types}.h include/proactor
    tools/abi "$BUILD_DIR"

    edit address.h '/PRO_UNWANTED/d'
    edit time.h '/ pro_interval\(/d; s/pro_sleep\(pro_time/pro_sleep(int/'
    edit request.h 's/opaque\[[0-9]+\]/opaque[1]/'
    edit tls.h 's/bool require_tls13/int require_tls13/'
    edit ready.h 's/PRO_FAULT = 1 << 3/PRO_FAULT = 1 << 4/'
    edit buffered.h 's/(define PRO_DELIMITER_MAX) .*/\1 1/'
    ! tools/abi "$BUILD_DIR" >report || fail "the changes passed"
    local name
    for name in PRO_UNWANTED pro_interval 'pro_sleep\(' opaque require_tls13 PRO_FAULT \
        PRO_DELIMITER_MAX; do
        expect_text report "$name"
    done
}

run_case "$@"
