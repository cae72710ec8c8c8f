# shellcheck shell=bash
check_target() { check_with_zig NetBSD x86_64-netbsd; }
