#!/usr/bin/env bash
# checks.sh CHECK ARGUMENT...: what only a debugger, a checker or a whole program can show.
set -euo pipefail

scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$scratch"' EXIT
log=$scratch/log
touch "$log"

fail() {
    cat "$log"
    echo "FAILED: $*"
    exit 1
}

skip() {
    echo "Skipped: $*"
    exit 77
}

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

succeeds() {
    "$@" >"$log" 2>&1 || fail "$* exited with $?"
}

fails() {
    if "$@" >"$log" 2>&1; then fail "$* succeeded"; fi
}

says() {
    grep -Eq -- "$1" "$log" || fail "expected '$1'"
}

never_says() {
    if grep -Eq -- "$1" "$log"; then fail "did not expect '$1'"; fi
}

check_asan() {
    export ASAN_OPTIONS=detect_stack_use_after_return=1
    succeeds "$1" recycle
    never_says 'ERROR|ignoring requested'
    fails "$1" use-after-return
    says 'stack-use-after-return'
    says 'in use_after_return'
}

check_valgrind() {
    needs valgrind
    local valgrind=(valgrind --error-exitcode=9 --leak-check=full)
    if ! "${valgrind[@]}" "$1" recycle >"$log" 2>&1; then
        grep -q 'debuginfo reader' "$log" && skip "valgrind cannot read this compiler's debug data"
        fail "valgrind found errors"
    fi
    never_says 'switching stacks'
    fails "${valgrind[@]}" "$1" use-uninitialised
    says 'uninitialised value'
    says 'ERROR SUMMARY: 1 errors'
}

# The first stop is in a coroutine, the second in a fiber.
check_gdb() {
    needs gdb
    gdb -nx -batch -iex 'set debuginfod enabled off' -ex 'break wait_with_a_local' -ex run \
        -ex backtrace -ex continue -ex backtrace --args "$1" recycle >"$log" 2>&1 || true
    grep -q 'ptrace: Operation not permitted' "$log" && skip "ptrace is not allowed"
    says '^#1 .*wait_in_coroutine'
    says '^#1 .*work'
    never_says '\?\?|corrupt|Backtrace stopped|identical to this frame'
    [[ $(grep -Ec '^#[0-9] .*stack_base' "$log") == 2 ]] || fail "a backtrace lacks its base"
}

check_stack_not_executable() {
    needs readelf
    for file; do
        succeeds readelf -lW "$file"
        says 'GNU_STACK.* RW '
    done
}

# A linker advertises shadow stacks only if every object does.
check_shadow_stacks() {
    local cmake=$1 source=$2 compiler=$3 flag=-fcf-protection=full objects
    needs readelf
    echo 'int x;' | "$compiler" $flag -xc -c - -o "$scratch/x.o" 2>"$log" || skip "no $flag"
    for ucontext in OFF ON; do
        succeeds "$cmake" -S "$source" -B "$scratch/build" -DCMAKE_BUILD_TYPE=None \
            -DCMAKE_C_COMPILER="$compiler" -DCMAKE_C_FLAGS=$flag -DCMAKE_ASM_FLAGS=$flag \
            -DPROACTOR_FIBER_UCONTEXT=$ucontext -DPROACTOR_BUILD_{TESTS,BENCH,PROGRAMS}=OFF
        succeeds "$cmake" --build "$scratch/build" --target proactor_objects
        mapfile -t objects < <(find "$scratch/build/lib" -name '*.o' ! -name 'jump_*')
        succeeds ld -r "${objects[@]}" -o "$scratch/rest.o"
        succeeds readelf -n "$scratch/rest.o"
        says SHSTK
        mapfile -t objects < <(find "$scratch/build/lib" -name 'jump_*.o')
        succeeds ld -r "$scratch/rest.o" "${objects[@]}" -o "$scratch/all.o"
        succeeds readelf -nSW "$scratch/all.o"
        never_says SHSTK
        says 'note.GNU-stack'
        never_says 'note.GNU-stack.* X '
        rm "${objects[@]}"
    done
}

check_first_answer() {
    succeeds "$1"
    [[ $(<"$log") == $'down: connection refused\nfar: cancelled\nfirst answer: near' ]] ||
        fail "unexpected output"
}

# Ahead of the printer are two streams of two, and one item in each generator.
check_pipeline() {
    succeeds "$1"
    awk '$1 != NR * NR || $6 - NR > 6 { bad = 1 } END { exit bad || NR != 20 }' "$log" ||
        fail "a wrong square, or no backpressure"
}

check_echo() {
    local greeting port reply
    fails "$1" 70000
    says 'usage: echo-fibers PORT'
    mkfifo "$scratch/output"
    "$1" 0 >"$scratch/output" 2>"$log" &
    server=$!
    read -r greeting <"$scratch/output"
    [[ $greeting =~ ^listening\ on\ 127\.0\.0\.1:([0-9]+) ]] || fail "greeting: $greeting"
    port=${BASH_REMATCH[1]}
    exec 3<>"/dev/tcp/127.0.0.1/$port" 4<>"/dev/tcp/127.0.0.1/$port"
    head -c 4000000 /dev/urandom >"$scratch/sent"
    cat "$scratch/sent" >&4 &
    head -c 4000000 <&4 | cmp - "$scratch/sent" || fail "the echo differs"
    exec 4>&-
    echo hello >&3
    read -r reply <&3
    [[ $reply == hello ]] || fail "the idle client got '$reply'"
    fails "$1" "$port"
    says 'address already in use'
}

"check_${1//-/_}" "${@:2}"
