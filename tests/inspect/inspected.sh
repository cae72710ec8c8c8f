#!/usr/bin/env bash
# Traces as a JSON parser sees them, and names in a stripped program.
# shellcheck disable=SC2016 # the dollars are jq's
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

expect_events() { jq -e ".traceEvents | $1" "${@:2}" trace.json >/dev/null || fail "not true: $1"; }

test_a_trace_is_well_formed() {
    needs jq
    inspect-subject trace trace.json one two
    expect_events 'all(.[] | .ph, .name, .cat; type == "string")'
    expect_events 'all(.[] | .pid, .tid, .ts; type == "number")'
    expect_events 'map(select(.ph == "M") | [.tid, .args.name]) == [[1, "first"], [2, "one"]]'
    # Each id has one beginning and one end, and no two slices of a track overlap.
    expect_events 'map(select(.id2)) | group_by(.id2.local) | length == 12 and
        all(map(.ph) == ["b", "e"] and .[0].name == .[1].name and .[0].ts <= .[1].ts)'
    expect_events 'map(select(.ph == "X")) | group_by(.tid) | length == 2 and
        all(. as $all | all(range(1; length); $all[. - 1].ts + $all[. - 1].dur <= $all[.].ts + 0.01))'
    expect_events 'map(select(.cat == "fiber" and .args.function == "take_a_nap")) | length == 8'
    expect_events 'map(select(.name == "never" and .args.error == "timed out")) | length == 4'
    expect_events 'map(select(.cat == "span")) | .[1].ts - .[0].ts | . >= 2000 and . < 120e6'
    expect_events 'any(.ph == "C" and .args["in flight"] >= 2)'
}

# expect_name GIVEN SHOWN
expect_name() {
    inspect-subject trace trace.json "$1"
    iconv -f UTF-8 -t UTF-16 trace.json >/dev/null
    expect_no_text trace.json '[[:cntrl:]]'
    expect_events 'map(select(.cat | IN("fiber", "mark", "span")) | .name) + [map(select(.ph == "M"))[1].args.name]
        | unique == [$name]' --arg name "$2"
}

test_names_stay_text() {
    needs jq iconv
    local name unknown=$'\xef\xbf\xbd'
    for name in '"},{"ph":"X' "back\\slash\\" $'a\nb\t\e[2J\x7f' '%s%n' '' 'naïve 日本 🙂' $'\xe2\x80\xa8'; do
        expect_name "$name" "$name"
    done
    expect_name $'a\xffb\xc3' "a${unknown}b$unknown"
    expect_name $'\xc0\xaf\xed\xa0\x80' "$unknown$unknown$unknown$unknown$unknown"
    expect_name 日本語日本語日本語日本語 日本語日本語日本語日
}

test_a_full_disk_is_reported() {
    expect_error 1 'no space left' inspect-subject trace /dev/full one
}

test_a_stripped_program_gives_an_offset_for_addr2line() {
    needs strip addr2line
    expect_equal "$(inspect-subject name)" take_a_nap
    strip -o stripped "$BUILD_DIR/bin/inspect-subject"
    local name
    name=$(./stripped name)
    expect_equal "${name%+*}" stripped
    expect_equal "$(addr2line -fe "$BUILD_DIR/bin/inspect-subject" "${name#*+}" | sed -n 1p)" take_a_nap
}

run_case "$@"
