#!/usr/bin/env bash
# What is installed, and that outside programs build and run on it after the tree has been moved.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

install_libraries() {
    install_components {,http_,curl_,sim_}{runtime,development}
    libdir=$(dirname "$(find "$scratch/prefix" -name libproactor.a)")
}

test_imports_nothing_that_prints_or_ends_the_process() {
    needs nm
    nm -D --undefined-only "$BUILD_DIR/lib/libproactor.so" | sed 's/.* //; s/@.*//' >imported
    expect_text imported '^getenv$'
    expect_no_text imported '^(std(out|err)|(__)?v?(d?printf|syslog)(_chk)?|puts|putchar|perror)$'
    expect_no_text imported '^(v?(err|warn)x?|error|abort|exit)$'
}

test_the_core_needs_only_libc_and_liburing() {
    needs readelf
    readelf -d "$BUILD_DIR/lib/libproactor.so" | grep NEEDED >needed
    expect_equal "$(grep -Ev '\[(libc|libpthread|liburing|ld-linux[^.]*)\.so' needed || true)" ""
}

test_each_library_exports_exactly_its_public_functions() {
    needs nm readelf
    install_libraries
    local library file
    for library in core "${optional[@]}"; do
        file=$libdir/lib$(module_of "$library")
        readelf -d "$file.so" >dynamic
        expect_text dynamic "SONAME.*\\[${file##*/}\\.so\\.1\\]"

        # A symbol with a version would show here as NAME@@VERSION.
        nm -D --defined-only "$file.so" | awk '{ print $3 }' | sort >exported
        {
            headers_of "$library" | (cd prefix/include/proactor && xargs cat) | tr '\n' ' ' |
                grep -oE 'PRO_API [a-zA-Z][^(;#]*[(;]' | grep -oE '\w+[(;]' | tr -d '(;'
            [[ $library != core ]] || echo pro_private_simulator_interface
        } | sort -u >declared
        diff declared exported

        # Hidden names still collide when a program links statically. Where the system has llhttp
        # only as source, the HTTP library contains it.
        nm -g --defined-only "$file.a" | awk 'NF == 3 { print $3 }' >global
        [[ $library != http ]] || sed -i '/^llhttp_/d' global
        expect_equal "$(grep -v '^pro_' global || true)" ""
    done
}

test_each_component_holds_its_own_headers() {
    local library
    install_components development
    diff <(ls prefix/include/proactor) <(
        for library in core "${optional[@]}"; do
            [[ $library != core && $library != tls ]] || headers_of "$library"
        done | sort)
    for library in "${optional[@]}"; do
        [[ $library != tls ]] || continue
        rm -r prefix
        install_components "${library}_development"
        diff <(ls prefix/include/proactor) <(headers_of "$library")
    done
}

test_works_through_pkg_config() {
    needs pkg-config readelf
    install_libraries
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    local library flags
    for library in core "${optional[@]}"; do
        expect_equal "$(pkg-config --modversion "$(module_of "$library")")" "$(project_version)"
        with_pkg_config "$library"
    done

    # Debian has no static wslay, and none of much that libcurl needs. So those two take our
    # archives and the system's shared libraries.
    rm "$libdir"/libproactor*.so*
    for library in core "${optional[@]}"; do
        read -ra flags <<<"$(case $library in
            http) pkg-config --static --cflags --libs proactor-http ;;
            curl) { pkg-config --libs proactor-curl libcurl &&
                pkg-config --static --cflags --libs proactor; } | xargs ;;
            *) echo -static "$(pkg-config --static --cflags --libs "$(module_of "$library")")" ;;
            esac)"
        "$CC" -std=c11 -D_GNU_SOURCE -o with-static "$consumer/$library.c" "${flags[@]}"
        expect_program "$library" static ./with-static
    done
}

test_works_through_find_package() {
    needs readelf
    install_libraries
    compile_cheaply
    build_consumer "${optional[*]}" "-DCMAKE_PREFIX_PATH=$scratch/prefix"
}

# expect_refusal COMPONENT REASON CMAKE_ARG...
expect_refusal() {
    ! cmake -S "$consumer" -B build "-DCMAKE_PREFIX_PATH=$scratch/prefix" "-DLIBRARIES=$1" "${@:3}" \
        >log 2>&1 || fail "$1 was found"
    tr -s ' \n' ' ' <log >message
    expect_text message "The component '$1' is not available: $2"
}

test_find_package_says_why_a_component_is_missing() {
    needs_every_library
    install_components {,http_,curl_}{runtime,development}
    compile_cheaply
    expect_refusal sim 'it was not built or not installed'
    expect_refusal curl 'it needs CURL' -DCMAKE_DISABLE_FIND_PACKAGE_CURL=ON
    expect_refusal http 'it needs OpenSSL' -DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON
}

run_case "$@"
