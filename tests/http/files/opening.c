/* pro_http_files_open, and where media types come from. */
#include "site.h"

static void expect_refusal(pro_loop *loop, const char *folder, pro_http_files_options options,
                           int error, const char *words) {
    pro_reason why;
    CHECK_GIVES(loop, pro_http_files_open(folder, &options, &why), error);
    CHECK_CONTAINS(why.text, words);
}

TEST(opening, says_what_is_wrong) {
    pro_http_files_options none = {0};
    put_text(loop, "types", "# comment\ntext/a a\n<b> b\n");
    expect_refusal(loop, test_path("absent"), none, PRO_ENOENT, "absent': no such");
    expect_refusal(loop, test_path("types"), none, PRO_ENOTDIR, "types': not a directory");
    expect_refusal(loop, NULL, none, PRO_EINVAL, "cannot serve");
    const char *folder = test_path(".");
    expect_refusal(loop, folder, (pro_http_files_options){.reserved = {1}}, PRO_EINVAL, "invalid");
    expect_refusal(loop, folder, (pro_http_files_options){.media_types_file = test_path("absent")},
                   PRO_ENOENT, "cannot read");
    expect_refusal(loop, folder, (pro_http_files_options){.media_types_file = test_path("types")},
                   PRO_EINVAL, "line 3");
    pro_http_files_release(NULL);
}

TEST(opening, can_be_cancelled) {
    pro_reason why;
    probe *opening = start(loop, pro_http_files_open(test_path("."), NULL, &why));
    pro_cancel(&opening->op);
    pro_result result = finish(opening);
    pro_result_release(&result);
    CHECK_ERROR(result, ON_WINDOWS && !result.error ? 0 : PRO_ECANCELED);
}

TEST(opening, bears_running_out_of_memory) {
    put_text(loop, "types", "text/a a\n");
    pro_http_files_options options = {.media_types_file = test_path("types")};
    const char *folder = test_path(".");
    for (uint64_t allowed = 0, is_short = true; is_short; allowed++) {
        pro_reason why = {""};
        memory_fail_after(allowed);
        pro_result result = pro_block_on(loop, pro_http_files_open(folder, &options, &why));
        is_short = memory_restore();
        pro_result_release(&result);
        CHECK(!result.error || (is_short && result.error == PRO_ENOMEM));
    }
}

static const char *type_of(pro_loop *loop, const char *types_file, const char *target) {
    put_text(loop, target + 1, "");
    pro_http_server *server =
        serve_folder(loop, &(pro_http_files_options){.media_types_file = types_file});
    reply got = get(attach(server, tcp_pair(loop)), target, "");
    return header_of(&got, "Content-Type");
}

TEST(media_types, of_a_file_override_the_built_in_ones) {
    put_text(loop, "types", "image/x-own own png\n");
    CHECK_TEXT(type_of(loop, test_path("types"), "/a.own"), "image/x-own");
    CHECK_TEXT(type_of(loop, test_path("types"), "/a.png"), "image/x-own");
    CHECK_TEXT(type_of(loop, test_path("types"), "/a.avif"), "image/avif");
}

TEST(media_types, come_from_the_system) {
    pro_result system = pro_block_on(loop, pro_read_file("/etc/mime.types", 0));
    bool knows_it = !system.error && strstr(system.pointer, "application/postscript");
    pro_result_release(&system);
    if (!knows_it || ON_WINDOWS)
        SKIP("there is no /etc/mime.types with PostScript");
    CHECK_TEXT(type_of(loop, NULL, "/a.ps"), "application/postscript");
    CHECK_TEXT(type_of(loop, "", "/a.ps"), "application/octet-stream");
}
