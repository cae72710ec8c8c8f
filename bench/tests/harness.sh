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
    expect 2 "the client leaves only" "$bench" --server-cores 1024
    expect 1 "cannot write 'no/such.html'" "$bench" --html no/such.html
    expect 0 "8192 bytes a message" "${briefly[@]}" --size 8K --only 'ep*' echo
    expect 77 "connections times size" "$bench" --connections 2k --size 64K --only epoll echo
}

case_quick() {
    expect 0 "Answer: " "$bench" --quick --rounds 1 --round-ms 5 --connections 4
    ! grep "Answer: none" output || fail "it gave no answer"
}

"case_$1"
