#!/usr/bin/env bash
# What was compiled against 1.0.0 works with today's libraries. That release comes from the history.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

release=f789fc1e0117537f4ec745b7eeea69b9d19d48c9

# unpack_release FOLDER... puts them in `release`.
unpack_release() {
    needs git
    git -C "$source_dir" cat-file -e "$release^{tree}" 2>/dev/null ||
        skip "this checkout lacks release 1.0.0, the commit ${release:0:7}"
    mkdir release
    git -C "$source_dir" archive "$release" "$@" | tar -xm -C release
}

# Turns the given baselines into assertions on each public struct and each field that has a meaning.
layout_assertions() {
    awk -F"'" '
        /^<(class|union)-decl / {
            type = $2 ~ /^pro_/ && /size-in-bits/ ? (/^<class/ ? "struct " : "union ") $2 : ""
            if (type) printf "KEEPS(sizeof(%s) * 8 == %s);\n", type, $4
        }
        /^<\/(class|union)-decl/ { type = "" }
        /^<data-member/ { offset = /layout-offset/ ? $4 : 0 }
        /^<var-decl/ && type && $2 !~ /^(reserved|$)/ {
            printf "KEEPS(offsetof(%s, %s) * 8 == %s);\n", type, $2, offset
        }' "$@"
}

# Unlike the baseline in abi/, these cannot be rewritten.
test_keeps_its_functions_layouts_and_constants() {
    needs nm
    needs_every_library
    [[ $(uname -m) == x86_64 ]] || skip "its baseline is that of x86-64"
    unpack_release abi
    {
        echo '#define KEEPS(fact) _Static_assert(fact, #fact)'
        layout_assertions release/abi/*.abi
        sed -E 's/(.*) (.*)/KEEPS(\1 == \2);/' release/abi/constants.txt
    } >kept.c
    expect_text kept.c 'offsetof\(struct pro_tls_options, require_tls13\)'
    expect_text kept.c 'PRO_EOF =='
    "$CC" -std=c11 -fsyntax-only -w -I"$source_dir/include" -include proactor/proactor.h \
        -include proactor/tls.h kept.c

    local library
    for library in libproactor tls/libproactor-tls; do
        sed -En "s/^<elf-symbol name='(pro_\w+)'.*/\1/p" "release/abi/${library#*/}.abi" | sort >promised
        expect_text promised '^pro_'
        nm -D --defined-only "$BUILD_DIR/lib/$library.so" | awk '{ print $3 }' | sort >exported
        expect_equal "$(comm -23 promised exported)" ""
    done
}

build_samples() {
    compile_cheaply
    cmake -S "$source_dir/tests/release/first_release" -B build "-DRELEASE=$scratch/release" \
        "-DBUILD_DIR=$BUILD_DIR"
    cmake --build build --parallel 2
    local program
    for program in build/bin/*; do
        ldd "$program" >loaded
        expect_text loaded "libproactor\\.so\\.1 => $BUILD_DIR/lib/"
    done
    # The release's tests use these two beside the samples.
    for program in uring-gate proactor-serve; do
        [[ ! -e $BUILD_DIR/bin/$program ]] || ln -s "$BUILD_DIR/bin/$program" build/bin
    done
}

# Each is SCRIPT:CASE among the release's own tests.
cases=(
    programs/echo.sh:{answers_clients_independently,returns_a_large_stream_intact}
    fiber/checks.sh:{echo,first_answer,pipeline}
    kv/kv_protocol.sh:{answers_typed_commands_in_order,refuses_what_breaks_the_protocol_or_a_limit}
    rpc/rpc_program.sh:every_method_answers
    wal/wal_text.sh:{lines_as_people_save_them,version_1_still_opens,other_files_are_refused_untouched}
    wal/wal_durability.sh:a_line_is_acknowledged_before_the_next_and_the_log_is_locked
    storage/random_reads.sh:reads_whole_blocks_or_says_why_not
    embed/embedded_samples.sh:{libuv_hosts_an_echo_server,libcurl_fetches_many_files_at_once}
    layers/openssl.sh:{serves_s_client_in_both_versions,fetches_from_s_server_in_both_versions}
    layers/openssl.sh:refuses_s_server_when_untrusted_or_misnamed)

run_its_tests() {
    local case status path=${PATH//"$BUILD_DIR/bin:"/}
    for case in "${cases[@]}"; do
        echo "== $case on $1"
        if [[ $case == wal/* && ! -e build/bin/wal ]]; then
            echo "Skipped: wal is not built"
            continue
        fi
        status=0
        # Today's samples must not stand in for one that is missing.
        PATH=$path BUILD_DIR=$scratch/build \
            bash "release/tests/${case%:*}" "${case#*:}" "$1" || status=$?
        ((status == 0 || status == 77)) || fail "$case failed on $1"
    done
}

expect_echo() {
    connect
    echo hello >&3
    expect_equal "$(timeout "$patience" head -n1 <&3)" hello
    exec 3>&-
}

# The release has no script for these three.
run_the_other_samples() {
    local -x PROACTOR_BACKEND=$1
    start_server build/bin/echo-futures 0
    expect_echo
    stop_server

    start_server build/bin/echo-group 0 2
    expect_echo
    (
        mkdir -p proxy && cd proxy
        start_server ../build/bin/proxy 0 "127.0.0.1:$port"
        trap 'kill "$server_pid" 2>/dev/null || true' EXIT
        expect_echo
        kill "$server_pid"
        expect_exit 0
    )
    kill "$server_pid"
    expect_exit 0
}

test_its_samples_run_on_the_shared_libraries() {
    needs ldd
    unpack_release cmake include samples tests
    build_samples
    local backend backends=("$reactor")
    ! has_io_uring || backends+=(uring)
    for backend in "${backends[@]}"; do
        run_its_tests "$backend"
        run_the_other_samples "$backend"
    done
}

run_case "$@"
