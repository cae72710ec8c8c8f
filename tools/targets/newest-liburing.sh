# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
check_target() {
    need_conda_package liburing
    export PKG_CONFIG_PATH=$conda_prefix/lib/pkgconfig
    configure_target
    check_suites uring backend requests-{stream,net,file}
    ldd "$folder/bin/test-backend" | grep "$conda_prefix/lib/liburing"
    echo "$(count_tests "$folder/tests.log") with liburing $(pkg-config --modversion liburing)"
}
