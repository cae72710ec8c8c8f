#!/usr/bin/env bash
# What `wal` makes of its input, its arguments and the files that it is given.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

fixture=$source_dir/tests/samples/wal/version1.wal
fixture_text() { printf 'first record\n\ntab\t, NUL \0, CR \r, not UTF-8 \xff\ngr\xc3\xbc\xc3\x9fe\n'; }

# expect_records INPUT DUMP, both with backslash escapes.
expect_records() {
    rm -f log
    printf '%b' "$1" | wal append log >acks
    printf '%b' "$2" >expected
    wal dump log | cmp - expected
    seq "$(wc -l <expected)" | cmp - acks
}

repeat() { head -c "$1" /dev/zero | tr '\0' x; }

test_lines_as_people_save_them() {
    expect_records 'a\nb\n' 'a\nb\n'
    expect_records 'a\nb' 'a\nb\n'
    expect_records 'a\r\n\r\nb\r\n' 'a\n\nb\n'
    expect_records '\n\n a \n\n' '\n\n a \n\n'
    expect_records '' ''
    local every_byte
    every_byte=$(printf '\\x%02x' {0..9} {11..255})
    expect_records "$every_byte\n" "$every_byte\n"
}

test_the_longest_line_fits_and_a_longer_one_stops_the_input() {
    { echo a && repeat 16777216 && printf '\r\n'; } >input
    tr -d '\r' <input >expected
    { repeat 16777217 && printf '\nb\n'; } >>input
    local status=0
    wal append log <input >acks 2>errors || status=$?
    expect_equal "$status $(xargs <acks)" "1 1 2"
    expect_text errors 'line 3 is longer than the limit of 16777216 bytes'
    wal dump log | cmp - expected
}

test_version_1_still_opens_and_takes_appends() {
    wal dump "$fixture" | cmp - <(fixture_text)
    cat "$fixture" >log
    expect_equal "$(wal append log <<<more 2>&1) $(wal append log <<<again 2>&1)" "5 6"
    wal dump <(cat log) | cmp - <(fixture_text && printf 'more\nagain\n')
    cmp -i 16 -n 129 log "$fixture"
}

# It is version1.wal, with the same lines appended.
test_version_2_still_opens_and_takes_appends() {
    cat "${fixture%1.wal}2.wal" >log
    expect_equal "$(wal append log <<<more 2>&1)" 9
    wal dump log | cmp - <(fixture_text && fixture_text && echo more)
}

test_zeroed_records_are_damage_and_truncating_there_discards_them() {
    local place record offset
    for place in '7 252' '5 192' '3 68' '1 16'; do
        read -r record offset <<<"$place"
        cat "${fixture%1.wal}2.wal" >log
        truncate -s "$offset" log && truncate -r "${fixture%1.wal}2.wal" log
        expect_error 1 "record $record, at byte $offset, is damaged" wal append log <<<x
        truncate -s "$offset" log
        expect_equal "$(wal append log <<<x 2>errors)" "$record"
        expect_text errors "truncated, and any records after $((record - 1)) are lost"
        expect_equal "$(wal dump log 2>&1 | wc -l)" "$record"
    done
}

test_a_torn_tail_is_reported_and_dropped() {
    head -c -3 "$fixture" >log
    wal dump log 2>errors | cmp - <(fixture_text | head -n 3)
    expect_text errors 'ignored a torn tail of 24 bytes'
    cmp log <(head -c -3 "$fixture")
    expect_equal "$(wal append log <<<x 2>errors)" 4
    expect_text errors 'dropped a torn tail of 24 bytes'
}

test_damage_is_an_error_and_the_file_is_left_alone() {
    cat "$fixture" >log
    printf X | dd of=log bs=1 seek=90 conv=notrunc status=none
    cat log >before
    local status=0
    wal dump log >records 2>errors || status=$?
    expect_equal $status 1
    expect_text errors '^wal: log: record 3, at byte 68, is damaged$'
    cmp records <(fixture_text | head -n 2)
    expect_error 1 'record 3, at byte 68, is damaged' wal append log <<<x
    cmp log before
}

test_other_files_are_refused_untouched() {
    echo hi >notes
    expect_error 1 'notes: not a log' wal append notes <<<x
    expect_error 1 'notes: not a log' wal dump notes
    expect_equal "$(<notes)" hi
    expect_error 1 'not a regular file' wal append /dev/null <<<x
    expect_error 1 'site: is a directory' wal append site <<<x
    expect_error 1 'site: is a directory' wal dump site
    expect_error 1 'absent: no such file' wal dump absent
    [[ ! -e absent ]]
    cat "$fixture" >log
    # shellcheck disable=SC2094 # the mistake under test
    expect_error 1 'standard input is the log itself' wal append log <log
    cmp log "$fixture"
}

test_usage() {
    expect_error 2 usage wal
    expect_error 2 usage wal append
    expect_error 2 usage wal erase log
    wal --help >help
    expect_text help 'wal dump FILE'
}

test_unusable_output_is_an_error_and_harms_no_log() {
    expect_error 1 'standard output: no space' bash -c 'wal append log <<<a >/dev/full'
    expect_error 1 'standard output: no space' bash -c 'wal dump log >/dev/full'
    expect_error 1 'standard input' bash -c 'wal append log <&-'
    if wal append log <<<b >&- 2>&-; then fail "nothing could be acknowledged"; fi
    expect_equal "$(wal dump log | xargs)" "a b"
}

run_case "$@"
