#!/usr/bin/env bash
# tools/run, tools/check, and the installer that the scripts share. No test here installs anything.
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

# expect_run_to_install PROGRAM PACKAGE..., where no package is there and nothing can be built.
expect_run_to_install() {
    "$source_dir/tools/run" "$1" 2>stderr && fail "$1 ran"
    local package
    for package in "${@:2}"; do
        expect_text stderr "(installing|equivalents of:).* $package( |\$)"
    done
}

test_run_installs_what_each_program_needs() {
    mock_packages
    ln -sf "$(type -P false)" mocks/dpkg-query
    ln -s "$(type -P false)" mocks/cmake
    local http=('(libllhttp-dev|node-llhttp)' libnghttp2-dev libssl-dev libwslay-dev)
    expect_run_to_install serve cmake liburing-dev "${http[@]}"
    expect_run_to_install http-api cmake liburing-dev "${http[@]}" libjson-c-dev
    expect_run_to_install curl-fetch cmake libcurl4-openssl-dev zlib1g-dev
}

test_check_finds_tests_from_a_path() {
    local check=$source_dir/tools/check
    expect_equal "$("$check" --list "$source_dir"/lib/requests/file/{space,sync}.c)" \
        "tests/requests/file -L suite"
    expect_equal "$("$check" --list "$source_dir/include/proactor/channel.h")" "tests/async -L suite"
    expect_equal "$("$check" --list "$source_dir/tools/cp/tree.c")" tests/tools/cp
    expect_error 2 "'absent.c' is not a file" "$check" absent.c
    expect_error 2 "'/bin/sh' is not a file" "$check" /bin/sh
}

# A new sample, or a test folder that has moved, would otherwise be linted but not tested.
test_check_has_tests_for_every_source_file() {
    needs tls-cat
    local folder option pattern
    find "$source_dir"/{include,lib,samples,tools} -name '*.[ch]' \
        ! -path '*/lib/os/*windows*' ! -path '*/lib/os/*bsd/*' ! -name kqueue.c \
        -exec "$source_dir/tools/check" --list {} + >selection 2>stderr
    expect_equal "$(<stderr)" ""
    expect_text selection '^tests/core '
    while read -r folder option pattern; do
        [[ -f $source_dir/$folder/CMakeLists.txt ]] || fail "$folder defines no tests"
        [[ $option == -R ]] || continue
        ctest --test-dir "$BUILD_DIR/$folder" -N -R "$pattern" >listed
        expect_text listed '^Total Tests: [1-9]'
    done <selection
}

run_case "$@"
