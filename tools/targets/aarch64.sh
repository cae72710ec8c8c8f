# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
packages=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)

# Optimized, so that the compiler keeps values in the registers that a fiber switch must save.
check_target() {
    CC=aarch64-linux-gnu-gcc configure_foreign Linux aarch64 \
        -DCMAKE_C_FLAGS_DEBUG=-Og -DPROACTOR_BUILD_PROGRAMS=OFF -DPROACTOR_WITH_TLS=OFF \
        -DCMAKE_CROSSCOMPILING_EMULATOR="qemu-aarch64;-L;/usr/aarch64-linux-gnu"
    check_suites poll "${contract_suites[@]}" async-fiber
    echo "$(count_tests "$folder/tests.log") on poll under qemu-user"
}
