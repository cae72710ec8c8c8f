# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
# What the targets that boot a kernel in QEMU share. Each defines download_kernel, which leaves a
# kernel's package in the current folder.
packages=(qemu-system-x86 busybox-static cpio e2fsprogs)
# The suites that depend most on the kernel. The rest run after --thorough.
suites='core|backend|os|threads|buffers|requests-(stream|net|file|time)|group|model|samples-proxy'

# Kernel modules, in load order. Not every kernel has all of them.
modules=(virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk
    netfs fscache 9pnet 9pnet_virtio 9p crc16 crc32c_generic mbcache jbd2 ext4)

# download_debian_kernel VERSION [APT_OPTION...]. The cloud kernel is smaller, but lacks 9p.
download_debian_kernel() {
    local package
    package=$(apt-cache "${@:2}" depends linux-image-amd64 | grep -o "linux-image-$1\..*") ||
        { say "the package lists have no Linux $1" && return 1; }
    quietly apt-get "${@:2}" download "$package"
}

# Unpacks the kernel without installing it.
fetch_kernel() {
    [[ ! -f $guest/vmlinuz ]] || return 0
    local download=$guest/download module
    rm -rf "$download"
    mkdir -p "$download" "$guest/ram/modules"
    (cd "$download" && download_kernel)
    dpkg-deb --fsys-tarfile "$download"/*.deb |
        tar -xC "$download" --wildcards './boot/vmlinuz-*' '*/virtio*.ko' '*/9p*.ko' '*/kernel/fs/*' \
            '*/crc*.ko'
    for module in "${modules[@]}"; do
        find "$download" -name "$module.ko" -exec mv -t "$guest/ram/modules" {} \; -print
    done | sed 's|.*/||' >"$guest/ram/modules/order"
    mv "$download"/boot/vmlinuz-* "$guest/vmlinuz"
    rm -rf "$download"
}

# The guest sees this machine's files, read-only, and has a disk of its own for scratch files.
make_initramfs() {
    mkdir -p "$guest/ram/host"
    cp /bin/busybox "$guest/ram"
    cp "$root/tools/targets/guest_init" "$guest/ram/init"
    printf '%s\n' "$folder" "$1" "$2" >"$guest/ram/job"
    (cd "$guest/ram" && find . | cpio --quiet -o -H newc) >"$guest/initramfs"
    rm -f "$guest/disk"
    quietly /sbin/mkfs.ext4 "$guest/disk" 8G
}

# run_guest SELECTION SECONDS runs those tests of the build in $folder, and writes $guest/tests.log.
run_guest() {
    # Valgrind inside an emulator is too slow to finish.
    make_initramfs "$1" valgrind
    timeout "$2" qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 3G -nographic -nic none \
        -no-reboot -kernel "$guest/vmlinuz" -initrd "$guest/initramfs" \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off' \
        -drive "file=$guest/disk,format=raw,if=virtio,cache=unsafe" \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap |
        tr -d '\r' >"$guest/tests.log"
    rm "$guest/disk"
}

check_target() {
    local guest=$folder selection="^($suites)\.uring\$" seconds=900
    [[ -z $thorough ]] || selection=. seconds=14400
    folder=$builds/linux-guests # one build serves every kernel
    fetch_kernel
    configure_target
    build "$folder"
    run_guest "$selection" $seconds
    if ! grep -aq '^guest: passed' "$guest/tests.log"; then
        show_failures "$guest/tests.log" || tail "$guest/tests.log"
        return 1
    fi
    echo "$(count_tests "$guest/tests.log") on $(sed -n 's/^guest: passed on //p' \
        "$guest/tests.log") under QEMU, with liburing $(pkg-config --modversion liburing)"
}
