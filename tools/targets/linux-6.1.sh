# shellcheck shell=bash disable=SC2154 # tools/cross sets root
# Debian 12's kernel.
# shellcheck source=tools/targets/guest.bash
source "$root/tools/targets/guest.bash"

download_kernel() { download_debian_kernel 6.1; }
