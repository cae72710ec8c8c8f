#!/usr/bin/env bash
# usage: harness.sh CASE PROACTOR_BENCH FAULTY_ECHO
set -euo pipefail

bench=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A copy of the benchmark finds the faulty server where it expects these peers, and no other.
mkdir bench
cp "$bench" staged
for peer in echo_epoll udp_recvmmsg model_reactor; do
    ln -s "$3" bench/$peer
done
ln -s "$3" proactor-serve
briefly=(./staged --rounds 1 --round-ms 10 --connections 1)

fail() {
    echo "FAILED: $*" >&2
    cat output >&2
    exit 1
}

skip() { echo "skipped: $*" && exit 77; }

# expect STATUS TEXT COMMAND...
expect() {
    local status=0
    "${@:3}" >output 2>&1 || status=$?
    ((status == $1)) || fail "${*:3} exited with $status, not $1"
    grep -qF -- "$2" output || fail "${*:3} did not say '$2'"
}

case_faults() {
    local chosen=(--only "epoll,recvmmsg" echo stream churn udp) fault
    expect 0 "== udp" "${briefly[@]}" "${chosen[@]}"
    for fault in damage surplus; do
        FAULT=$fault expect 1 FAILED "${briefly[@]}" "${chosen[@]}"
        (($(grep -c "FAILED: .* a reply differs" output) == 4)) || fail "$fault went unnoticed"
    done
    FAULT=hang-up expect 1 "reset by peer" "${briefly[@]}" --only epoll echo
    FAULT=damage expect 1 "a reply differs" "${briefly[@]}" --epoll-client --only epoll echo
    expect 1 "a reply differs" "${briefly[@]}" --only reactor mixed-cpu
    expect 77 "libuv: skipped: built without libuv" "${briefly[@]}" --only libuv echo
}

case_lockstep_faults() {
    local chosen=(--only "epoll,serve-epoll" cpu-echo cpu-stream cpu-churn cpu-http) fault
    expect 0 "== cpu-http" "${briefly[@]}" "${chosen[@]}"
    for fault in damage surplus; do
        FAULT=$fault expect 1 FAILED "${briefly[@]}" "${chosen[@]}"
        (($(grep -c "FAILED: .* a reply differs" output) == 4)) || fail "$fault went unnoticed"
    done
    FAULT=hang-up expect 1 "reset by peer" "${briefly[@]}" --only epoll cpu-echo
}

# The server computes for at least 1 ms in each request, while the client does next to nothing.
case_lockstep_charge() {
    FAULT=costly expect 0 "(control)" "${briefly[@]}" --only epoll cpu-echo
    awk '$1 == "epoll" { gsub(",", ""); charged = $2 >= 1000 } END { exit !charged }' output ||
        fail "the server's work was not charged to it"
    FAULT=uneven expect 0 "the control failed" "${briefly[@]}" --rounds 7 --only epoll cpu-echo
}

# The other build's server notes its scheduling policy (3 is SCHED_BATCH), how many CPUs it has and
# its spin time.
case_against() {
    mkdir -p other/bin
    cat >other/bin/echo-handlers <<END
#!/bin/sh
echo "\$(cut -d' ' -f41 /proc/\$\$/stat) \$(nproc) \${PROACTOR_SPIN_US:-none}" >>"$scratch/starts"
exec "$(dirname "$bench")/echo-handlers" "\$@"
END
    chmod +x other/bin/echo-handlers
    unset PROACTOR_SPIN_US
    local both=("$bench" --rounds 1 --round-ms 1 --connections 1 --against other)
    expect 0 "handlers-epoll over handlers-epoll@other" "${both[@]}" \
        --only "handlers-epoll*" cpu-echo spin
    [[ $(uniq starts) == $'3 1 none\n0 1 200' ]] || fail "it was started as: $(cat starts)"
    expect 0 "x handlers-epoll@other" "${both[@]}" --baseline handlers-epoll@other \
        --only handlers-epoll cpu-echo
    rm starts
    expect 0 "101 rounds in 3 sets" "${both[@]}" --rounds 101 --only handlers-epoll cpu-echo
    (($(wc -l <starts) == 3)) || fail "the sets did not get new processes"
}

case_update() {
    local report=("${briefly[@]}" --only "epoll*" --markdown r.md)
    ln -s "$(dirname "$bench")/bench/echo_epoll_surcharged" bench
    expect 0 "== cpu-check" "${report[@]}" --html r.html cpu-check
    ! grep -i "at least 1.01\|targets:" output r.md r.html || fail "targets were shown unasked"
    FAULT=costly expect 0 "at least 1.01" "${report[@]}" --targets --html r.html cpu-check churn
    grep -q "at least 1.01" r.html || fail "the page lacks the targets"
    sed -n '/^## cpu-check/,/^## /p' r.md | grep "^[|-]" >kept

    expect 0 "== echo" "${report[@]}" --update --targets churn echo cpu-echo
    [[ $(grep "^## " r.md | xargs) == "## cpu-echo ## cpu-check ## churn ## echo" ]] ||
        fail "the sections are wrong: $(cat r.md)"
    sed -n '/^## cpu-check/,/^## /p' r.md | grep "^[|-]" | cmp - kept || fail "cpu-check changed"
    (($(grep -c "^Targets: 1 met, 1 missed\|^- Missed in \[cpu-check\]" r.md) == 2)) ||
        fail "the kept targets were not counted once: $(cat r.md)"

    echo "my notes" >r.md
    expect 1 "it is not a report" "${report[@]}" --update echo
    [[ $(<r.md) == "my notes" ]] || fail "another file was overwritten"
}

# 100 requests fall due in 10 ms, and each takes 1 ms or more, so the 50th waits at least 45 ms. A
# client that timed each from when it was sent would report about 1 ms.
case_omission() {
    (($(nproc) > 1)) || skip "a fixed rate needs two CPUs"
    FAULT=slow expect 0 "p50 us" "${briefly[@]}" --rate 10k --only epoll latency
    awk '$1 == "epoll" { gsub(",", ""); late = $2 >= 45000 } END { exit !late }' output ||
        fail "the wait in the queue was left out"
}

case_reports() {
    command -v jq >/dev/null || skip "needs jq"
    ./staged --json r.json --only libuv echo >output 2>&1 || ! grep -q json-c output ||
        skip "built without json-c"
    expect 0 "(noise floor)" "${briefly[@]}" --rounds 3 --only epoll,libuv echo \
        --json r.json --html r.html --markdown r.md --svg r.svg
    jq -e '.machine.cpus >= 1 and (.workloads[0].contestants |
           map(.outcome) == ["ok", "skipped", "ok"] and .[0].note == "<script> a|b & \"c\"" and
           (.[0].figures["requests/s"] | .median > 0 and .median == (.rounds | sort)[1]))' \
        r.json >/dev/null || fail "the JSON is wrong: $(cat r.json)"
    ! grep -F "<script>" r.html r.md r.svg || fail "markup was let through"
    grep -qF "&#60;script&#62; a|b &#38; &#34;c&#34;" r.html || fail "the page lacks the note"
    grep -qF '\<script\> a\|b \& "c"' r.md || fail "the Markdown lacks the note"
    grep -q "^| epoll | [0-9]" r.md || fail "the Markdown lacks the row"
    grep -q ">epoll</text>" r.svg || fail "the chart lacks the bar"
    expect 1 "cannot write '/dev/full'" "${briefly[@]}" --only epoll echo --html /dev/full
}

case_arguments() {
    expect 0 "proactor-bench " "$bench" --version
    expect 0 "[fibers-poll]" "$bench" --list echo-1x64
    expect 2 "no workload is called 'ecko'" "$bench" echo,ecko
    expect 2 "has a contestant called 'libvu'" "$bench" --only "libuv, libvu" echo
    expect 2 "--size takes a number from 1 to 65536, not '65K'" "$bench" --size 65K
    expect 2 "--quick chooses its own" "$bench" --quick echo
    expect 2 "no chosen contestant is called 'libvu'" "$bench" --baseline libvu echo
    expect 2 "--against: cannot use 'nowhere'" "$bench" --against nowhere echo
    expect 2 "--update needs --markdown" "$bench" --update echo
    expect 2 "the client leaves only" "$bench" --server-cores 1024
    expect 1 "cannot write 'no/such.html'" "$bench" --html no/such.html
    expect 0 "8192 bytes a message" "${briefly[@]}" --size 8K --only 'ep*' echo
    expect 77 "connections times size" "$bench" --connections 2k --size 64K --only epoll echo
}

case_quick() {
    expect 0 "Answer: " "$bench" --quick --rounds 1 --round-ms 5 --connections 4
    ! grep "Answer: none" output || fail "it gave no answer"
    [[ $(head -1 output) == Answer:* ]] || fail "the answer does not come first"
    local figure
    for figure in "CPU us/req" "requests/s" "p99 us"; do
        grep -q "^$figure " output || fail "it lacks $figure"
    done
    ! grep -i "target\|MISSED" output || fail "targets were shown unasked"
}

"case_$1"
