#!/usr/bin/env bash
# An outside program finds the installed libcurl library, after the tree has been moved.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_works_through_pkg_config_and_find_package() {
    needs pkg-config
    compile_cheaply
    install_components runtime development
    local libdir flags program sample=$source_dir/samples/curl_fetch/main.c
    libdir=$(dirname "$(find "$scratch/prefix" -name libproactor-curl.a)")
    export PKG_CONFIG_PATH=$libdir/pkgconfig
    read -ra flags <<<"$(pkg-config --cflags --libs proactor-curl libcurl zlib)"
    "$CC" -o with-pkg-config "$sample" "${flags[@]}" "-Wl,-rpath,$libdir"

    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(consumer C)
find_package(proactor REQUIRED COMPONENTS curl)
foreach(library curl curl_static)
  add_executable(with-\${library} "$sample")
  target_link_libraries(with-\${library} PRIVATE proactor::\${library} z)
endforeach()
END
    cmake -S . -B build "-DCMAKE_PREFIX_PATH=$scratch/prefix"
    cmake --build build --parallel 2
    for program in ./with-pkg-config build/with-curl build/with-curl_static; do
        expect_error 1 'not supported or disabled' $program "file://$PWD/CMakeLists.txt"
    done
}

run_case "$@"
