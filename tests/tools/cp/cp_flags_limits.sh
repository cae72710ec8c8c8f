#!/usr/bin/env bash
# The flags that proactor-cp shares with cp, where a comparison of small trees shows too little.
# shellcheck source=tests/tools/cp/common.sh
source "$(dirname "$0")/common.sh"

blocks() { stat -c %b "$1"; }

test_sparse_makes_or_fills_holes() {
    truncate -s 3000001 holes
    printf middle | dd of=holes bs=1 seek=1000000 conv=notrunc status=none
    (($(blocks holes) < 100)) || skip "this file system has no holes"
    local way
    for way in --depth=32 --direct; do
        copy $way --sparse=never holes full
        copy $way --sparse=always full again
        copy $way --reflink=never holes kept
        cmp holes full && cmp holes again && cmp holes kept
        (($(blocks full) >= 3000001 / 512 && $(blocks again) < 100 && $(blocks kept) < 100))
    done
    copy --sparse=always <(cat full) piped
    cmp holes piped
    (($(blocks piped) < 100))
    proactor-cp --sparse=always holes /dev/stdout | cmp - holes
}

test_reflink_shares_blocks_or_fails() {
    random_file data 100000
    if cp --reflink=always data theirs 2>/dev/null; then
        copy --reflink data ours
        cmp data ours
    else
        refused "cannot share the blocks of 'data' with 'ours'" --reflink data ours
        [[ ! -e ours ]]
        echo old >ours
        refused "cannot share the blocks of 'data' with 'ours'" --reflink data ours
        expect_equal "$(<ours)" old
    fi
}

test_reflink_never_keeps_the_kernel_from_sharing() {
    random_file data 100000
    traced copy_file_range data auto
    expect_text trace copy_file_range
    traced copy_file_range --reflink=never data never
    expect_no_text trace copy_file_range
    cmp data never
}

test_other_file_systems() {
    mkdir -p tree/{mount,plain} && echo x >tree/plain/f && echo old >site/f
    with_mounts 'mount -t tmpfs none tree/mount && echo y >tree/mount/f
        proactor-cp -ax tree ours && cp -ax tree theirs
        proactor-cp -lf tree/mount/f site 2>errors || echo $? >outcome'
    expect_copy theirs ours
    [[ -d ours/mount && ! -e ours/mount/f ]]
    expect_equal "$(<outcome) $(ls -A site) $(<site/f)" "1 f old"
    expect_text errors "cannot create hard link 'site/f'"
}

test_a_lost_extended_attribute_fails_only_if_asked_for_by_name() {
    needs setfattr
    echo x >file
    setfattr -n user.note -v text file || skip "no extended attributes here"
    # shellcheck disable=SC2016 # the inner shell expands them
    with_mounts 'mount -t ramfs none site
        for flag in -a --preserve=all --preserve=xattr; do
            proactor-cp $flag file site && echo 0 || echo $?
        done >outcome 2>errors; cmp file site/file'
    expect_equal "$(xargs <outcome) $(wc -l <errors)" "0 0 1 1"
    expect_text errors "cannot copy the extended attributes of 'file' to 'site/file'"
}

# Most of these files are copied in batches, and their other names by other workers.
test_an_archive_of_many_files() {
    needs setfattr getfattr
    mkdir -p tree/{one,other}
    seq 400 | split -l 1 - tree/one/
    ln tree/one/[a-c]? tree/other
    setfattr -n user.note -v text tree/one/?k || skip "no extended attributes here"
    chown 1234:4321 tree/one/?[j-m] 2>/dev/null || echo "Left out: other owners"
    details() (cd "$1" && stat -c '%n %h %u:%g' ./*/* && getfattr -d ./*/*)
    proactor-cp -av --depth 4 tree out >named
    expect_copy tree out
    diff <(details tree) <(details out)
    expect_equal "$(sort -u named | wc -l)" "$(find tree | wc -l)"
    expect_equal "$(proactor-cp -auvT tree out | grep -c -e '->')" 0
    limited -n 40 -a tree few
    diff <(details tree) <(details few)
}

# Each `f` is copied over the first copy of a file that has another name, `g`, still to come.
test_a_hard_link_never_leads_to_what_a_later_source_wrote() {
    mkdir first second third apart together
    local i
    for i in {1..40}; do
        echo "old $i" >"first/f$i" && ln "first/f$i" "third/g$i" && echo "new $i" >"second/f$i"
    done
    copy -a first/. second/. third/. apart
    cp -al third/. second
    diff -r second apart
    copy -a first/. second/. together
    diff -r second together
}

test_more_extended_attributes_than_the_system_can_list() {
    needs setfattr
    printf 'user.%0250d="x"\n' {1..300} | cat <(echo '# file: site/file') - >attributes
    # shellcheck disable=SC2016 # the inner shell expands it
    with_mounts 'mount -t tmpfs none site && echo x >site/file
        setfattr --restore=attributes || exit 0
        for flag in -a --preserve=xattr; do
            proactor-cp $flag site/file copy && echo 0 || echo $?
        done >outcome 2>errors'
    [[ -e outcome ]] || skip "tmpfs has no room for them"
    expect_equal "$(xargs <outcome) $(<copy)" "0 1 x"
    expect_no_text errors memory
}

test_hard_links_deeper_than_any_path() {
    local path
    path=$(printf 'a-name-of-thirty-two-characters-/%.0s' {1..50})
    mkdir tree
    (cd tree && for _ in 1 2 3; do mkdir -p "$path" && cd "$path"; done && echo x >f && ln f g)
    limited -n 24 -a tree out
    expect_equal "$(find out -type f -printf '%n ')" "2 2 "
}

test_following_symlinks_out_of_the_tree_and_into_the_copy() {
    mkdir -p tree/{1,2} far/away/{a,b}/c
    echo x >far/away/a/c/f
    ln -s ../../far/away tree/1/link && ln -s ../../far/away tree/2/link
    copy -rL tree out
    diff -r tree out
    [[ ! -L out/1/link ]]
    ln -s ../../again/1 tree/1/copy
    refused "cannot copy a directory, 'tree/1/copy', into itself" -rL tree again
}

test_no_flag_destroys_a_source() {
    echo x >a && ln -s a link
    local flags
    for flags in -f -sf -a -u -Pf; do refused 'the same file' $flags a a; done
    for flags in -sf -lf -af; do refused 'the same file' $flags link link; done
    for flags in -sf -lfP -af; do refused 'the same file' $flags link a; done
    expect_equal "$(<a) $(readlink link)" "x a"
}

test_a_question_can_be_interrupted() {
    echo new >a && echo old >b && mkfifo input
    env --default-signal proactor-cp -i a b <input 2>question &
    exec 3>input
    eventually grep -qs "overwrite 'b'? " question
    kill -INT $!
    local status=0
    wait $! || status=$?
    expect_equal "$status $(<b)" "130 old"
    proactor-cp -i a b <&- 2>question
    expect_equal "$(<b)" old
}

test_verbose_output_is_escaped_and_its_loss_is_a_failure() {
    echo x >$'a\n'
    expect_equal "$(proactor-cp -v $'a\n' b)" "'a\\x0a' -> 'b'"
    proactor-cp -v b c >/dev/full 2>errors && fail "the output was lost"
    expect_text errors 'cannot write to standard output'
    proactor-cp -v b d >&- 2>errors && fail "the output was lost"
    cmp b c && cmp b d
}

test_parents_get_their_attributes_after_the_last_file() {
    give_up_powers
    mkdir -p a/{b,c} && echo x | tee a/{b,c}/{f,g} >a/f
    chmod -R a-w a
    "${powerless[@]}" proactor-cp --parents a/b/f a/c/f a/b/g a/f a/c/g site
    expect_copy a site/a
    chmod -R u+w .
}

test_parents_are_synced() {
    mkdir -p a/b && echo x >a/b/f
    traced fsync --parents --sync a/b/f site
    expect_equal "$(synced)" "site site/a site/a/b site/a/b/f"
}

test_mistakes_and_the_abbreviations_of_the_first_release() {
    refused "^proactor-cp: --sparse takes auto, always or never, not 'x'$" --sparse=x a b
    refused 'cannot make both' -ls a b
    refused 'only one source' -T a b c
    refused "target 'absent': no such file" -t absent a
    copy --re --sy --de 2 site new
    expect_equal "$(proactor-cp --ver)" "$(proactor-cp --version)"
}

run_case "$@"
