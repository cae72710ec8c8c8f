#!/usr/bin/env bash
# The Debian packages hold what they should and name what they need. Nothing is installed.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# Unpacks a package into `root`, and leaves its fields in `control` and its paths in `contents`.
unpack() {
    dpkg-deb --field packages/"$1"_*.deb >control
    dpkg-deb --contents packages/"$1"_*.deb >listing
    dpkg-deb --extract packages/"$1"_*.deb root
    awk '!/^d/ { print substr($6, 2) }' listing | tee -a all >contents
    expect_text control "^Version: $version\$"
    expect_no_text contents '^/usr/local|^/[^u]'
    expect_equal "$(awk '$2 != "root/root"' listing)" ""
}

# The names that the last package depends on, in order.
dependencies() { sed -n 's/^Depends: //p' control | sed 's/ ([^)]*)//g; s/, /\n/g' | sort | xargs; }

test_holds_and_needs_the_right_things() {
    needs cpack dpkg-deb dpkg-shlibdeps file pkg-config
    [[ -f /etc/debian_version ]] || skip "only Debian can say which package has a library"
    version=$(project_version)
    cpack --config "$BUILD_DIR/CPackConfig.cmake" -B "$scratch/packages" >cpack.log

    unpack libproactor1
    expect_equal "$(sed 's|.*/||' contents | sort | xargs)" \
        "$(echo libproactor{-tls,}.so.{1,"$version"})"
    [[ $(dependencies) =~ ^libc6\ libssl3(t64)?\ liburing2$ ]] || fail "it needs $(dependencies)"
    dpkg-deb --control packages/libproactor1_*.deb meta
    expect_text meta/shlibs '^libproactor 1 libproactor1 \(>= '
    grep -rq ldconfig meta || fail "nothing runs ldconfig"

    unpack libproactor-dev
    expect_equal "$(dependencies)" "libc6-dev libproactor1 libssl-dev liburing-dev"
    diff -r "$source_dir/include" root/usr/include
    local name
    for name in libproactor{,-tls}.{a,so} proactor{,-tls}.pc proactor-config.cmake; do
        expect_text contents "/$name\$"
    done

    unpack proactor-tools
    expect_text control '^Depends: .*libjson-c.*liburing2'
    expect_no_text control '^Depends: .*(libuv|libevent|libstdc)'
    if type -P proactor-bench >/dev/null; then
        unpack proactor-bench
        expect_text control '^Depends: .*liburing2'
    fi
    for name in "$BUILD_DIR"/bin/proactor-{serve,cp,info,bench}; do
        [[ -f $name ]] || continue
        expect_equal "$("root/usr/bin/${name##*/}" --version)" "${name##*/} $version"
        expect_text all "^/usr/share/man/man1/${name##*/}\\.1\$"
    done
    expect_equal "$(sort all | uniq -d)" ""

    local libdir flags
    libdir=$(dirname "$(find "$scratch/root" -name libproactor.so)")
    read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs proactor)"
    "$CC" -o consumer "$source_dir/tests/release/consumer/main.c" "${flags[@]}"
    expect_equal "$(LD_LIBRARY_PATH=$libdir ./consumer)" "through a pipe"
}

run_case "$@"
