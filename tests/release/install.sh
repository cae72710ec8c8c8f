#!/usr/bin/env bash
# An outside program builds and runs through each way of getting the library.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

consumer=$source_dir/tests/release/consumer

install_library() {
    install_components runtime development
    libdir=$(dirname "$(find "$scratch/prefix" -name libproactor.a)")
}

# expect_program shared|static FILE
expect_program() {
    readelf -d "$2" >dynamic
    if [[ $1 == shared ]]; then
        expect_text dynamic 'NEEDED.*\[libproactor\.so\.1\]'
    else
        expect_no_text dynamic libproactor
    fi
    expect_equal "$("$2")" "through a pipe"
}

build_consumer() {
    compile_cheaply
    cmake -S "$consumer" -B build "$@"
    cmake --build build --parallel 2
    expect_program shared build/with-shared
    expect_program static build/with-static
}

# Inside another project, only the library is built, and nothing else is looked for or installed.
expect_only_the_library() {
    expect_no_text build/CMakeCache.txt 'CRITERION|LLHTTP|JSON_C|^CMAKE_BUILD_TYPE:STRING=.'
    expect_equal "$(find build -name '*.o' | grep -Ev '/proactor_objects\.dir/|/with-' || true)" ""
    cmake --install build --prefix "$scratch/prefix"
    [[ ! -e prefix ]] || fail "installed: $(find prefix)"
}

test_imports_nothing_that_prints_or_ends_the_process() {
    needs nm
    nm -D --undefined-only "$BUILD_DIR/lib/libproactor.so" | sed 's/.* //; s/@.*//' >imported
    expect_text imported '^getenv$'
    expect_no_text imported '^(std(out|err)|(__)?v?(d?printf|syslog)(_chk)?|puts|putchar|perror)$'
    expect_no_text imported '^(v?(err|warn)x?|error|abort|exit)$'
}

test_exports_exactly_the_public_functions() {
    needs nm readelf
    install_library
    readelf -d "$libdir/libproactor.so" >dynamic
    expect_text dynamic 'SONAME.*\[libproactor\.so\.1\]'
    grep NEEDED dynamic | grep -Ev '\[(libc|libpthread|liburing|ld-linux[^.]*)\.so' >others || true
    expect_equal "$(<others)" ""

    nm -D --defined-only "$libdir/libproactor.so" | awk '{ print $3 }' | sort >exported
    expect_text exported '^pro_submit$'
    expect_no_text exported '^pro__'
    grep -h '' --exclude=tls.h prefix/include/proactor/*.h | tr '\n' ' ' |
        grep -oE 'PRO_API [a-z][^(;#]*[(;]' | grep -oE '\w+[(;]' | tr -d '(;' | sort -u >declared
    diff declared exported

    # Hidden names still collide when a program links statically.
    nm -g --defined-only "$libdir/libproactor.a" | awk 'NF == 3 && $3 !~ /^pro_/' >unprefixed
    expect_equal "$(<unprefixed)" ""
}

test_works_through_pkg_config() {
    needs pkg-config readelf
    install_library
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs proactor)"
    "$CC" -std=c11 -o with-shared "$consumer/main.c" "${flags[@]}" "-Wl,-rpath,$libdir"
    expect_program shared ./with-shared
    read -ra flags <<<"$(pkg-config --static --cflags --libs proactor)"
    "$CC" -std=c11 -static -o with-static "$consumer/main.c" "${flags[@]}"
    expect_program static ./with-static
}

test_works_through_find_package() {
    needs readelf
    install_library
    build_consumer "-DCMAKE_PREFIX_PATH=$scratch/prefix"
}

test_works_through_add_subdirectory() {
    needs readelf
    build_consumer "-DFROM_FOLDER=$source_dir"
    expect_only_the_library
}

test_works_through_fetch_content() {
    needs git readelf
    mkdir repository
    cp -R "$source_dir"/{CMakeLists.txt,bench,cmake,include,lib,samples,tests,tools} repository
    export GIT_CONFIG_GLOBAL=/dev/null
    git -C repository init -q -b main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@localhost commit -qm Snapshot
    build_consumer "-DFROM_GIT=file://$scratch/repository"
    expect_only_the_library
}

run_case "$@"
