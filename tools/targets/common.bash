# shellcheck shell=bash disable=SC2154 # tools/cross sets root, builds and folder
# What the targets of tools/cross share.

# The suites that check docs/contract.md, for targets that do not run every suite.
# shellcheck disable=SC2034 # for the targets
contract_suites=(core backend threads buffers requests-{stream,net,file,time})

# Unoptimized and without debug information, which compiles in a third of the time.
configure_target() {
    configure "$folder" -DPROACTOR_WERROR=ON -DPROACTOR_BUILD_BENCH=OFF -DPROACTOR_INSTALL=OFF \
        -DPROACTOR_TEST_RUNNER=own -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG= "$@"
}

# configure_foreign SYSTEM PROCESSOR [CMAKE_ARG...] finds no library but those in $folder/prefix.
configure_foreign() {
    PKG_CONFIG_LIBDIR=$folder/prefix/lib/pkgconfig PKG_CONFIG_PATH='' configure_target \
        -DCMAKE_SYSTEM_NAME="$1" -DCMAKE_SYSTEM_PROCESSOR="$2" \
        -DCMAKE_FIND_ROOT_PATH="$folder/prefix" -DCMAKE_PREFIX_PATH=/ \
        -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY "${@:3}"
}

# Counts the tests in the output of ctest --verbose: each of a suite's, and each script.
count_tests() {
    awk '/^[0-9]+: Tested: /  { passed += $3 - $6 - $9; skipped += $9; suites[$1 + 0] = 1 }
         /^ *[0-9]+\/[0-9]+ Test +#/ { number = $0; sub(/^[^#]*#/, "", number)
                                if (number + 0 in suites) next
                                if (/ Passed /) passed++; else skipped++ }
         END { printf "%d tests passed and %d skipped", passed, skipped; exit !passed }' "$1"
}

# run_tests [CTEST_ARG...]
run_tests() {
    ctest --test-dir "$folder" --parallel $((2 * $(cores))) --verbose --no-tests=error "$@" \
        >"$folder/tests.log" && return 0
    show_failures "$folder/tests.log"
    return 1
}

show_failures() { grep -aE -B3 '\[FAIL\]|FAILED|\*\*\*(Failed|Timeout|Exception|Not Run)' "$1"; }

# check_suites VARIANTS SUITE... builds the suites and runs them on the variants, such as epoll|poll.
check_suites() {
    local suites=("${@:2}") IFS='|'
    build "$folder" --target "${suites[@]/#/test-}"
    run_tests -R "^(${suites[*]})(\.($1))?\$"
}

# need_conda_package NAME [VERSION] sets `conda_prefix`.
need_conda_package() {
    conda_prefix=$builds/packages/$1
    [[ ! -d $conda_prefix/conda-meta ]] || return 0
    if ! command -v micromamba >/dev/null; then
        say "$1 comes from conda-forge, which needs micromamba"
        return 1
    fi
    quietly micromamba create --yes --prefix "$conda_prefix" --channel conda-forge "$1${2:+=$2}"
}

# stand_in LIBRARY HEADER... gives a foreign build this machine's headers of a portable library, and
# an archive that has the library's symbols and no code. Programs then link, but could not run.
stand_in() {
    local prefix=$folder/prefix
    mkdir -p "$prefix/include" "$prefix/lib/pkgconfig"
    (($# == 1)) || cp -R "${@:2}" "$prefix/include"
    nm -D --defined-only --without-symbol-versions "$(gcc -print-file-name="lib$1.so")" |
        awk '$2 == "T" { print "char " $3 " = 1;" }' >"$prefix/$1.c"
    "${compiler[@]}" -w -fPIC -c "$prefix/$1.c" -o "$prefix/$1.o"
    llvm-ar rcs "$prefix/lib/lib$1.a" "$prefix/$1.o"
}

# Lists the sources of this build whose paths match the pattern.
sources_matching() { jq -r '.[].file' "$folder/compile_commands.json" | grep -E "$1" | sort -u; }

# check_with_zig SYSTEM TRIPLE compiles and links against the system's own headers.
check_with_zig() {
    need_debian_packages llvm clang-tidy
    need_conda_package zig 0.15
    export ZIG_GLOBAL_CACHE_DIR=$builds/packages/zig-cache ZIG_LOCAL_CACHE_DIR=$folder/zig-cache
    unset CMAKE_C_COMPILER_LAUNCHER
    local compiler=("$conda_prefix/bin/zig" cc -target "$2" -g0 -fno-sanitize=undefined)
    stand_in z /usr/include/{zlib,zconf}.h
    stand_in json-c /usr/include/json-c
    stand_in crypto /usr/include/openssl "/usr/include/$(gcc -print-multiarch)/openssl"
    stand_in ssl
    printf '%s\n' 'Name: json-c' 'Description:' "Version: $(pkg-config --modversion json-c)" \
        "Cflags: -I$folder/prefix/include/json-c" "Libs: -L$folder/prefix/lib -ljson-c" \
        >"$folder/prefix/lib/pkgconfig/json-c.pc"

    local IFS=';' programs
    configure_foreign "$1" "${2%%-*}" -DPROACTOR_BUILD_TESTS=OFF \
        -DCMAKE_C_COMPILER="${compiler[*]}" -DCMAKE_ASM_COMPILER="${compiler[*]}" \
        -DCMAKE_AR="$(command -v llvm-ar)" -DCMAKE_RANLIB="$(command -v llvm-ranlib)" \
        -DCMAKE_INSTALL_NAME_TOOL=true
    build "$folder"
    ls "$folder"/lib/{libproactor,tls/libproactor-tls}.a "$folder"/bin/{proactor-{serve,cp,info},wal}
    programs=("$folder"/bin/*)

    local headers
    mapfile -t headers < <("${compiler[@]}" -v -E -x c /dev/null 2>&1 |
        grep -E '^ [^ "]*/libc/' | xargs realpath)
    sources_matching '/lib/os/(darwin|[a-z]*bsd)/|/kqueue\.c' |
        tidy -- -std=c11 -I"$root/lib" --target="${2/macos./apple-macos}" -w -nostdlibinc \
            "${headers[@]/#/-isystem}"
    echo "both libraries and ${#programs[@]} programs linked for $2; nothing was run"
}
