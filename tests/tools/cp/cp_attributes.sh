#!/usr/bin/env bash
# proactor-cp gives nobody new rights, and loses no data over an attribute.
# shellcheck source=tests/tools/cp/common.sh
source "$(dirname "$0")/common.sh"

# One file for each way of copying.
make_tree() {
    mkdir -p tree/inner
    random_file tree/small 1000
    random_file tree/large 5000000
    touch -d 2001-02-03 tree/{small,large,inner}
}

needs_acls() {
    needs setfacl getfacl
    touch trial
    setfacl -m u:4242:r trial 2>/dev/null || skip "this file system has no ACLs"
}

acls() { (cd "$1" && find . | sort | xargs getfacl -n); }

test_a_refused_attribute_is_reported_and_the_data_stays() {
    needs proactor-cp-on-odd-volume
    make_tree
    seq 100 | split -l 1 - tree/inner/
    local change
    for change in chmod times; do
        VOLUME_REFUSES=$change expect_error 1 "cannot set the mode and times of '$change/small'" \
            proactor-cp-on-odd-volume -r --sync tree $change
        diff -r tree $change
        expect_equal "$(wc -l <stderr)" "$(find tree | wc -l)"
    done
    expect_equal "$(stat -c '%a %Y' chmod/small)" "600 $(stat -c %Y tree/small)"
    expect_equal "$(stat -c %a times/small)" 644
}

# A batch reads its sources ahead before it finds that their destinations exist.
test_access_times_are_those_from_before_the_copy() {
    mkdir tree
    seq 40 | split -l 1 - tree/
    local round
    for round in new existing; do
        touch -a -d @1000000000 tree/*
        copy -r --depth 1 tree site
        expect_equal "$round $(stat -c %X site/tree/* | sort -u)" "$round 1000000000"
    done
}

test_acls_are_kept_and_none_is_inherited() {
    needs_acls
    make_tree
    mkfifo tree/pipe tree/inner/plain-pipe
    echo plain >tree/inner/plain
    mkdir tree/plain-folder
    setfacl -m u:4242:rw,g::-,o::- tree/{small,large,pipe}
    setfacl -m u:4242:rwx,g::-,d:u:4243:r tree/inner
    setfacl -m d:u:4244:rwx site
    copy -r tree site
    diff <(acls tree) <(acls site/tree)
    setfacl -R -m u:4245:rwx site/tree
    copy -r tree site
    diff <(acls tree) <(acls site/tree)
}

test_a_volume_without_acls_gets_a_mode_that_is_no_wider() {
    needs proactor-cp-on-odd-volume
    needs_acls
    make_tree
    setfacl -m u:4242:rw,g::-,o::- tree/small
    setfacl -m u:4242:-,g::r,o::r tree/large
    setfacl -m g:4242:rwx,g::rx,o::- tree/inner
    VOLUME_REFUSES=acl-support timeout "$patience" proactor-cp-on-odd-volume -r tree copy
    expect_equal "$(stat -c %a copy/{small,large,inner} | xargs)" "600 600 750"
}

# The limit on the size of a file stops the copy in the middle.
test_old_permissions_never_apply_to_new_contents() {
    make_tree
    chmod 600 tree/large
    mkdir site/tree
    echo public >site/tree/large
    chmod 4755 site/tree/large
    (ulimit -f 100 && refused "'site/tree/large' is left incomplete" -r tree site)
    expect_equal "$(stat -c %a site/tree/large)" 700
}

# With its last step refused, the folder keeps the mode that it had while it was filled.
test_an_existing_folder_is_no_more_open_than_its_source_while_it_fills() {
    needs proactor-cp-on-odd-volume
    needs_acls
    mkdir -m 700 tree && mkdir -m 755 site/tree
    setfacl -m u:4242:- tree
    VOLUME_REFUSES=acl expect_error 1 "cannot set the mode and times of 'site/tree'" \
        proactor-cp-on-odd-volume -r tree site
    expect_equal "$(stat -c %a site/tree)" 700
}

run_case "$@"
