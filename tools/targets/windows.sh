# shellcheck shell=bash disable=SC2034,SC2154 # tools/cross uses and sets these
packages=(gcc-mingw-w64-x86-64-win32 libz-mingw-w64-dev wine wine64 clang-tidy)

# Console programs need only Wine's DLLs. Its own set-up would copy them all, and start services.
make_wine_prefix() {
    local dlls=(/usr/lib/*/wine/x86_64-windows)
    rm -rf "$WINEPREFIX"
    mkdir -p "$WINEPREFIX"/{dosdevices,drive_c/windows/temp}
    ln -s ../drive_c "$WINEPREFIX/dosdevices/c:"
    ln -s / "$WINEPREFIX/dosdevices/z:"
    cp -Rs "${dlls[0]}" "$WINEPREFIX/drive_c/windows/system32"
    echo disable >"$WINEPREFIX/.update-timestamp"
}

check_target() {
    configure_target --toolchain "$root/cmake/toolchains/mingw-w64.cmake"
    build "$folder"
    ls "$folder"/bin/{wal,proactor-serve}.exe
    sources_matching 'windows(/[^/]*)?\.c$' | tidy -p "$folder" --extra-arg=-w \
        --extra-arg=--target=x86_64-w64-mingw32

    export WINEPREFIX=$folder/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
    make_wine_prefix
    # One server for all the tests. Stopping it ends only the processes of this prefix.
    wineserver --persistent
    trap 'wineserver --kill' EXIT
    wine cmd /c exit &>/dev/null # start Wine's services now, or they would hold a test's output open
    run_tests
    echo "$(count_tests "$folder/tests.log") under Wine"
}
