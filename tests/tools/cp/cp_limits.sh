#!/usr/bin/env bash
# proactor-cp when something runs out, on a terminal, and as the kernel sees it.
# shellcheck source=tests/tools/cp/common.sh
source "$(dirname "$0")/common.sh"

test_a_tree_deeper_than_any_path_with_few_descriptors() {
    local name=a-name-of-thirty-two-characters- path=. part
    for part in {1..50}; do path+=/$name; done
    mkdir tree
    (cd tree && for part in 1 2 3; do
        mkdir -p $path $name/{before,zafter}/sub && cd $path && seq 40 | split -l 1 - $part
    done)
    limited -n 24 -r --depth 1024 tree out
    diff <(describe tree) <(describe out)
    expect_equal "$(find out -type f -execdir cat {} + | wc -l)" 120
}

test_many_folders_with_few_descriptors() {
    mkdir -p tree/{1..40}
    local folder
    for folder in tree/*; do printf '%5000s' "$folder" >"$folder/f"; done
    limited -n 40 -r --direct tree direct
    expect_copy tree direct
    limited -n 40 -r tree/* site
    diff -r tree site
}

test_a_file_size_limit() {
    random_file small 20000 && random_file large 5000000 && echo fits >tiny
    local status=0
    limited -f 8 small large tiny site 2>errors || status=$?
    expect_equal "$status $(ls site)" "1 tiny"
    expect_text errors "'site/small': file too large"
    expect_text errors "'site/large': file too large"
}

test_a_full_disk() {
    random_file small 2000000 && random_file large 20000000
    # shellcheck disable=SC2016 # the inner shell expands them
    with_mounts 'mount -t tmpfs -o size=1m none site
        for options in --depth=32 --direct; do
            proactor-cp $options small large site || echo $? $(ls site)
        done >outcome 2>errors'
    expect_equal "$(xargs <outcome)" "1 1"
    expect_equal "$(grep -Ec "'site/(small|large)': no space left" errors)" 4
}

test_a_mount_that_leads_into_the_copy() {
    mkdir -p tree/loop
    with_mounts 'mount --bind site tree/loop; proactor-cp -r tree site 2>errors || echo $? >outcome'
    expect_equal "$(<outcome)" 1
    expect_text errors "cannot copy a directory, 'tree', into itself, 'site/tree'"
}

has_entries() { [[ -e $1 && -n $(ls "$1") ]]; }

test_an_interrupted_tree_holds_only_whole_files() {
    mkdir tree
    seq 200000 | split -l 500 - tree/
    env --default-signal proactor-cp -r --sync --direct --depth 2 tree out 2>errors &
    eventually has_entries out
    kill -INT $! 2>/dev/null || true
    local status=0
    wait $! || status=$?
    # It may have won the race, but then it must be complete.
    ((status == 130)) || { expect_equal $status 0 && expect_copy tree out; }
    diff -r tree out >differences || true
    expect_no_text differences '^([^O]|Only in out)'
    copy -r tree/. out
    diff -r tree out
}

test_an_ignored_hangup_stays_ignored() {
    mkfifo pipe
    env --ignore-signal=HUP proactor-cp pipe out &
    exec 3>pipe
    kill -HUP $!
    echo whole >&3
    exec 3>&-
    wait $!
    expect_equal "$(<out)" whole
}

shows() { grep -Eaqs -- "$1" screen; }

test_progress_on_a_terminal() {
    needs script
    random_file data 2097152
    mkfifo pipe
    # The copy stalls until the pipe is read, which is after the line has been seen.
    script -qec 'stty cols 70; proactor-cp absent data site; proactor-cp data pipe' /dev/null \
        </dev/null >screen &
    eventually shows $'\r''\[-+\] +0% +0 B of 2.0 MiB +0 B/s +--:-- left'
    exec 3<pipe
    head -c 1048576 <&3 >first
    eventually shows $'\r''\[#+-+\] +[45][0-9]% .* of 2.0 MiB .*iB/s +[0-9]+:[0-9]{2} left'
    cat first - <&3 | cmp - data
    wait $!
    tr '\r' '\n' <screen >lines
    expect_no_text lines '^.{70}'
    expect_text lines "^proactor-cp: cannot read 'absent'"
    expect_equal "$(tail -n 1 lines)" "$(printf '%69s' '')"
}

test_sync_reaches_every_file_and_folder() {
    mkdir -p tree/sub
    echo x >tree/sub/small && random_file tree/large 5000000
    traced fsync -r --sync tree site/out
    expect_equal "$(synced)" "site site/out site/out/large site/out/sub site/out/sub/small"
}

test_direct_bypasses_the_cache() {
    needs fincore
    random_file data 2097152
    dd if=data of=probe bs=1M oflag=direct status=none || skip "no direct I/O here"
    (($(fincore -nbo RES probe) == 0)) || skip "this file system lives in the cache"
    copy --direct probe out
    expect_equal "$(fincore -nbo RES probe out | xargs)" "0 0"
    cmp data out
}

run_case "$@"
