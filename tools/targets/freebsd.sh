# shellcheck shell=bash
check_target() { check_with_zig FreeBSD x86_64-freebsd; }
