#!/usr/bin/env bash
# The program of docs/simulation-tutorial.md prints what the page shows, after each of its changes.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
unset PROACTOR_SIM_REPLAY PROACTOR_SIM_FOLDER

# Writes the nth block of each language to n.LANGUAGE.
extract_blocks() {
    awk '
        /^```/ && file { close(file); file = ""; next }
        file { print > file }
        /^```[a-z]+$/ { language = substr($0, 4); file = ++count[language] "." language }
    ' "$source_dir/docs/simulation-tutorial.md"
}

# build_step N links the program with the changes before its nth output.
build_step() {
    local change libraries=$BUILD_DIR/lib
    extract_blocks
    for ((change = 1; change < $1; change++)); do
        patch --quiet --fuzz=0 1.c "$change.diff"
    done
    "$CC" -std=c11 -Wall -Wextra -Wshadow -Werror -I"$source_dir/include" -o tickets 1.c \
        -L"$libraries" -L"$libraries/sim" -lproactor-sim -lproactor \
        "-Wl,-rpath,$libraries:$libraries/sim"
}

# Numbers and events move with any change to the calls that the library makes.
wording_of() { sed -E '/^ +[0-9]+\.[0-9]+ /d; s/[0-9][0-9.:,]*/N/g' "$1"; }

# expect_step N STATUS leaves what it printed in `output`.
expect_step() {
    local status=0
    needs patch
    build_step "$1"
    timeout "$patience" ./tickets >output 2>&1 || status=$?
    expect_equal "$(wording_of output)" "$(wording_of "$1.text")"
    expect_equal $status "$2"
}

test_passes_without_faults() {
    expect_step 1 0
}

test_finds_and_replays_the_missing_sync() {
    expect_step 2 1
    expect_text output 'FAULT: power cut'
    expect_no_text sim-*.timeline.txt ' sync'
    mv sim-*.timeline.txt found.txt
    PROACTOR_SIM_REPLAY=$(sed -n 's/.*PROACTOR_SIM_REPLAY=//p' output) \
        expect_error 1 'got ticket' ./tickets
    cmp sim-*.timeline.txt found.txt
}

test_finds_the_missing_directory_sync() {
    expect_step 3 1
    expect_text output 'read fd 4 at 0 = 0$'
}

test_passes_once_fixed() {
    expect_step 4 0
}

test_passes_with_a_power_cut_at_every_point() {
    expect_step 5 0
}

run_case "$@"
