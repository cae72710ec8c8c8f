# shellcheck shell=bash
# Shared by the scripts in tools/ and by .ci/run: the packages, and how a build starts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "${0##*/}: $*" >&2; }

os_release() { sed -n "s/^$1=//p" /etc/os-release 2>/dev/null | tr -d '"'; }

# The Debian packages of one group.
packages_of() {
    local llhttp=libllhttp-dev clang_runtime=libclang-rt-dev
    if [[ $(os_release VERSION_CODENAME) == bookworm ]]; then
        llhttp=node-llhttp clang_runtime=libclang-rt-14-dev
    fi
    case $1 in
    library) echo gcc libc6-dev cmake ninja-build pkgconf liburing-dev ;;
    serve) echo "$llhttp" libssl-dev libnghttp2-dev libwslay-dev ;;
    cp) ;;
    samples) echo libssl-dev zlib1g-dev libuv1-dev libcurl4-openssl-dev ;;
    info) echo libjson-c-dev ;;
    bench) echo g++ libuv1-dev libevent-dev libasio-dev libboost-context-dev libjson-c-dev \
        "$llhttp" libssl-dev openssl zlib1g-dev fio wrk nghttp2-client nginx-light libnginx-mod-stream ;;
    tests) echo libcriterion-dev curl wget wrk openssl jq git binutils gdb valgrind strace \
        redis-tools abigail-tools doxygen dpkg-dev file groff-base g++ acl attr iproute2 \
        nghttp2-client python3 python3-websockets chromium logrotate ;;
    lint) echo clang-format clang-tidy shellcheck git mypy black flake8 ;;
    clang) echo clang "$clang_runtime" llvm ;;
    *) say "no package group is called '$1'" && return 1 ;;
    esac
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

need_packages() {
    local group names=
    for group; do
        names+=" $(packages_of "$group")"
    done
    # shellcheck disable=SC2086 # one word for each package
    need_debian_packages $names
}

# Installs what is missing on Debian. Elsewhere it names the packages.
need_debian_packages() {
    local package missing=()
    for package in $(printf '%s\n' "$@" | sort -u); do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if [[ $(os_release ID) != debian ]]; then
        say "not on Debian, so installing nothing; needs the equivalents of: ${missing[*]}"
        return 0
    fi

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "there is no sudo; as root, run: apt-get update && apt-get install ${missing[*]}"
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi
    say "installing ${missing[*]}"
    local install=("${apt[@]}" install -y --no-install-recommends "${missing[@]}")
    # The first try fails if the package lists are absent or stale.
    "${install[@]}" </dev/null >/dev/null 2>&1 && return 0
    say "updating the package lists"
    "${apt[@]}" update </dev/null >&2 || say "some lists did not update; trying with the rest"
    "${install[@]}" </dev/null >/dev/null
}

# Runs a command, and shows its output, on standard error, only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) && return 0
    echo "$output" >&2
    return 1
}

# configure DIR [CMAKE_ARG...]. It runs every time, to find packages that were installed since.
configure() {
    if command -v ninja >/dev/null; then
        local -x CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    fi
    quietly cmake -S "$root" -B "$@"
}

# Builds that differ in little then compile each file once. The first call decides where.
share_objects_in() {
    need_debian_packages ccache
    export CCACHE_DIR=${CCACHE_DIR:-$1/objects} CCACHE_NOHASHDIR=1 CMAKE_C_COMPILER_LAUNCHER=ccache
}

# The sanitizers check assertions too, so their builds leave NDEBUG out.
# shellcheck disable=SC2034 # for the scripts that source this one
sanitized_flags="-O1 -gline-tables-only"

cores() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

# build DIR [CMAKE_BUILD_ARG...]
build() { quietly cmake --build "$@" --parallel "$(cores)"; }

# tidy CLANG_TIDY_ARG... checks the files that standard input lists. The analyzer's default budget
# for a function is 20 times this, and would take most of CI's time.
tidy() {
    local flags=(-fno-caret-diagnostics -Qunused-arguments "-I$root/include"
        -Xclang -analyzer-config -Xclang max-nodes=11000)
    xargs -P "$(cores)" -I FILE clang-tidy --quiet "${flags[@]/#/--extra-arg=}" FILE "$@"
}
