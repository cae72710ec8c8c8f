#!/usr/bin/env bash
# The C++ header with both compilers, and a loop driven from Python.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

here=$source_dir/tests/languages
strict=(-std=c++20 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wold-style-cast -Werror)

on_each_backend() {
    local backends=("$reactor" poll) backend
    ! has_io_uring || backends+=(uring)
    for backend in "${backends[@]}"; do
        PROACTOR_BACKEND=$backend timeout "$patience" "$@"
    done
}

check_tasks_with() {
    needs "$1"
    "$@" "${strict[@]}" -I"$source_dir/include" "$here/tasks.cpp" -o tasks \
        -L"$BUILD_DIR/lib" -lproactor "-Wl,-rpath,$BUILD_DIR/lib"
    on_each_backend ./tasks
}

test_tasks_with_gcc() {
    check_tasks_with g++
}

# The sanitizers see a frame that is freed too early or never.
test_tasks_with_clang() {
    check_tasks_with clang++ -fsanitize=address,undefined -fno-sanitize-recover=all
}

test_the_manuals_cpp_server_builds_when_installed_and_echoes() {
    needs g++
    install_components runtime development
    local libdir
    libdir=$(dirname "$(find "$scratch/prefix" -name libproactor.a)")
    awk '/^```/ { inside = /cpp/; next } inside' "$source_dir"/docs/{languages,tutorial}.md \
        >echo.cpp
    g++ "${strict[@]}" -O2 -Iprefix/include echo.cpp -o echo-server \
        -L"$libdir" -lproactor "-Wl,-rpath,$libdir"
    start_server ./echo-server
    port=$(sed 's/.*://' server.out)
    connect
    echo hello >&3
    expect_equal "$(timeout "$patience" head -n1 <&3)" hello
}

test_python_drives_a_loop() {
    needs python3
    python3 "$here/drive_loop.py" "$BUILD_DIR/lib/libproactor.so" >output 2>&1
    diff output - <<END
timer PRO_ECANCELED
read hello
then PRO_ETIMEDOUT
0 in flight
END
}

run_case "$@"
