#!/usr/bin/env bash
# The programs take a file's size as a hint, whether it is too small or too large.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# claiming FILE REAL REPORTED makes a file for odd_volume_linux.c.
claiming() {
    head -c "$2" /dev/urandom >"$1"
    chmod +t "$1"
    touch -d "@$3" "$1"
}

# Each is named for its real size and the one that it reports.
make_files() {
    local sizes
    for sizes in 5-0 100-10 5-4096 0-4096 300000-0 300000-100 300000-100000 5-100000 \
        300000-9000000 32768-32767 32769-32768; do
        claiming "site/$sizes" "${sizes%-*}" "${sizes#*-}"
    done
}

test_cp_copies_what_a_file_holds() {
    needs proactor-cp-on-odd-volume
    make_files
    local options
    # New files, the same written over, and direct ones.
    for options in --depth=32 --depth=32 --direct; do
        timeout "$patience" proactor-cp-on-odd-volume -r $options site/. copy
        diff -r site copy
    done
}

test_cp_empties_a_destination_that_reports_no_size() {
    needs proactor-cp-on-odd-volume
    claiming old 100 0
    echo new | timeout "$patience" proactor-cp-on-odd-volume /dev/stdin old
    cmp old <(echo new)
}

test_serve_sends_what_a_file_holds() {
    needs proactor-serve-on-odd-volume curl
    make_files
    claiming site/endless $((17 * 1024 * 1024)) 0
    start_server proactor-serve-on-odd-volume --listen 127.0.0.1:0 --threads 1 site
    local file
    for file in site/*-*; do
        expect_file "${file#site}" "$file"
    done
    expect_status 206 /300000-100 --range 299990-
    expect_header 'Content-Range: bytes 299990-299999/300000'
    cmp body <(tail -c 10 site/300000-100)
    expect_status 500 /endless
}

test_random_reads_stays_within_a_file() {
    needs random-reads-on-odd-volume
    claiming short 4096 9000000
    expect_equal "$(random-reads-on-odd-volume short)" "262144 bytes in 64 reads"
}

run_case "$@"
