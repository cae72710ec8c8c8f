# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
check_target() {
    check_with_zig Darwin aarch64-macos.13.0 >"$folder/summary"
    # The fiber switch is all that differs on Intel.
    "$conda_prefix/bin/zig" cc -target x86_64-macos -c "$root/lib/os/fiber/jump_x86_64.S" \
        -o "$folder/jump_x86_64.o"
    tail -n 1 "$folder/summary"
}
