#!/usr/bin/env bash
# The manual's code compiles, its links lead somewhere, and the reference is complete.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"
shopt -s globstar nullglob

pages=("$source_dir"/{README,CONTRIBUTING}.m[d] "$source_dir"/docs/**/*.md)
strict=(-std=c11 -D_GNU_SOURCE -Wall -Wextra -Wshadow -Werror -I"$source_dir/include")

# Writes each C block of the pages given to PAGE-N.c. A compiler's messages name the page's lines.
extract_blocks() {
    awk '
        /^ *```/ && file { close(file); file = ""; next }
        file { print > file }
        /^ *```c *$/ {
            page = FILENAME; sub(/.*\//, "", page); sub(/\.md$/, "", page)
            file = page "-" ++count[page] ".c"
            printf "#line %d \"%s\"\n", FNR + 1, FILENAME > file
        }' "$@"
}

# A block may leave out the library's headers, and show a function that nothing calls.
test_code_compiles() {
    extract_blocks "${pages[@]}"
    [[ -f tutorial-1.c ]] || fail "no blocks were found"
    "$CC" "${strict[@]}" -fsyntax-only -Wno-unused-function -include proactor/proactor.h ./*.c
}

test_readme_shows_the_echo_sample() {
    extract_blocks "$source_dir/README.md"
    sed 1d README-1.c | diff - "$source_dir/samples/echo_fibers.c"
}

# shellcheck disable=SC2016 # the backquotes are Markdown's
prose_of() { sed '/^ *```/,/^ *```/d' "$1"; }

# The anchors that GitHub gives the headings of a page.
anchors_of() {
    prose_of "$1" | sed -En 's/^#+ //p' | tr '[:upper:] ' '[:lower:]-' | tr -cd 'a-z0-9_\n-'
}

links_in() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    prose_of "$1" | sed 's/`[^`]*`//g' |
        grep -oP '(\]\(|^\[[^]]+\]: +|\b(src|href)=")\K[^) "]+' | grep -Ev '^[a-z]+:' || true
}

test_links_resolve() {
    local page link target checked=0
    : >broken
    for page in "${pages[@]}"; do
        while read -r link; do
            target=${page%/*}/${link%%#*}
            [[ $link != \#* ]] || target=$page
            if [[ ! -e $target ]] ||
                { [[ $link == *\#* && $target == *.md ]] &&
                    ! grep -Fxq -- "${link#*#}" <(anchors_of "$target"); }; then
                echo "${page#"$source_dir/"}: $link" >>broken
            fi
            checked=$((checked + 1))
        done < <(links_in "$page")
    done
    ((checked > 0)) || fail "no links were found"
    expect_equal "$(<broken)" ""
}

# Prose is not compiled, so a renamed function would stay in it unnoticed.
test_names_exist() {
    grep -ohE '\b(pro|PRO)_\w+' "$source_dir"/include/proactor/*.h | sort -u >declared
    grep -ohP '\b(pro|PRO)_[A-Za-z0-9]\w*+(?![*])' "${pages[@]}" | sort -u >mentioned
    expect_text mentioned '^pro_submit$'
    expect_equal "$(comm -13 declared mentioned)" ""
}

test_reference_describes_every_function() {
    needs doxygen perl nm
    PROACTOR_BUILD_DIR=$scratch/reference "$source_dir/tools/reference" >first_page
    expect_text "$(<first_page)" 'API reference'
    nm -D --defined-only --format=just-symbols "$BUILD_DIR"/lib/{,*/}libproactor*.so |
        grep -P '^pro_(?!private_)' | sort >exported
    expect_text exported '^pro_submit$'
    perl -0777 -ne 'for (/<memberdef kind="function".*?<\/memberdef>/gs) {
        print /<name>(\w+)/, "\n" if /description>\s*<para>/ }' reference/xml/*_8h.xml |
        sort >described
    expect_equal "$(comm -23 exported described)" ""
}

# build_step N links the tutorial's nth program as `program`.
build_step() {
    extract_blocks "$source_dir/docs/tutorial.md"
    "$CC" "${strict[@]}" -U_GNU_SOURCE -o program "tutorial-$1.c" -L"$BUILD_DIR/lib" -lproactor \
        "-Wl,-rpath,$BUILD_DIR/lib"
}

start_step() {
    build_step "$1"
    start_server ./program 127.0.0.1:0
    port=$(sed 's/.*://' server.out)
    connect
}

# expect_answer REQUEST REPLY
expect_answer() {
    local reply
    printf '%s\n' "$1" >&3
    read -rt "$patience" reply <&3
    expect_equal "$reply" "$2"
}

test_tutorial_waits_with_a_timeout() {
    build_step 1
    expect_equal "$(echo hello | ./program)" "read 6 bytes"
    mkfifo silent
    expect_error 1 'timed out' ./program <>silent
}

test_tutorial_echoes() {
    start_step 2
    expect_answer hello hello
    expect_error 1 'already in use' ./program "127.0.0.1:$port"
}

test_tutorial_serves_notes() {
    start_step 3
    expect_answer 'get milk' 'error no such file or directory'
    expect_answer 'put milk two litres' ok
    expect_answer $'get milk\r' 'ok two litres'
    expect_answer 'get ../milk' 'error invalid argument'
    expect_answer 'put' 'error invalid argument'
    expect_answer '' 'error invalid argument'
    expect_answer "put milk $(printf '%02000d' 0)" 'error longer than the limit'
    expect_answer $'put tea green\nget tea' ok
    expect_answer 'get milk' 'ok green'
    expect_answer 'put empty' 'ok two litres'
    printf 'put milk cut sh' >"/dev/tcp/127.0.0.1/$port"
    expect_answer 'get milk' ok # the reply to the put before
    kill "$server_pid"          # with the client still connected
    expect_exit 0
    expect_equal "$(<milk.note)" 'two litres'
}

test_http_service_answers() {
    needs curl
    [[ -e $BUILD_DIR/lib/http/libproactor-http.so ]] || skip "the HTTP library is not built"
    extract_blocks "$source_dir/docs/http.md"
    "$CC" "${strict[@]}" -U_GNU_SOURCE -o program http-1.c -L"$BUILD_DIR"/lib{,/http} \
        -lproactor{-http,} -Wl,-rpath,"$BUILD_DIR"/lib{,/http,/tls}
    start_server bash -c 'exec ./program 0 2>&1'
    port=$(sed 's/.*://' server.out)
    expect_status 200 /
    expect_status 200 /users/a%20b
    expect_equal "$(<body)" 'a b'
    expect_file /echo program --data-binary @program
    expect_status 405 /echo
    kill "$server_pid"
    expect_exit 0
}

run_case "$@"
