#!/usr/bin/env bash
# proactor-cp gets every byte across, from every kind of file.
# shellcheck source=tests/tools/cp/common.sh
source "$(dirname "$0")/common.sh"

test_a_tree_with_modes_times_and_links() {
    mkdir -p tree/{a/b/c,empty,many}
    local size
    for size in 0 1 4095 4096 4097 524289 $((9 * 1024 * 1024 + 7)); do
        random_file tree/a/$size $size
    done
    seq 300 | split -l 1 - tree/many/
    ln -s a/1 tree/link && ln -s /nowhere tree/a/b/dangling && ln -s .. tree/a/up
    chmod 777 tree/a/1 && chmod 600 tree/a/4096 && chmod 1770 tree/empty
    touch -h -d '2001-02-03 04:05:06.123456789' tree/{link,a/b,a/4097,.}
    copy -r tree plain
    expect_copy tree plain
    umask 077
    copy -r --direct tree direct
    expect_copy tree direct

    random_file tree/a/524289 10
    ln -sfn a/0 tree/link
    rm -r {tree,plain}/many
    mv plain site/tree
    copy -r --depth 1 --sync tree site
    expect_copy tree site/tree
}

test_holes_stay_holes() {
    truncate -s 5G huge && truncate -s 1G hollow && truncate -s 1000001 small
    local options file
    printf middle | dd of=huge bs=1 seek=$((4 * 1024 ** 3 + 5)) conv=notrunc status=none
    printf middle | dd of=small bs=1 seek=500000 conv=notrunc status=none
    (($(stat -c %b huge) < 1000)) || skip "this file system has no holes"
    for options in --depth=32 --direct; do
        rm -f site/*
        random_file site/hollow 100000
        copy $options huge hollow small site
        for file in huge hollow small; do
            expect_equal "$(stat -c %s site/$file)" "$(stat -c %s $file)"
            (($(stat -c %b site/$file) <= $(stat -c %b $file) + 16)) || fail "$file was filled in"
        done
        cmp small site/small
        cmp -n 200000 hollow site/hollow
        cmp -i $((4 * 1024 ** 3 - 100000)) -n 200000 huge site/huge
    done
}

test_files_whose_size_lies() {
    local file options
    # The first claims to be empty, and the second to have 4,096 bytes.
    for file in /proc/version /sys/devices/system/cpu/possible; do
        [[ -r $file ]] || skip "$file is absent"
        for options in --depth=32 --direct; do
            rm -f new && echo longer than the second >old
            copy $options $file new
            copy $options $file old
            cmp new <(cat $file)
            cmp old new
        done
    done
}

test_pipes_and_devices_are_read_and_written() {
    random_file data 300000
    mkfifo pipe
    cat data >pipe &
    copy pipe from-pipe
    cmp data from-pipe
    proactor-cp data pipe &
    cmp data pipe
    wait $!
    [[ -p pipe ]]
    proactor-cp --sync <(cat data) /dev/stdout | cmp - data
    echo short | copy /dev/stdin from-input
    expect_equal "$(<from-input)" short
    copy /dev/null nothing
    expect_equal "$(stat -c '%F %a' nothing)" "regular empty file 644"
    refused "cannot write '/dev/full': no space left" data /dev/full
}

test_special_files_in_a_tree_are_recreated() {
    mkdir tree
    mkfifo -m 662 tree/pipe
    mknod tree/null c 1 3 2>/dev/null || echo "Left out: making a device is not allowed"
    copy -r tree site
    copy -r tree site
    diff <(describe tree) <(describe site/tree)
    [[ ! -e tree/null ]] || expect_equal "$(stat -c %t:%T site/tree/null)" 1:3
}

has_bytes() { [[ -s $1 ]]; }

# interrupt SIGNAL DESTINATION, in the middle of a copy from a pipe.
interrupt() {
    env --default-signal proactor-cp pipe "$2" 2>errors &
    server_pid=$!
    exec 3>pipe
    echo part >&3
    eventually has_bytes "$2"
    kill "-$1" $server_pid
    local status=0
    wait $server_pid || status=$?
    server_pid=
    exec 3>&-
    expect_equal $status $((128 + $(kill -l "$1")))
    expect_text errors 'interrupted; the copy is incomplete'
}

test_an_interrupted_copy_fails_and_leaves_no_partial_file() {
    mkfifo pipe
    interrupt INT new
    [[ ! -e new ]]
    : >old
    interrupt TERM old
    expect_text errors "'old' is left incomplete"
}

run_case "$@"
