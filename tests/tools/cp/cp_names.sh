#!/usr/bin/env bash
# Where proactor-cp puts things, and what it refuses to touch.
# shellcheck source=tests/tools/cp/common.sh
source "$(dirname "$0")/common.sh"

make_fixture() {
    mkdir -p fixture/{dir/sub,other/dir,empty,clash/a}
    cd fixture
    local file
    for file in a b dir/x dir/sub/y other/a other/dir/z clash/dir; do echo "$file" >$file; done
    ln a hard
    ln -s a link
    ln -s dir dirlink
    ln -s nowhere dangling
    chmod 751 b
    cd ..
}

# outcome FOLDER COMMAND...: its status, whether it complained, and all that is in the folder then.
outcome() (
    cd "$1"
    local status=0 errors
    errors=$("${@:2}" 2>&1) || status=$?
    echo "status $status ${errors:+with a message}"
    { find . -printf '%p %y %m %l\n' && grep -r ''; } | sort
)

expect_as_cp() {
    [[ $(cp --version 2>&1) == *GNU* ]] || skip "needs GNU cp"
    make_fixture
    local line words count=0
    for line; do
        read -ra words <<<"$line"
        cp -a fixture theirs$((++count))
        cp -a fixture ours$count
        diff <(outcome theirs$count cp --preserve=mode,timestamps "${words[@]}") \
            <(outcome ours$count proactor-cp "${words[@]}") || fail "differs from cp: $line"
    done
}

test_files_go_where_cp_puts_them() {
    expect_as_cp 'a new' 'b a' 'a dir' 'a b dirlink/' 'a b new' 'a dir/x b' 'a new/' 'a no/new' \
        'link new' 'b link' 'a dangling' 'dangling new' 'absent a empty' 'dir a empty' 'a clash' \
        'a other/a empty' 'a ./a empty' 'a a' 'a .' 'a hard' 'a link' 'link a' 'a' '--no a b'
}

test_directories_go_where_cp_puts_them() {
    expect_as_cp '-r dir new' '-R dir/ new/' 'dir empty -r' '-r dir/. empty' '-r dir/sub/.. empty' \
        '-r dir other' '-r dir other/dir empty' '-r dir a' '-r dir clash' '-r dir no/new' \
        '-r dir .' '-r dirlink new' '-r dirlink/ new' '-r link dangling empty' '-r link b' \
        '-r link a' '-r a link' '-r other dirlink'
}

test_help_version_and_mistakes() {
    proactor-cp --help >help
    expect_text help '^usage: proactor-cp .*--direct.*--sync.*--depth'
    proactor-cp --version >version
    expect_text version '^proactor-cp [0-9]+\.[0-9]+\.[0-9]+$'
    refused 'missing source'
    refused 'missing destination' help
    local depth
    for depth in 0 -1 1025 3x ''; do refused "takes 1 to 1024, not '$depth'" --depth "$depth" a b; done
    refused "cannot read '': no such file" '' new
    refused "cannot write '': no such file" help ''
    refused "cannot create directory '': no such file" -r site ''
}

test_a_source_is_never_written_to() {
    mkdir -p tree/tree out/tree
    echo outer >tree/f && echo inner >tree/tree/f && echo g >tree/g && echo h >h
    cp -a tree before
    refused "'tree' and './tree' are the same file" -r tree .
    refused "cannot copy a directory, 'tree', into itself, 'tree/new'" -r tree tree/new
    ln -s tree/tree alias
    refused "into itself, 'alias/tree'" -r tree alias
    mkdir tree/tree/tree && echo innermost >tree/tree/tree/f
    refused "over 'tree/tree', which is also a source" -r tree/tree/tree tree/tree tree
    rm -r tree/tree/tree
    diff -r before tree

    ln tree/g out/h
    refused "will not copy 'h' over 'out/h', which is also a source" h tree/g out
    ln tree/f out/tree/f
    refused "'tree/f' and 'out/tree/f' are the same file" -r tree out

    # Links to other files of the source are replaced, where cp would write through them.
    ln -f tree/g out/tree/f
    ln -sf ../../tree/f out/tree/g
    copy -r h tree out
    diff -r before tree
    expect_copy tree out/tree
}

test_any_name_is_copied_and_named_safely() {
    mkdir tree
    local name
    for name in ' ' -r $'new\nline' $'\e[2J' $'\xff\xfe' 'grüße' "it's" '%s%n%F' '*' 'a\b' ... \
        "$(printf 'n%.0s' {1..255})"; do
        mkdir "tree/$name"
        echo "$name" >"tree/$name/$name"
        ln -s -- "$name" "tree/$name/link"
    done
    copy -r tree out
    expect_copy tree out
    (cd tree/-r && proactor-cp -- -r -copy && cmp -- -r -copy)

    LC_ALL=C.UTF-8 refused . $'a\n\e\xff' 'grüße %T' site
    expect_equal "$(<stderr)" "proactor-cp: cannot read 'a\\x0a\\x1b\\xff': no such file or directory
proactor-cp: cannot read 'grüße %T': no such file or directory"
}

test_read_only_folders_are_filled_and_each_failure_is_named() {
    give_up_powers
    mkdir -p tree/{sealed/inner/most,shut,blind/sub} locked
    echo x | tee tree/{good,secret,sealed/inner/most/f,shut/f,blind/f} >old
    chmod -R a-w tree/sealed locked
    "${powerless[@]}" proactor-cp -r tree whole
    expect_copy tree whole

    chmod 0 tree/{secret,shut} && chmod 444 tree/blind
    expect_error 1 . "${powerless[@]}" proactor-cp -r tree/ part
    expect_equal "$(sed -E "s/^proactor-cp: cannot [a-z]+ '(.*)': permission denied$/\1/" stderr |
        cut -d/ -f1,2 | sort -u | xargs)" "tree/blind tree/secret tree/shut"
    cmp tree/good part/good
    expect_copy tree/sealed part/sealed
    expect_error 1 "cannot read 'tree/secret'" "${powerless[@]}" proactor-cp tree/secret old
    expect_equal "$(<old)" x
    expect_error 1 "cannot write 'locked/old': permission denied" \
        "${powerless[@]}" proactor-cp old locked
    chmod -R u+rwx .
}

test_set_id_bits_do_not_pass_to_a_new_owner() {
    ((EUID == 0)) || skip "only root can make another user's file"
    echo x | tee own >foreign
    chown 1234:1234 foreign || skip "there is no other user here"
    chmod 6755 own foreign
    copy own foreign site
    expect_equal "$(stat -c %a site/{own,foreign} | xargs)" "6755 755"
    copy own foreign site
    expect_equal "$(stat -c %a site/{own,foreign} | xargs)" "6755 755"
}

test_copying_contents_leaves_the_target_its_mode() {
    mkdir -m 700 private
    copy -r private/. site
    expect_equal "$(stat -c %a site)" 755
}

run_case "$@"
