#!/usr/bin/env bash
# Runs proactor-cp and GNU cp with the same flags on the same trees, and compares what they leave.
# shellcheck source=tests/tools/cp/common.sh
source "$(dirname "$0")/common.sh"

# `old` holds what may be written over. Its `b` is newer than the source, and the rest is older.
make_fixture() (
    mkdir -p fixture/{dir/sub,empty,old/dir,loop}
    cd fixture
    local file
    for file in a b set-id dir/x dir/sub/y old/{a,b,hard,dir/x}; do echo "$file" >"$file"; done
    ln a hard
    ln dir/x dir/sub/twin
    ln old/hard old/twin
    ln -s a link
    ln -s dir dirlink
    ln -s ../b dir/up
    ln -s nowhere dangling
    ln -s b old/link
    ln -s . loop/self
    mkfifo -m 640 dir/pipe
    setfattr -n user.note -v text b dir/sub/y empty loop || echo "Left out: extended attributes"
    setfacl -m u:4242:r dir/sub/y dir/pipe || echo "Left out: ACLs"
    chown -h 1234:4321 b set-id dir/{x,sub,up,pipe} 2>/dev/null || echo "Left out: other owners"
    chmod 6751 set-id && chmod 751 b && chmod 750 dir && chmod 604 a
    find . -exec touch -h -d '2002-02-02 02:02:02.123456789' {} +
    touch -h -d 2001-01-01 old/{a,hard,dir/x,link} && touch -d 2003-03-03 old/b
)

# All that a copy can keep, for everything below the working directory. A recent time is "now".
describe_fully() {
    find . -path '*.said' -prune -o \( -newermt 2010-01-01 -printf '%p now' -o -printf '%p %T@' \) \
        -printf ' %y %m %U:%G %n %l\n'
    grep -r ''
    getfattr -RPhd -m - -e hex . | awk '/^# file/ { file = $3 } /=/ { print file, $0 }'
}

# run_lines FOLDER COMMAND...: runs it with each of `lines`, in a copy of the fixture. A line may
# start with "ANSWERS:", which are lines of input with commas between them.
run_lines() (
    mkdir "$1" && cd "$1"
    local line words folder answers status
    for line in "${lines[@]}"; do
        folder=_${line//[ \/]/_} answers=
        [[ $line != *:* ]] || answers=${line%:*}
        read -ra words <<<"${line#*:}"
        cp -a ../fixture "$folder" && cd "$folder"
        status=0
        "${@:2}" "${words[@]}" >"../$folder.said" 2>../errors <<<"${answers//,/$'\n'}" || status=$?
        cd ..
        [[ -s errors ]] && status+=" with a message"
        echo "status $status" >>"$folder.said"
    done
    rm errors
    describe_fully | sort >"../$1.txt"
)

prefix=(env)

# The one difference in the defaults is that proactor-cp keeps modes and times.
expect_as_cp() {
    [[ $(cp --version 2>&1) == *GNU* ]] || skip "needs GNU cp"
    needs getfattr setfattr setfacl
    [[ -d fixture ]] || make_fixture
    local lines=("$@")
    run_lines theirs "${prefix[@]}" cp --preserve=mode,timestamps
    run_lines ours "${prefix[@]}" proactor-cp
    expect_equal "$(grep -c '\.said:status' ours.txt)" $#
    diff theirs.txt ours.txt || fail "differs from cp"
}

# Some versions from 9.2 on fail when they skip a file, or warn about -n.
needs_quiet_skips() {
    touch one other
    { cp -n one other && [[ -z $(cp -n one other 2>&1) ]] && cp -i one other <<<n; } 2>/dev/null ||
        skip "this cp fails or warns when it skips a file"
}

test_attributes() {
    expect_as_cp '-a dir new' '--archive a hard b link dangling dir empty' '-a dir/. empty' \
        '-a a hard b link dir old' '-p set-id new' '-a set-id loop empty' '-rp dir new' '--preserve b old' \
        '-r --preserve=links dir new' '-r --preserve=xattr,own dir b empty' \
        '-r --preserve=all dir new' '-a --no-preserve=links,xattr dir new' \
        '-r --no-preserve=timestamps dir a empty' '--no-preserve=mode a b old' \
        '-r --no-preserve=mode dir b empty' '-a --no-preserve=all dir new' \
        '--no-preserve=mode -p b new' '--preserve=nothing a new' '--preserve=mode, a new'
}

test_symlinks() {
    expect_as_cp '-P link dangling a empty' '--no-dereference link old' '-P link a' '-P a link' \
        '-d a hard link empty' '-rL dir new' '-r --dereference dirlink link empty' \
        '-rH dirlink link empty' '-aL dir b empty' '-aH link a dirlink empty' '-L dangling new' \
        '-rL loop new' '-L -P link new' '-P -L link new' '-P dirlink new' '-P link link' \
        '--preserve=links a link empty'
}

test_targets() {
    expect_as_cp '-t empty a b' '--target-directory=dirlink a' '-t a b' '-t absent a' '-t empty' \
        '-t empty -t old a' '-T a new' '-T a empty' '-rT dir empty' '-aT dir old/dir' '-rT dir a' \
        '--no-target-directory a b empty' '-T -t empty a' '-rT dir dir' \
        '--parents dir/sub/y a empty' '-a --parents dir/sub/twin hard a empty' \
        '-rv --parents dir/sub/ empty' '--parents dirlink/x empty' '--parents dir/x new' \
        '--parents dir/x old' '--parents --no-preserve=mode dir/sub/y empty' '--parents dir/x .' \
        '--parents -t empty dir//sub/y'
}

test_existing_files() {
    needs_quiet_skips
    expect_as_cp '-n a b link old' '-rv --no-clobber dir old' '-n a old/a empty' '-n a a' \
        '-nT a empty' '-nf a old' '-uv a b old' '-r --update dir old' '-u a a' '-u a hard empty' \
        '-au a hard b link old' '-u a old/a empty' '-uP link old' 'y,n:-iv a b old' \
        'no,Yes:--interactive a b old' '-i a old' 'y:-i a empty' 'y:-in a old' 'y:-ni a old' \
        'y,y:-iu a b old' '-f a old' '--force a dangling' '-n a dangling'
}

test_links_instead_of_copies() {
    expect_as_cp '-l a link empty' '--link -P link dangling empty' '-rl dir new' '-al dir new' \
        '-l a old' '-lfv a old' 'y:-li a old' '-l a hard' '-lf a link' '-l dir new' '-s a new' \
        '--symbolic-link a empty' '-s /proc/self/cwd/a empty' '-rs /proc/self/cwd/dir new' \
        '-s a b' '-sfv a b' '-sf a a' '-sf b link' '-s absent new' '-ls a new' '-lu a b old'
}

test_verbose_and_ways_to_copy() {
    expect_as_cp '-v a b old' '-r --verbose dir/ new' '-av a link empty' '-Pv link old' \
        '-rpv dir/. empty' '--reflink=auto a new' '-r --reflink=never dir new' \
        '--sparse=always a b old' '-r --sparse=never dir new' '--sparse=a a new' \
        '--reflink --sparse=always a new' '-rx dir new'
}

test_without_privileges() {
    give_up_powers
    make_fixture
    chown -hR "$EUID" fixture
    chmod 444 fixture/old/{a,b} && chmod 555 fixture/dir/sub
    prefix=("${powerless[@]}")
    expect_as_cp 'a old' '-fv a b old' '-fn a old' '-r --preserve=xattr,links dir new' \
        '--parents dir/sub/y empty'
    chmod -R u+w .
}

test_as_a_user_who_cannot_give_files_away() {
    prefix=(setpriv --reuid=4000 --regid=4000 --groups=4321)
    "${prefix[@]}" proactor-cp --version >/dev/null || skip "cannot run as another user"
    make_fixture
    chmod 755 . fixture/dir && chmod 664 fixture/{a,dir/x} && chmod 777 fixture/empty
    chmod 755 fixture/b && chown -h 0:0 fixture/dir/up
    expect_as_cp '-p a b empty' '-a dir a hard link empty'
}

run_case "$@"
