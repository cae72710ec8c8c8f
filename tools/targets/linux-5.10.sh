# shellcheck shell=bash disable=SC2154 # tools/cross sets root
# Debian 11's kernel. Its io_uring is a backport from 5.15, the oldest kind that the library uses.
# shellcheck source=tools/targets/guest.bash
source "$root/tools/targets/guest.bash"

# Downloads from this machine's Debian mirror. It uses separate package lists, so apt's are unchanged.
download_kernel() {
    local mirror keys=/usr/share/keyrings/debian-archive
    # shellcheck disable=SC2016 # apt expands it
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
    [[ -n $mirror ]] || { say "the package lists name no Debian mirror" && return 1; }
    mkdir -p lists/partial
    echo "deb [arch=amd64 signed-by=$keys-keyring.gpg,$keys-removed-keys.gpg] $mirror bullseye main" \
        >sources.list
    local options=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$PWD/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$PWD"
        -o Dir::Cache::pkgcache=pkgcache.bin -o Acquire::Languages=none)
    quietly apt-get "${options[@]}" update --error-on=any ||
        { say "$mirror does not serve Debian 11" && return 1; }
    download_debian_kernel 5.10 "${options[@]}"
}
