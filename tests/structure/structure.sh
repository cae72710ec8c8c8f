#!/usr/bin/env bash
# The shape of the library: its layers, and what it shows to programs.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

# Lowest first. A folder that is not listed belongs to its parent.
layers=(base os backend core threads queues buffers requests
    requests/{time,stream,net,file,process,relay} inspect setup async io group export)
libraries=(tls http curl sim)
objects=$BUILD_DIR/lib/CMakeFiles/proactor_objects.dir
iso_c='<(assert|ctype|errno|inttypes|limits|std(align|arg|atomic|bool|def|int|io|lib)|string)\.h>'
public='<proactor/[a-z_]+\.h>'
sibling='"[a-z_]+\.h"'

# expect_includes FOLDER REGEX: every #include in the folder names such a header.
expect_includes() {
    grep -rnE '^\s*#\s*include' "$source_dir/$1" >includes
    ! grep -vE "include ($2)" includes || fail "$1 may not include the above"
}

# Reads lines of "FROM TO WHAT", where FROM and TO are paths below lib/, and prints those that lead
# from one layer to a higher one, or that name a folder in no layer.
upward() {
    awk -v order="${layers[*]}" '
        function rank_of(path) {
            while (sub("/[^/]*$", "", path))
                if (path in rank)
                    return rank[path]
            return 0
        }
        BEGIN { for (i = split(order, names); i; i--) rank[names[i]] = i }
        !rank_of($1) || !rank_of($2) || rank_of($2) > rank_of($1)'
}

# Prints "FILE HEADER" for each include of a private header from another folder.
private_includes() {
    (cd "$source_dir/lib" && grep -roP "${libraries[@]/#/--exclude-dir=}" '^#include "\K[^"]*/[^"]*' -- *) | tr : ' '
}

# objects_of FOLDER lists the objects below the current folder. Those that an earlier build has left
# behind have no source in FOLDER, and are passed over.
objects_of() {
    find -- * -name '*.o' | while read -r object; do
        [[ ! -f $source_dir/$1/${object%.o} ]] || echo "$object"
    done
}

# Prints "OBJECT OBJECT SYMBOL" for each symbol that one object takes from another.
list_calls() {
    (cd "$objects" && objects_of lib | xargs nm -gA) | awk '
        { sub(/:.*/, "", $1) }
        $(NF - 1) == "U" { used[$1 " " $NF]; next }
        { home[$NF] = $1 }
        END { for (use in used) { split(use, part); if (part[2] in home) print part[1], home[part[2]], part[2] } }'
}

test_layers_include_only_downward() {
    private_includes >includes
    expect_text includes '^core/op.c core/op.h$'
    expect_equal "$(upward <includes)" ""
    expect_equal "$(upward <<<'core/op.c buffers/lending.h')" 'core/op.c buffers/lending.h'
    expect_includes lib/tls "<|$sibling"
}

# Includes do not show a call upward through a public header.
test_layers_call_only_downward() {
    needs nm
    list_calls >calls
    expect_text calls '^io/serve.c.o core/submit.c.o pro_submit$'
    expect_equal "$(upward <calls)" ""
}

# They are written as a program's own requests would be.
test_io_and_group_see_no_private_header_of_the_core() {
    (cd "$source_dir/lib" && "$CC" -MM -MG -I. -I../include io/*.c group/*.c) >headers
    expect_text headers 'proactor/extend.h'
    ! grep -E '\bcore/' headers || fail "io/ or group/ includes the above"
}

test_only_os_and_backend_include_platform_headers() {
    local layer portable='"(os|os/fiber|backend|(base|core|threads|queues|buffers|requests'
    portable+='|inspect|setup|async|io|group)(/[a-z]+)?)/[a-z_]+\.h"'
    for layer in core threads queues buffers requests inspect setup async io group; do
        expect_includes "lib/$layer" "$iso_c|$public|$sibling|$portable"
    done
    expect_includes lib/base "$iso_c|$public|$sibling|$portable|<sanitizer/"
    expect_includes lib/tls "$iso_c|$public|$sibling|<openssl/|<time\.h>"
    ! grep -E '^\s*#\s*include' "$source_dir"/include/proactor/*.h |
        grep -vE "<std(bool|def|int)\.h>|$public|/curl.h:" || fail "a header includes the above"
}

# Prints each include of FOLDER that is in quotes and names no header of FOLDER itself.
foreign_includes() {
    local file header
    grep -roP '^\s*#\s*include\s*"\K[^"]*' "$1" | while IFS=: read -r file header; do
        [[ $header != *..* && (-f ${file%/*}/$header || -f $1/$header) ]] || echo "$file $header"
    done
}

test_http_and_curl_use_only_public_headers() {
    local parsers='<(llhttp|nghttp2/nghttp2|wslay/wslay|openssl/(evp|sha))\.h>'
    expect_includes lib/http "$iso_c|$public|\"|$parsers"
    expect_includes lib/curl "$iso_c|$public|\""
    expect_equal "$(foreign_includes "$source_dir/lib/http")" ""
    expect_equal "$(foreign_includes "$source_dir/lib/curl")" ""

    mkdir -p planted/http planted/core
    touch planted/core/op.h planted/http/own.h
    printf '#include "%s"\n' own.h core/op.h ../core/op.h >planted/http/a.c
    expect_equal "$(foreign_includes planted/http | cut -d' ' -f2 | xargs)" 'core/op.h ../core/op.h'
}

# Reads `nm -uA`, and prints each use of the system or of lib/os that a backend does not decide.
bypasses() {
    local os='thread_.*|(un)?lock|mutex_.*|condition_.*|parent_.*|waker_.*|pin.*' # threads
    os+='|fork_guard_.*|process_id_changed|(un)?map|discard|pages?_.*|name_code|substitute'
    os+='|can_send_file|can_subscribe|message_received' # pure
    local libc='mem(chr|cmp|cpy|move|set)|str(n?(case)?cmp|r?chr|c?spn|n?len|error|tou?ll?)'
    libc+='|strpbrk|v?snprintf|inet_(ntop|pton)|(hton|ntoh)s|[cm]alloc|free|abort|errno_location'
    local compiler='_GLOBAL_OFFSET_TABLE_|__(stack_chk|assert|tls_get|[a-z]*san_|sanitizer|gcov|aarch64).*'
    awk '{ print $1, $NF }' | grep -vE " (pro__os_($os)|(__)?($libc)(_chk)?|$compiler)$" |
        grep -vP ' pro_(?!_(os|posix|linux)_)' |
        grep -vx 'inspect/text.c.o: fwrite' || true # to the FILE that a program gives it
}

test_only_a_backend_reaches_the_outside_world() {
    needs nm
    local file
    # In lib/os, what defines a public function is held to the same rule.
    (cd "$source_dir/lib" && find -- * -name '*.c') | while read -r file; do
        case $file in
        backend/select.c | backend/uring* | backend/reactor/* | tls/* | http/* | curl/* | sim/*) ;;
        os/*) ! nm -g "$objects/$file.o" 2>/dev/null | grep ' T pro_[a-z]' >/dev/null || echo "$file.o" ;;
        *) echo "$file.o" ;;
        esac
    done >checked
    (cd "$objects" && xargs nm -uA) <checked >used
    expect_text checked '^os/address.c.o$'
    expect_text used '^core/inbox.c.o: .* pro__os_waker_open$'
    expect_equal "$(bypasses <used)" ""

    echo 'int close(int), pro__os_close(int); int f(void) { return close(pro__os_close(0)); }' >planted.c
    "$CC" -c planted.c
    expect_equal "$(nm -uA planted.o | bypasses | xargs)" 'planted.o: close planted.o: pro__os_close'
}

# So it runs in the simulator. What it takes from other libraries only turns bytes into bytes.
test_http_reaches_the_outside_world_only_through_the_core() {
    needs nm
    local built=$BUILD_DIR/lib/http/CMakeFiles/proactor_http_objects.dir
    [[ -d $built ]] || skip "the HTTP library is not built"
    (cd "$built" && objects_of lib/http | xargs nm -uA) >used
    expect_text used ' pro_submit$'
    expect_no_text used ' pro_private_'
    local pure='(llhttp|nghttp2|wslay)_.*|SHA1|EVP_EncodeBlock|qsort|strstr'
    bypasses <used | grep -vE " ($pure)\$" >outside || true
    expect_equal "$(<outside)" ""
}

test_exactly_the_declared_functions_are_exported() {
    needs nm
    local library built=("$BUILD_DIR/lib/libproactor.so") left_out=()
    for library in "${libraries[@]}"; do
        if [[ -f $BUILD_DIR/lib/$library/libproactor-$library.so ]]; then
            built+=("$BUILD_DIR/lib/$library/libproactor-$library.so")
        else
            left_out+=(! -name "$library*.h")
        fi
    done
    find "$source_dir/include" "$source_dir/lib/export" -name '*.h' "${left_out[@]}" -exec \
        sed -En 's/^PRO_API [^(]*\b(pro_[a-z0-9_]+)\(.*/\1/p' {} + | sort >declared
    nm -D --defined-only "${built[@]}" |
        awk 'NF == 3 && $2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
    expect_text exported '^pro_submit$'
    diff declared exported
}

test_every_public_struct_is_pinned() {
    sed -En 's/^(typedef )?(struct|union) (pro_[a-z_]+) \{/\3/p' "$source_dir"/include/proactor/*.h |
        sort >declared
    grep -rhoP --include='abi*.c' '(sizeof|offsetof)\(\Kpro_[a-z_]+' "$source_dir/tests" |
        sort -u >pinned
    diff declared pinned
}

run_case "$@"
