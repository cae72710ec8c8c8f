/* proactor-info: which backend a loop gets here, with which features and limits, and why. */
#include <proactor/proactor.h>

#include <err.h>
#include <json.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define USAGE "usage: proactor-info [--json]\n"

static void add_text(json_object *to, const char *name, const char *text) {
    json_object_object_add(to, name, text ? json_object_new_string(text) : NULL);
}

static void add_number(json_object *to, const char *name, uint64_t number) {
    json_object_object_add(to, name, json_object_new_uint64(number));
}

static void add_process_limit(json_object *to, const char *name, rlim_t limit) {
    if (limit == RLIM_INFINITY)
        add_text(to, name, "unlimited");
    else
        add_number(to, name, limit);
}

static json_object *list_backends(void) {
    json_object *backends = json_object_new_array();
    for (size_t i = 0; pro_backend_name(i); i++)
        json_object_array_add(backends, json_object_new_string(pro_backend_name(i)));
    return backends;
}

static json_object *describe_fallback(const pro_loop_info *info) {
    if (!info->fallback_cause)
        return NULL;
    json_object *fallback = json_object_new_object();
    add_text(fallback, "cause", info->fallback_cause);
    add_text(fallback, "advice", info->fallback_advice);
    return fallback;
}

static json_object *describe_features(const pro_loop_info *info) {
    json_object *features = json_object_new_object();
    for (uint32_t bit = 1; bit & PRO_FEATURE_ALL; bit <<= 1)
        json_object_object_add(features, pro_feature_name(bit),
                               json_object_new_boolean((info->features & bit) != 0));
    return features;
}

static json_object *describe_loop_limits(const pro_loop_info *info) {
    json_object *limits = json_object_new_object();
    add_number(limits, "ring_entries", info->ring_entries);
    add_number(limits, "completion_entries", info->completion_entries);
    add_number(limits, "buffer_size", info->buffer_size);
    add_number(limits, "buffer_pool_bytes", info->buffer_pool_bytes);
    add_number(limits, "buffers_per_handle", info->buffers_per_handle);
    add_number(limits, "turn_budget", info->turn_budget);
    add_number(limits, "inbox_limit", info->inbox_limit);
    add_number(limits, "file_threads", info->file_threads);
    add_number(limits, "work_threads", info->work_threads);
    return limits;
}

static json_object *describe_process_limits(void) {
    struct rlimit files, locked;
    if (getrlimit(RLIMIT_NOFILE, &files) != 0 || getrlimit(RLIMIT_MEMLOCK, &locked) != 0)
        err(1, "cannot read the limits of the process");
    json_object *limits = json_object_new_object();
    add_process_limit(limits, "open_files", files.rlim_cur);
    add_process_limit(limits, "open_files_hard", files.rlim_max);
    add_process_limit(limits, "locked_bytes", locked.rlim_cur);
    add_process_limit(limits, "locked_bytes_hard", locked.rlim_max);
    return limits;
}

/* Both forms of output are printed from this, so they always agree. */
static json_object *describe(const pro_loop *loop) {
    pro_loop_info info = pro_loop_describe(loop);
    json_object *report = json_object_new_object();
    add_text(report, "version", pro_version());
    add_text(report, "backend", info.backend);
    add_text(report, "chosen_by", info.chosen_by);
    json_object_object_add(report, "built_backends", list_backends());
    json_object_object_add(report, "fallback", describe_fallback(&info));
    json_object_object_add(report, "io_uring_features", describe_features(&info));
    json_object_object_add(report, "loop_limits", describe_loop_limits(&info));
    json_object_object_add(report, "process_limits", describe_process_limits());
    return report;
}

static void print_value(json_object *value) {
    switch (json_object_get_type(value)) {
    case json_type_null:
        fputs(" none", stdout);
        break;
    case json_type_boolean:
        fputs(json_object_get_boolean(value) ? " on" : " off", stdout);
        break;
    case json_type_array:
        for (size_t i = 0; i < json_object_array_length(value); i++)
            print_value(json_object_array_get_idx(value, i));
        break;
    default:
        printf(" %s", json_object_get_string(value));
    }
}

static void print_table(json_object *table, int indent) {
    json_object_iter row;
    json_object_object_foreachC (table, row) {
        if (json_object_is_type(row.val, json_type_object)) {
            printf("\n%s\n", row.key);
            print_table(row.val, indent + 2);
        } else {
            printf("%*s%-*s", indent, "", 22 - indent, row.key);
            print_value(row.val);
            putchar('\n');
        }
    }
}

int main(int argc, char **argv) {
    bool as_json = false;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            puts(USAGE "\nReports the backend that a loop gets here, its io_uring features and its "
                       "limits.\n\n"
                       "  --json     print one JSON object instead of a table\n"
                       "  --help     print this and exit\n"
                       "  --version  print the version and exit\n\n"
                       "PROACTOR_BACKEND=uring|epoll|poll chooses the backend.");
            return 0;
        }
        if (strcmp(argv[i], "--version") == 0) {
            printf("proactor-info %s\n", pro_version());
            return 0;
        }
        if (strcmp(argv[i], "--json") != 0) {
            warnx("unexpected argument '%s'", argv[i]);
            fputs(USAGE, stderr);
            return 2;
        }
        as_json = true;
    }

    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        errx(1, "%s", why.text);
    pro_result ran = pro_block_on(loop, pro_nop()); /* some features are probed on the first run */
    json_object *report = ran.error ? NULL : describe(loop);
    pro_loop_destroy(loop);
    if (!report)
        errx(1, "cannot run a loop: %s", pro_result_message(ran));

    if (as_json)
        puts(json_object_to_json_string_ext(report, JSON_C_TO_STRING_PRETTY |
                                                        JSON_C_TO_STRING_SPACED |
                                                        JSON_C_TO_STRING_NOSLASHESCAPE));
    else
        print_table(report, 0);
    json_object_put(report);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(1, "cannot write the report");
    return 0;
}
