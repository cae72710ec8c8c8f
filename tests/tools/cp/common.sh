# shellcheck shell=bash
# shellcheck source=tests/support/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/harness.sh"
umask 022

# Every name below a folder, with its type, mode, time and target.
describe() { find "$1" -printf '%P %y %m %T@ %l\n' | sort; }

expect_copy() {
    diff <(describe "$1") <(describe "$2")
    diff -r --no-dereference "$1" "$2"
}

# A run that succeeds and says nothing.
copy() {
    timeout "$patience" proactor-cp "$@" >said 2>&1 || fail "proactor-cp $*: $(<said)"
    expect_equal "$(<said)" ""
}

# refused REGEX ARGUMENT...
refused() { expect_error 1 "$1" proactor-cp "${@:2}"; }

random_file() { head -c "$2" /dev/urandom >"$1"; }

# Sets `powerless` to a prefix for commands that must obey permissions, even as root.
give_up_powers() {
    powerless=(env)
    ((EUID == 0)) || return 0
    powerless=(setpriv --bounding-set=-all --inh-caps=-all)
    "${powerless[@]}" true || skip "root's powers cannot be dropped"
}

# limited OPTION LIMIT ARGUMENT... sets both the soft and the hard limit.
limited() (ulimit "$1" "$2" && exec proactor-cp "${@:3}")

# Runs a script in a mount namespace of its own.
with_mounts() {
    unshare -Urm mount -t tmpfs none site || skip "mount namespaces are not allowed"
    unshare -Urm bash -ec "$1"
}

# Traces a copy on the backend whose calls a tracer can see.
traced() {
    needs strace
    strace -o /dev/null true || skip "tracing is not allowed"
    PROACTOR_BACKEND=$reactor ASAN_OPTIONS=detect_leaks=0 \
        strace -f -y -o trace -e trace="$1" proactor-cp "${@:2}"
}

# What a trace shows to have been synced.
synced() { sed -En "s|.*fsync\([0-9]+<$scratch/([^>]*)>.*|\1|p" trace | sort | xargs; }
