#!/usr/bin/env bash
# Every installed tool has --help, --version and a man page that agrees with them.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# Each has -h too. The server's help mentions another program's option.
options_in() {
    sed 's/ulimit -Hn//' "$1" | grep -oE -- '(^|[[ ])--?[a-zA-Z][a-z-]*' | tr -d '[ ' |
        grep -vx -- -h | sort -u
}

test_describe_themselves() {
    needs groff
    local tool page version
    install_components tools bench
    version=$(project_version)
    for tool in prefix/bin/*; do
        expect_equal "$("$tool" --version)" "${tool##*/} $version"
        "$tool" --help >help
        expect_text help "^[Uu]sage: ${tool##*/} "
        page=prefix/share/man/man1/${tool##*/}.1
        groff -man -ww -Tascii -P-cbou -rLL=500n "$page" >rendered 2>warnings
        expect_equal "$(<warnings)" ""

        # An option counts only where it heads an entry, not where the text mentions it.
        sed -n '/^OPTIONS/,/^[A-Z]/p' rendered | grep -E '^ {7}-' >entries
        grep -E '^ +-' help >summary
        expect_text summary --version
        diff <(options_in summary) <(options_in entries) || fail "$page and --help differ"
    done
}

test_installed_benchmark_finds_its_programs() {
    needs proactor-bench
    install_components bench
    prefix/bin/proactor-bench --rounds 2 --round-ms 10 --connections 2 \
        --only handlers-epoll,epoll echo >report
    expect_text report handlers-epoll
    expect_no_text report '[Ss]kipped'
}

run_case "$@"
