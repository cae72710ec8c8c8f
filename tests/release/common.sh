# shellcheck shell=bash
# What the tests of a release share: the libraries of this build, and a program that uses each.
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/harness.sh"

consumer=$source_dir/tests/release/consumer
all_optional=(tls http curl sim)
optional=() # those that are built
for library in "${all_optional[@]}"; do
    [[ ! -e $BUILD_DIR/lib/$library/libproactor-$library.so ]] || optional+=("$library")
done

needs_every_library() {
    [[ ${optional[*]} == "${all_optional[*]}" ]] ||
        skip "it needs ${all_optional[*]}, and this build has: ${optional[*]}"
}

# The name of a library's files and of its pkg-config module.
module_of() { if [[ $1 == core ]]; then echo proactor; else echo "proactor-$1"; fi; }

# Prints the names of a library's headers.
headers_of() {
    local path name
    for path in "$source_dir"/include/proactor/*; do
        name=${path##*/}
        name=${name%%[._]*}
        [[ " ${all_optional[*]} " == *" $name "* ]] || name=core
        [[ $name != "$1" ]] || echo "${path##*/}"
    done
}

# expect_program LIBRARY shared|static FILE runs the program that was built from consumer/LIBRARY.c.
expect_program() {
    local -A prints=(
        [core]='through a pipe'
        [tls]="cannot read the certificate file 'absent'.*"
        [http]='HTTP/1\.1 [15]01 (h2,)?http/1\.1,http/1\.0'
        [curl]='fetched: from a file'
        [sim]='slept for 600 s')
    readelf -d "$3" >dynamic
    if [[ $2 == shared ]]; then
        expect_text dynamic "NEEDED.*\\[lib$(module_of "$1")\\.so\\.1\\]"
    else
        expect_no_text dynamic libproactor
    fi
    echo 'from a file' >input
    timeout "$patience" "$3" >output
    expect_text output "^${prints[$1]}\$"
}

# build_consumer "LIBRARY..." CMAKE_ARG... builds and runs both programs of the core and of each.
build_consumer() {
    local library
    cmake -S "$consumer" -B build "-DLIBRARIES=${1// /;}" "${@:2}" >configured
    cmake --build build --parallel 2
    for library in core $1; do
        expect_program "$library" shared "build/with-$library-shared"
        expect_program "$library" static "build/with-$library-static"
    done
}

# with_pkg_config LIBRARY uses the shared library that is installed in `libdir`.
with_pkg_config() {
    local flags modules=("$(module_of "$1")")
    [[ $1 != curl ]] || modules+=(libcurl) # which the program calls too
    # shellcheck disable=SC2154 # the caller sets it
    read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs "${modules[@]}")"
    "$CC" -std=c11 -D_GNU_SOURCE -o with-shared "$consumer/$1.c" "${flags[@]}" "-Wl,-rpath,$libdir"
    expect_program "$1" shared ./with-shared
}
