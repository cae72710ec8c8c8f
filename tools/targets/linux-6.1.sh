# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
packages=(qemu-system-x86 busybox-static cpio e2fsprogs)

# Unpacks Debian 12's kernel without installing it. The cloud one lacks 9p.
fetch_kernel() {
    [[ ! -f $guest/vmlinuz ]] || return 0
    local package
    package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-6\.1\..*') ||
        { say "the package lists have no Linux 6.1" && return 1; }
    (cd "$guest" && apt-get -qq download "$package")
    dpkg-deb --fsys-tarfile "$guest/$package"_*.deb |
        tar -xC "$guest" --wildcards './boot/vmlinuz-*' '*/virtio*.ko' '*/9p*.ko' '*/netfs.ko' \
            '*/fscache.ko' '*/ext4.ko' '*/jbd2.ko' '*/mbcache.ko' '*/crc16.ko' '*/crc32c_generic.ko'
    mv "$guest"/boot/vmlinuz-* "$guest/vmlinuz"
    rm "$guest"/*.deb
}

# The guest sees this machine's files, read-only, and has a disk of its own for scratch files.
make_initramfs() {
    mkdir -p "$guest/ram"/{modules,host}
    find "$guest/lib" -name '*.ko' -exec cp -t "$guest/ram/modules" {} +
    cp /bin/busybox "$guest/ram"
    cp "$root/tools/targets/guest_init" "$guest/ram/init"
    printf '%s\n' "$folder" "$1" "$2" >"$guest/ram/job"
    (cd "$guest/ram" && find . | cpio --quiet -o -H newc) >"$guest/initramfs"
    rm -f "$guest/disk"
    quietly /sbin/mkfs.ext4 "$guest/disk" 8G
}

check_target() {
    local guest=$folder/guest selection='^[a-z-]+\.uring$' seconds=900
    [[ -z $thorough ]] || selection=. seconds=14400
    mkdir -p "$guest"
    fetch_kernel
    configure_target
    build "$folder"
    # Valgrind inside an emulator is too slow to finish.
    make_initramfs "$selection" valgrind
    timeout $seconds qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 3G -nographic -nic none \
        -no-reboot -kernel "$guest/vmlinuz" -initrd "$guest/initramfs" \
        -append 'console=ttyS0 quiet panic=-1 mitigations=off' \
        -drive "file=$guest/disk,format=raw,if=virtio,cache=unsafe" \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap |
        tr -d '\r' >"$folder/tests.log"
    rm "$guest/disk"
    if ! grep -aq '^guest: passed' "$folder/tests.log"; then
        show_failures "$folder/tests.log" || tail "$folder/tests.log"
        return 1
    fi
    echo "$(count_tests "$folder/tests.log") on $(sed -n 's/^guest: passed on //p' \
        "$folder/tests.log") under QEMU, with liburing $(pkg-config --modversion liburing)"
}
