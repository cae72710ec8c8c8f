# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
packages=(musl-tools)

# musl-gcc sees only musl's headers, so the kernel's headers are added.
check_target() {
    mkdir -p "$folder/kernel"
    ln -sf /usr/include/{linux,asm-generic} "/usr/include/$(gcc -print-multiarch)/asm" \
        "$folder/kernel"
    CC=musl-gcc configure_foreign Linux "$(uname -m)" -DPROACTOR_WITH_TLS=OFF \
        -DCMAKE_C_FLAGS="-isystem $folder/kernel"
    build "$folder" --target proactor-serve proactor-cp
    check_suites epoll core threads requests-{stream,net,file} async{,-fiber}
    echo "$(count_tests "$folder/tests.log") on epoll"
}
