#!/usr/bin/env bash
# A record that `wal append` has acknowledged is never lost.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

# Records of 8 bytes, so that record N ends at byte 64 + 32 N.
records() { seq $((10000000 + $1)) $((10000000 + $2)); }

# Starts `COMMAND append log`, with its input on descriptor 3 and its output on 4.
start_append() {
    rm -f input output
    mkfifo input output
    "$1" append log <input >output 2>errors &
    server_pid=$!
    exec 3>input 4<output
}

expect_line() {
    local line
    read -r -t "$patience" -u 4 line
    expect_equal "$line" "$1"
}

expect_exit() {
    local status=0
    wait "$server_pid" 2>/dev/null || status=$?
    server_pid=
    expect_equal $status "$1"
}

test_a_line_is_acknowledged_before_the_next_and_the_log_is_locked() {
    start_append wal
    echo one >&3 && expect_line 1
    expect_error 1 'log: locked by someone else' wal append log <<<intruder
    echo two >&3 && expect_line 2
    expect_equal "$(wal dump log | xargs)" "one two"
    exec 3>&-
    expect_exit 0
}

test_kill_at_random_moments() {
    local count=0 round acknowledged
    for round in 1 2 3 4 5 6; do
        start_append wal
        records $((count + 1)) 200000 >&3 2>/dev/null &
        # Odd rounds die around the recovery, and even ones among the commits.
        acknowledged=$count
        ((round % 2)) || expect_line $((++acknowledged))
        cat <&4 >acks &
        sleep "0.00$((RANDOM % 6))$((RANDOM % 10))"
        kill -9 "$server_pid"
        expect_exit 137
        exec 3>&- 4<&-
        wait
        acknowledged=$((acknowledged + $(wc -l <acks)))
        [[ -e log ]] || continue
        wal dump log >replayed
        count=$(wc -l <replayed)
        ((count >= acknowledged)) || fail "$acknowledged were acknowledged, and $count replay"
        records 1 "$count" | cmp - replayed
    done
    expect_equal "$(wal append log <<<last)" $((count + 1))
}

test_no_acknowledgement_precedes_its_sync() {
    # More than one queue's worth. The pipe keeps both kinds of line in the order written.
    records 1 50000 | wal-observed append log | cat >events
    # A sync may be told in the middle of a number, if a write was split there.
    awk '{ line = held $0; held = "" }
         match(line, /synced /) { synced = substr(line, RSTART + 7) + 0; syncs++
                                  held = substr(line, 1, RSTART - 1); next }
         line + 0 != ++count || count > synced { print "too early:", line; exit 1 }
         END { exit !(count == 50000 && syncs > 1 && syncs < 5000) }' events
}

test_the_kernel_sees_the_syncs_before_the_acknowledgement() {
    needs strace
    [[ $PROACTOR_BACKEND != uring ]] || skip "strace cannot see into a ring"
    ! grep -q '^PROACTOR_PLAIN_POSIX:BOOL=ON' "$BUILD_DIR/CMakeCache.txt" || skip "it needs RWF_DSYNC"
    strace -o /dev/null true || skip "tracing is not allowed"
    mkdir elsewhere && ln -s elsewhere/log link
    ASAN_OPTIONS=detect_leaks=0 strace -f -y -s 100 -o trace -e trace=/write,/sync \
        wal append link <<<payload >acks
    expect_equal "$(sed -En -e 's/.*write.*\/log>.*payload.*RWF_DSYNC.*/durable-record/p' \
        -e 's/.*write.*\/log>.*PWAL.*/header/p' \
        -e 's/.*fdatasync.*\/log>.*/sync/p' -e "s|.*fsync.*<$scratch/elsewhere>.*|folder|p" \
        -e 's/.*write.*\/acks>.*/ack/p' trace | xargs)" \
        "header sync sync header sync folder sync durable-record ack"
}

test_a_failed_sync_is_final() {
    FAILING_RECORD=2 start_append wal-observed
    records 1 1 >&3 && expect_line "synced 1" && expect_line 1
    records 2 3 >&3
    expect_exit 1 # with its input still open
    expect_equal "$(cat <&4)" ""
    expect_text errors '^wal: log: input/output error$'
    wal dump log | cmp - <(records 1 1)
}

test_the_last_acknowledged_record_is_missed_even_after_a_kill() {
    start_append wal
    records 1 1 >&3 && expect_line 1
    records 2 2 >&3 && expect_line 2
    kill -9 "$server_pid"
    expect_exit 137
    expect_equal "$(wal dump log 2>&1 | xargs)" "$(records 1 2 | xargs)"
    dd if=/dev/zero of=log bs=32 seek=3 count=1 conv=notrunc status=none
    expect_error 1 'record 2, at byte 96, is damaged' wal append log <<<more
}

limited_wal() { ulimit -f 1 && exec wal "$@"; }

test_a_record_cut_short_by_a_size_limit_is_not_acknowledged() {
    start_append limited_wal
    local number
    records 1 29 >&3
    for number in {1..29}; do expect_line "$number"; done
    echo "this record crosses byte 1024" >&3
    expect_exit 1
    expect_equal "$(cat <&4)" ""
    expect_text errors '^wal: log: file too large$'
    wal dump log | cmp - <(records 1 29)
    expect_equal "$(wal append log <<<more)" 30
}

run_case "$@"
