# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
read -ra packages <<<"$(packages_of clang)"

linux_calls='epoll_.*|eventfd.*|io_uring.*|accept4|pipe2|ppoll|p(read|write)v(64)?v?2|sendfile(64)?'
linux_calls+='|splice|syscall|statx|fallocate(64)?|copy_file_range|renameat2|madvise|sched_.etaffinity'

check_sanitized() {
    CC=clang configure_target -DPROACTOR_PLAIN_POSIX=ON -DPROACTOR_SANITIZE="$1" \
        -DCMAKE_C_FLAGS_DEBUG="$sanitized_flags"
}

check_target() {
    local top=$folder
    folder=$top/asan
    check_sanitized address,undefined
    build "$folder"
    if nm -u "$folder/lib/libproactor.a" | grep -E " ($linux_calls)\$"; then
        say "those calls are Linux's own"
        return 1
    fi
    run_tests
    folder=$top/tsan
    check_sanitized thread
    check_suites poll core threads
    echo "$(count_tests "$top/asan/tests.log") under ASan; $(count_tests "$folder/tests.log") under TSan"
}
