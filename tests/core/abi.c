/* What compiled programs depend on: sizes, offsets and the values of errors. */
#include "support/common.h"

#include <proactor/tls.h>

#include <errno.h>

BARE_TEST(abi, struct_sizes_are_pinned) {
    if (sizeof(void *) != 8)
        SKIP("sizes are pinned for 64-bit targets only");
    CHECK_EQ(sizeof(pro_address), 136);
    CHECK_EQ(sizeof(pro_alignment), 8);
    CHECK_EQ(sizeof(pro_allocator), 24);
    CHECK_EQ(sizeof(pro_arg), 8);
    CHECK_EQ(sizeof(pro_buffer), 24);
    CHECK_EQ(sizeof(pro_channel_options), 64);
    CHECK_EQ(sizeof(pro_class), 128);
    CHECK_EQ(sizeof(pro_connect_options), 128);
    CHECK_EQ(sizeof(pro_datagram_info), 320);
    CHECK_EQ(sizeof(pro_exit_status), 32);
    CHECK_EQ(sizeof(pro_extension), 64);
    CHECK_EQ(sizeof(pro_fiber_options), 96);
    CHECK_EQ(sizeof(pro_file_info), 160);
    CHECK_EQ(sizeof(pro_group_listen_options), 160);
    CHECK_EQ(sizeof(pro_group_options), 120);
    CHECK_EQ(sizeof(pro_handle_list), 32);
    CHECK_EQ(sizeof(pro_iovec), 16);
    CHECK_EQ(sizeof(pro_kind_stats), 128);
    CHECK_EQ(sizeof(pro_layer), 96);
    CHECK_EQ(sizeof(pro_loop_info), 176);
    CHECK_EQ(sizeof(pro_loop_options), 168);
    CHECK_EQ(sizeof(pro_loop_stats), 256);
    CHECK_EQ(sizeof(pro_op), 336);
    CHECK_EQ(sizeof(pro_op_info), 128);
    CHECK_EQ(sizeof(pro_parcel), 64);
    CHECK_EQ(sizeof(pro_pool_options), 96);
    CHECK_EQ(sizeof(pro_pool_stats), 192);
    CHECK_EQ(sizeof(pro_process_options), 136);
    CHECK_EQ(sizeof(pro_queue_options), 72);
    CHECK_EQ(sizeof(pro_queue_stats), 168);
    CHECK_EQ(sizeof(pro_reason), 512);
    CHECK_EQ(sizeof(pro_relay_totals), 64);
    CHECK_EQ(sizeof(pro_request), 80);
    CHECK_EQ(sizeof(pro_resolver_options), 80);
    CHECK_EQ(sizeof(pro_result), 48);
    CHECK_EQ(sizeof(pro_run_server_options), 144);
    CHECK_EQ(sizeof(pro_scope_options), 80);
    CHECK_EQ(sizeof(pro_serve_options), 96);
    CHECK_EQ(sizeof(pro_socket_options), 64);
    CHECK_EQ(sizeof(pro_stdio), 16);
    CHECK_EQ(sizeof(pro_task), 16);
    CHECK_EQ(sizeof(pro_timestamp), 16);
    CHECK_EQ(sizeof(pro_tls_identity), 64);
    CHECK_EQ(sizeof(pro_tls_info), 96);
    CHECK_EQ(sizeof(pro_tls_options), 168);
    CHECK_EQ(sizeof(pro_trace_options), 64);
    CHECK_EQ(sizeof(pro_watch), 16);
    CHECK_EQ(offsetof(pro_result, bytes), 8);
    CHECK_EQ(offsetof(pro_result, handle), 16);
    CHECK_EQ(offsetof(pro_result, more), 33);

    /* Only the library makes these, so they may grow past their last fields. */
    CHECK_EQ(offsetof(pro_entry, error), 168);
    CHECK_EQ(offsetof(pro_fiber_info, cancelled), 48);
    CHECK_EQ(offsetof(pro_stall, text), 48);
}

BARE_TEST(error, each_has_a_name_and_a_message_in_the_reserved_range) {
#define CHECK_ENTRY(name, value, message)                                                          \
    CHECK_TEXT(pro_error_name(value), #name);                                                      \
    CHECK_TEXT(pro_strerror(value), message);                                                      \
    CHECK((value) < 0 && (value) >= -999);
    PRO_ERRORS(CHECK_ENTRY)
    CHECK_TEXT(pro_strerror(0), "success");
    CHECK_TEXT(pro_strerror(-1000), "unknown error");
    CHECK_TEXT(pro_error_name(7), "unknown");
}

BARE_TEST(error, native_codes_are_translated) {
    CHECK_OK(pro_error_from_native(0));
    CHECK_ERROR(pro_error_from_native(ENOENT), PRO_ENOENT);
    CHECK_ERROR(pro_error_from_native(EPERM), PRO_EACCES);
    CHECK_ERROR(pro_error_from_native(ECONNRESET), PRO_ECONNRESET);
    CHECK_ERROR(pro_error_from_native(EHOSTUNREACH), PRO_EUNREACH);
    CHECK_ERROR(pro_error_from_native(EDOM), PRO_ESYSTEM);
    CHECK_ERROR(pro_error_from_native(1 << 30), PRO_ESYSTEM);
}

BARE_TEST(error, a_system_error_keeps_the_systems_message) {
    CHECK_TEXT(pro_result_message((pro_result){.error = PRO_ESYSTEM, .native = EDOM}),
               strerror(EDOM));
    CHECK_TEXT(pro_result_message((pro_result){.error = PRO_EOF}), "end of stream");
}
