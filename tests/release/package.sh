#!/usr/bin/env bash
# The Debian packages hold what they should and name what they need. Nothing is installed.
# shellcheck source=tests/release/common.sh
source "$(dirname "$0")/common.sh"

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

# expect_pair LIBRARY NEEDS_TO_RUN NEEDS_TO_BUILD checks the two packages of an optional library.
expect_pair() {
    local stem=libproactor-$1
    unpack "${stem}1"
    expect_equal "$(sed 's|.*/||' contents | sort | xargs)" "$stem.so.1 $stem.so.$version"
    [[ $(dependencies) =~ ^$2$ ]] || fail "it needs $(dependencies)"
    expect_text control "^Depends: .*libproactor1 \\(= $version\\)"
    dpkg-deb --control "packages/${stem}1"_*.deb "meta-$1"
    expect_equal "$(<"meta-$1/shlibs")" "$stem 1 ${stem}1 (>= $version)"
    grep -rq ldconfig "meta-$1" || fail "nothing runs ldconfig"

    unpack "$stem-dev"
    [[ $(dependencies) =~ ^$3$ ]] || fail "it needs $(dependencies)"
    diff <(sed -n 's|.*/include/proactor/||p' contents | sort) <(headers_of "$1")
}

test_holds_and_needs_the_right_things() {
    needs cpack dpkg-deb dpkg-shlibdeps file pkg-config
    needs_every_library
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
    local name
    for name in libproactor{,-tls}.{a,so} proactor{,-tls}.pc proactor-config.cmake; do
        expect_text contents "/$name\$"
    done

    expect_pair http 'libc6 (libllhttp[0-9.]+ )?libnghttp2-14 libproactor1 libssl3(t64)? libwslay1' \
        '(libllhttp-dev )?libnghttp2-dev libproactor-dev libproactor-http1 libssl-dev libwslay-dev'
    expect_pair curl 'libc6 libcurl4(t64)? libproactor1' \
        'libcurl4-openssl-dev libproactor-curl1 libproactor-dev'
    expect_pair sim 'libc6 libproactor1 libssl3(t64)?' 'libproactor-dev libproactor-sim1 libssl-dev'
    diff -r "$source_dir/include" root/usr/include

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

    local libdir
    libdir=$(dirname "$(find "$scratch/root" -name libproactor.so)")
    for name in core "${optional[@]}"; do
        with_pkg_config "$name"
    done
    compile_cheaply
    build_consumer "${optional[*]}" "-DCMAKE_PREFIX_PATH=$scratch/root/usr"
}

run_case "$@"
