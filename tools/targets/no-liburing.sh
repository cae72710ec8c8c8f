# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
check_target() {
    configure_target -DPROACTOR_WITH_LIBURING=OFF
    build "$folder" --target proactor-info
    "$folder/bin/proactor-info" | grep liburing
    check_suites epoll backend
    echo "$(count_tests "$folder/tests.log") on epoll"
}
