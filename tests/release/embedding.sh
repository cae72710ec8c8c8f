#!/usr/bin/env bash
# The source inside another project, and what is built where a dependency is missing.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

# Makes pkg-config find liburing and nothing else, and sets `without_llhttp` and `without_others` to
# the arguments that hide the remaining dependencies from CMake.
hide_dependencies() {
    local folder
    mkdir modules
    if folder=$(pkg-config --variable=pcfiledir liburing 2>/dev/null); then
        cp "$folder/liburing.pc" modules
    fi
    export PKG_CONFIG_LIBDIR=$scratch/modules PKG_CONFIG_PATH=
    without_llhttp=(-DPROACTOR_LLHTTP_SOURCE_DIR=)
    without_others=(-DCMAKE_DISABLE_FIND_PACKAGE_{OpenSSL,CURL}"=ON" -DPROACTOR_WSLAY_LIBRARY=)
}

# Inside another project, only the core is built, and nothing else is looked for or installed.
expect_only_the_core() {
    expect_no_text build/CMakeCache.txt \
        'CRITERION|LLHTTP|NGHTTP2|WSLAY|OPENSSL|CURL_|JSON_C|^CMAKE_BUILD_TYPE:STRING=.'
    expect_equal "$(find build -name '*.o' | grep -Ev '/proactor_objects\.dir/|/with-' || true)" ""
    cmake --install build --prefix "$scratch/prefix"
    [[ ! -e prefix ]] || fail "installed: $(find prefix)"
}

# One test, since its four builds share a folder, and so compile each file once.
test_works_through_fetch_content_and_add_subdirectory() {
    needs git readelf pkg-config
    compile_cheaply
    unset CMAKE_C_COMPILER_LAUNCHER # a cache has seen nothing in this folder
    mkdir repository
    cp -R "$source_dir"/{CMakeLists.txt,bench,cmake,include,lib,samples,tests,tools} repository
    export GIT_CONFIG_GLOBAL=/dev/null
    git -C repository init -q -b main
    git -C repository add .
    git -C repository -c user.name=test -c user.email=test@localhost commit -qm Snapshot
    local fetched=-DFROM_GIT=file://$scratch/repository
    local added=-DFROM_FOLDER=$scratch/build/_deps/proactor-src

    echo "== FetchContent"
    build_consumer "" "$fetched"
    expect_only_the_core

    echo "== add_subdirectory"
    rm build/CMakeCache.txt
    build_consumer "" "$added"
    expect_only_the_core

    echo "== FetchContent, with the optional libraries"
    rm build/CMakeCache.txt
    build_consumer "${optional[*]}" "$fetched" -DPROACTOR_WITH_{TLS,HTTP,CURL,SIM}=ON

    [[ ${optional[*]} == *http* ]] || return 0
    echo "== add_subdirectory, with llhttp as the only optional dependency"
    local llhttp
    llhttp=$(pkg-config --variable=pcfiledir libllhttp 2>/dev/null) || llhttp=
    hide_dependencies
    [[ -z $llhttp ]] || cp "$llhttp/libllhttp.pc" modules
    rm build/CMakeCache.txt
    build_consumer "http sim" "$added" -DPROACTOR_WITH_{TLS,HTTP,CURL,SIM}=ON "${without_others[@]}"
    expect_text configured 'nghttp2 .*not found .*libnghttp2-dev.*HTTP/2 is not built'
    expect_text configured 'wslay .*was not found .*libwslay-dev.*501'
    expect_equal "$(build/with-http-shared)" 'HTTP/1.1 501 http/1.1,http/1.0'
    readelf -d build/_deps/proactor-build/lib/{http,sim}/libproactor-*.so >dynamic
    expect_no_text dynamic 'NEEDED.*(ssl|crypto|tls|nghttp2|wslay)'
}

# configure_alone CMAKE_ARG... leaves the messages in `configured`, and the libraries in `made`.
configure_alone() {
    cmake -S "$source_dir" -B build -G Ninja -DPROACTOR_BUILD_{TESTS,BENCH}=OFF "$@" >configured
    ninja -C build -t targets all | sed -En 's/^proactor_([a-z]+)_static: .*/\1/p' | sort | xargs >made
}

test_leaves_out_each_library_whose_dependency_is_missing() {
    needs ninja pkg-config
    hide_dependencies
    configure_alone "${without_llhttp[@]}" "${without_others[@]}"
    expect_text configured 'OpenSSL 3 was not found .*libssl-dev.*TLS is not built'
    expect_text configured 'llhttp was not found .*libllhttp-dev.*HTTP library is not built'
    expect_text configured 'libcurl .* was not found .*libcurl4-openssl-dev.*not built'
    expect_text configured 'Not building proactor-serve: .*llhttp'
    expect_equal "$(<made)" sim
}

test_leaves_out_only_websocket_without_wslay() {
    needs ninja
    needs_every_library
    configure_alone -DPROACTOR_WSLAY_LIBRARY=
    expect_text configured 'wslay .*was not found .*libwslay-dev.*501'
    expect_equal "$(<made)" 'curl http sim tls'
}

test_leaves_out_the_simulator_on_windows() {
    needs ninja x86_64-w64-mingw32-gcc
    configure_alone --toolchain "$source_dir/cmake/toolchains/mingw-w64.cmake"
    expect_text configured 'simulator needs a POSIX system, so it is not built'
    expect_no_text made sim
}

run_case "$@"
