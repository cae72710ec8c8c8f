#!/usr/bin/env bash
# What only a debugger, a checker, a linker or a whole program can show about fibers.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

# Leaves all that the command prints in `log`.
succeeds() { "$@" >log 2>&1 || fail "$* failed: $(tail -n 60 log)"; }

test_asan() {
    export ASAN_OPTIONS=detect_stack_use_after_return=1
    succeeds fiber-subject-asan recycle
    expect_no_text log 'ERROR|ignoring requested'
    expect_error 1 'stack-use-after-return' fiber-subject-asan use-after-return
}

test_valgrind() {
    needs valgrind
    local valgrind=(valgrind --error-exitcode=9 --leak-check=full)
    if ! "${valgrind[@]}" fiber-subject recycle >log 2>&1; then
        ! grep -q 'debuginfo reader' log || skip "valgrind cannot read this compiler's debug data"
        fail "$(<log)"
    fi
    expect_no_text log 'switching stacks'
    expect_error 9 'uninitialised value' "${valgrind[@]}" fiber-subject use-uninitialised
    expect_text stderr 'ERROR SUMMARY: 1 errors'
}

# The first stop is in a coroutine, the second in a fiber.
test_gdb() {
    needs gdb
    gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'break wait_with_a_local' -ex run \
        -ex backtrace -ex delete -ex 'break pro_coroutine_destroy' -ex continue -ex backtrace \
        --args fiber-subject recycle >log 2>&1 || true
    ! grep -q 'ptrace: Operation not permitted' log || skip "ptrace is not allowed"
    expect_text log '^#1 .*wait_in_coroutine'
    expect_text log '^#1 .*work'
    expect_no_text log '\?\?|corrupt|Backtrace stopped|identical to this frame'
    expect_equal "$(grep -Ec '^#[0-9] .*stack_base' log)" 2
}

test_stack_is_not_executable() {
    needs readelf
    local file
    for file in "$BUILD_DIR/bin/fiber-subject" "$BUILD_DIR/lib/libproactor.so"; do
        succeeds readelf -lW "$file"
        expect_text log 'GNU_STACK.* RW '
    done
}

# A linker advertises shadow stacks only if every object does.
test_shadow_stacks_are_not_advertised() {
    needs cmake ninja ld readelf
    local flag=-fcf-protection=full ucontext objects
    echo 'int x;' | "$CC" $flag -xc -c - -o x.o || skip "the compiler has no $flag"
    for ucontext in OFF ON; do
        succeeds cmake -S "$source_dir" -B build -G Ninja -DCMAKE_BUILD_TYPE=None \
            -DCMAKE_C_FLAGS=$flag -DCMAKE_ASM_FLAGS=$flag -DPROACTOR_FIBER_UCONTEXT=$ucontext \
            -DPROACTOR_BUILD_{TESTS,BENCH,PROGRAMS}=OFF
        mapfile -t objects < <(ninja -C build -t targets all | grep -oE '^[^:]*/os/fiber/[^:]*\.o')
        succeeds ninja -C build "${objects[@]}"
        mapfile -t objects < <(find build/lib -name '*.o' ! -name 'jump_*')
        ld -r "${objects[@]}" -o rest.o
        succeeds readelf -n rest.o
        expect_text log SHSTK
        mapfile -t objects < <(find build/lib -name 'jump_*.o')
        ld -r rest.o "${objects[@]}" -o all.o
        succeeds readelf -n all.o
        expect_no_text log SHSTK
        rm "${objects[@]}"
    done
}

# build_exceptions OUTPUT ARGUMENT...
build_exceptions() {
    needs c++
    succeeds c++ -std=c++17 -I"$source_dir/include" "$source_dir/tests/async/fiber/exceptions.cpp" -o "$@"
}

shared_library=(-L"$BUILD_DIR/lib" "-Wl,-rpath,$BUILD_DIR/lib" -lproactor)

test_exceptions_in_a_cxx_program() {
    build_exceptions shared-runtime "${shared_library[@]}"
    succeeds ./shared-runtime
    build_exceptions own-runtime -static-libstdc++ "${shared_library[@]}"
    succeeds ./own-runtime
}

# The host is C, so the runtime comes with the plugin.
test_exceptions_in_a_plugin() {
    build_exceptions plugin.so -shared -fPIC "${shared_library[@]}"
    succeeds c++ -shared -static-libstdc++ -std=c++17 -fPIC -I"$source_dir/include" \
        "$source_dir/tests/async/fiber/exceptions.cpp" -o second.so "${shared_library[@]}"
    local moment
    for moment in first later in-fiber; do
        succeeds fiber-plugin-host $moment ./plugin.so
    done
    succeeds fiber-plugin-host later ./plugin.so ./second.so
}

test_first_answer() {
    succeeds first-answer
    expect_equal "$(<log)" $'down: connection refused\nfar: cancelled\nfirst answer: near'
}

# Ahead of the printer are two streams of two, and one item in each generator.
test_pipeline() {
    succeeds pipeline
    awk '$1 != NR * NR || $6 - NR > 6 { bad = 1 } END { exit bad || NR != 20 }' log ||
        fail "a wrong square, or no backpressure: $(<log)"
}

test_echo() {
    local idle reply
    expect_error 2 'usage: echo-fibers PORT' echo-fibers 70000
    start_server echo-fibers 0
    expect_error 1 'address already in use' echo-fibers "$port"
    idle=$(server_descriptors)
    connect
    exec 4<&3
    connect
    head -c 4M /dev/urandom >sent
    cat sent >&3 &
    timeout "$patience" head -c 4M <&3 | cmp - sent
    echo hello >&4
    read -r -t "$patience" reply <&4
    expect_equal "$reply" hello
    exec 3>&- 4>&-
    eventually server_descriptors_are "$idle"
}

run_case "$@"
