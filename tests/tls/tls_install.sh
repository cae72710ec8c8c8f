#!/usr/bin/env bash
# An outside program finds the installed TLS library, after the tree has been moved.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

test_works_through_pkg_config_and_find_package() {
    needs pkg-config nm
    install_components runtime development
    local libdir flags program sample=$source_dir/samples/tls_cat/tls_cat.c
    libdir=$(dirname "$(find "$scratch/prefix" -name libproactor-tls.a)")

    nm -D --defined-only "$libdir/libproactor-tls.so" | awk '{ print $3 }' | sort >exported
    grep PRO_API prefix/include/proactor/tls.h | grep -oE '\w+\(' | tr -d '(' | sort >declared
    diff declared exported
    expect_equal "$(nm -g --defined-only "$libdir/libproactor-tls.a" | awk 'NF == 3 && $3 !~ /^pro_/')" ""

    read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs proactor-tls)"
    "$CC" -std=c11 -o with-pkg-config "$sample" "${flags[@]}" "-Wl,-rpath,$libdir"

    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.21)
project(consumer C)
find_package(proactor REQUIRED COMPONENTS tls)
foreach(library tls tls_static)
  add_executable(with-\${library} "$sample")
  target_link_libraries(with-\${library} PRIVATE proactor::\${library})
endforeach()
END
    cmake -S . -B build "-DCMAKE_PREFIX_PATH=$scratch/prefix"
    cmake --build build --parallel 2
    for program in ./with-pkg-config build/with-tls build/with-tls_static; do
        expect_error 1 "cannot read the certificate file 'absent'" $program listen 0 absent absent
    done
}

run_case "$@"
