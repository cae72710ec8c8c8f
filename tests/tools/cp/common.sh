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
