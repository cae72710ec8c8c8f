#!/usr/bin/env bash
# The shape of the library: its layers, and what it shows to programs.
# shellcheck source=tests/programs/harness.sh
source "$(dirname "$0")/../programs/harness.sh"

layers=(os base backend core async io group) # lowest first; tls/ is a library of its own
iso_c='<(assert|ctype|errno|inttypes|limits|std(align|arg|atomic|bool|def|int|io|lib)|string)\.h>'
public='<proactor/[a-z]+\.h>'
sibling='"[a-z_]+\.h"'

# expect_includes FOLDER REGEX: every #include in the folder names such a header.
expect_includes() {
    grep -rnE '^\s*#\s*include' "$source_dir/$1" >includes
    ! grep -vE "include ($2)" includes || fail "$1 may not include the above"
}

test_layers_include_only_downward() {
    expect_equal "$(cd "$source_dir/lib" && printf '%s\n' */ | tr -d / | sort)" \
        "$(printf '%s\n' "${layers[@]}" tls | sort)"
    local layer below=
    for layer in "${layers[@]}"; do
        below+=${below:+|}$layer
        expect_includes "lib/$layer" "<|\"($below)/|\"[a-z0-9_]+\.(h|inc)\""
    done
    expect_includes lib/tls "<|$sibling"
}

test_only_os_and_backend_include_platform_headers() {
    local layer portable='"(os|os/fiber|backend|(base|core|async|io|group)(/[a-z]+)?)/[a-z_]+\.h"'
    for layer in core async io group; do
        expect_includes "lib/$layer" "$iso_c|$public|$sibling|$portable"
    done
    expect_includes lib/base "$iso_c|$public|$sibling|$portable|<sanitizer/"
    expect_includes lib/tls "$iso_c|$public|$sibling|<openssl/"
    expect_includes include "<std(bool|def|int)\.h>|$public"
}

# symbols_of LAYER NM_OPTION
symbols_of() {
    find "$BUILD_DIR/lib/CMakeFiles/proactor_objects.dir/$1" -name '*.o' -exec nm -g "$2" {} + |
        grep -o ' pro_.*' | sort -u
}

# Includes do not show a call upward through a public header.
test_layers_call_only_downward() {
    needs nm
    local layer
    for layer in "${layers[@]}"; do
        symbols_of "$layer" --defined-only >>defined
        symbols_of "$layer" --undefined-only >needed
        ! grep -vxFf defined needed || fail "lib/$layer calls the above, which are over it"
    done
}

test_exactly_the_declared_functions_are_exported() {
    needs nm
    find "$source_dir/include" -name '*.h' ! -name tls.h -exec \
        sed -En 's/^PRO_API [^(]*\b(pro_[a-z0-9_]+)\(.*/\1/p' {} + | sort >declared
    nm -D --defined-only "$BUILD_DIR/lib/libproactor.so" |
        awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
    expect_text exported '^pro_submit$'
    diff declared exported
}

test_every_public_struct_is_pinned() {
    sed -En 's/^(typedef )?(struct|union) (pro_[a-z_]+) \{/\3/p' "$source_dir"/include/proactor/*.h |
        sort >declared
    grep -oP '(sizeof|offsetof)\(\Kpro_[a-z_]+' "$source_dir/tests/core/abi.c" | sort -u >pinned
    diff declared pinned
}

run_case "$@"
