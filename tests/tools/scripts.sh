#!/usr/bin/env bash
# tools/run, and the installer that the scripts share. No test here installs anything.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# Puts in front of PATH a package manager that has all but the packages given, and no lists yet.
mock_packages() {
    mkdir mocks
    printf '%s\n' "$@" >missing
    cat >mocks/dpkg-query <<END
#!/usr/bin/env bash
! grep -Fxq -- "\${!#}" "$scratch/missing" && echo installed
END
    cat >mocks/apt-get <<END
#!/usr/bin/env bash
echo "\$*" | tee -a "$scratch/apt.log"
grep -q update "$scratch/apt.log"
END
    printf '#!/usr/bin/env bash\nexec "$@"\n' >mocks/sudo
    chmod +x mocks/*
    PATH=$scratch/mocks:$PATH
}

# need_packages_on SYSTEM GROUP...
need_packages_on() {
    bash -euc 'source "$0"; system=$1; os_release() { echo "$system"; }; need_packages "${@:2}"' \
        "$source_dir/tools/common.sh" "$@" >stdout 2>stderr
    expect_equal "$(<stdout)" ""
}

test_installs_only_what_is_missing_and_needed() {
    mock_packages gcc libjson-c-dev wrk
    need_packages_on debian library info
    expect_text stderr 'installing gcc libjson-c-dev$'
    expect_text apt.log 'update$'
    expect_equal "$(tail -n 1 apt.log | grep -o 'install .*')" \
        "install -y --no-install-recommends gcc libjson-c-dev"
}

test_only_names_packages_elsewhere() {
    mock_packages gcc libjson-c-dev wrk
    need_packages_on fedora library info
    expect_text stderr 'equivalents of: gcc libjson-c-dev$'
    [[ ! -e apt.log ]] || fail "apt-get ran"
}

test_run_builds_and_serves_from_any_folder() {
    needs proactor-serve proactor-info curl jq
    mock_packages
    compile_cheaply
    export PROACTOR_BUILD_DIR=$scratch/build CMAKE_BUILD_TYPE=None # which adds no flags
    "$source_dir/tools/run" info --json >report
    expect_equal "$(jq -r .chosen_by report)" default
    echo relative >site/file
    start_server "$source_dir/tools/run" serve --listen 127.0.0.1:0 site
    expect_file /file site/file
    expect_error 2 "no program is called 'bogus'" "$source_dir/tools/run" bogus
}

run_case "$@"
