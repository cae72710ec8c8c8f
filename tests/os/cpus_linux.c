/* Sizing and pinning a group by affinity and cgroup quota. */
#include "os/cpus.h"
#include "support/group.h"

#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

static cpu_set_t own_cpus(void) {
    cpu_set_t cpus;
    CHECK_EQ(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    return cpus;
}

static void check_cpus(cpu_set_t actual, cpu_set_t expected) {
    CHECK(CPU_EQUAL(&actual, &expected));
}

static int note_cpus(pro_loop *loop, size_t index, void *sets, pro_reason *why) {
    (void)loop, (void)why;
    ((cpu_set_t *)sets)[index] = own_cpus();
    return 0;
}

BARE_TEST(cpus, affinity_sizes_a_group_and_confines_its_loops) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    CHECK_EQ(pro_group_size(group_of_size(0)), 1);
    cpu_set_t got[2];
    test_group((pro_group_options){.size = 2, .on_start = note_cpus, .arg = got});
    check_cpus(got[0], one);
    check_cpus(got[1], one);
}

BARE_TEST(cpus, loops_divide_them_unless_unpinned) {
    cpu_set_t all = own_cpus();
    if (CPU_COUNT(&all) < 2)
        SKIP("it takes two CPUs");
    cpu_set_t got[2];
    pro_group_options options = {.size = 2, .on_start = note_cpus, .arg = got};
    test_group(options);
    cpu_set_t in_one_only;
    CPU_XOR(&in_one_only, &got[0], &got[1]);
    check_cpus(in_one_only, all);
    CHECK_EQ(CPU_COUNT(&got[0]), CPU_COUNT(&all) / 2);
    check_cpus(own_cpus(), all);

    options.unpinned = true;
    test_group(options);
    check_cpus(got[0], all);
    check_cpus(got[1], all);
}

static pro_result start_others(void *all) {
    cpu_set_t pinned = own_cpus();
    cpu_set_t got;
    pro_group *inner;
    pro_group_options options = {.size = 1, .on_start = note_cpus, .arg = &got};
    CHECK_OK(pro_group_create(&inner, &options, NULL));
    CHECK_OK(pro_group_destroy(inner));
    check_cpus(got, *(cpu_set_t *)all);

    const char *sleep[] = {"sleep", "60", NULL};
    pro_result child = pro_await(pro_process_start(sleep, NULL));
    CHECK_OK(child);
    CHECK_EQ(sched_getaffinity((pid_t)pro_process_id(child.pointer), sizeof got, &got), 0);
    CHECK_OK(pro_process_kill(child.pointer, PRO_SIGKILL));
    CHECK_OK(pro_await(pro_process_wait(child.pointer, NULL)));
    pro_result_release(&child);
    check_cpus(got, *(cpu_set_t *)all);

    size_t count = pro_cpu_count();
    check_cpus(own_cpus(), pinned);
    return pro_result_of_number((int64_t)count);
}

TEST(cpus, what_a_pinned_loop_starts_may_use_them_all) {
    cpu_set_t all = own_cpus();
    pro_request request = pro_group_fiber(group_of_size(2), 1, start_others, &all, NULL);
    CHECK_EQ(number_from(loop, request), pro_cpu_count());
}

/* Writes a file in the test's stand-in for the root, and makes the folders above it. */
static void put(const char *name, const char *text) {
    char path[512];
    snprintf(path, sizeof path, "%s", test_path(name));
    for (char *slash = path + strlen(test_path("")); (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static size_t quota(void) {
    return pro__os_cpu_quota(test_path("."));
}

BARE_TEST(quota, is_the_tightest_among_the_ancestors_rounded_up) {
    CHECK(quota() == SIZE_MAX);
    put("proc/self/cgroup", "0::/slice/app\n");
    put("proc/self/mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                               "30 20 0:26 / /c\\040g rw shared:4 - cgroup2 cgroup2 rw\n");
    put("c g/slice/app/cpu.max", "max 100000\n");
    put("c g/slice/other/cpu.max", "100000 100000\n");
    CHECK(quota() == SIZE_MAX);
    put("c g/slice/app/cpu.max", "400000 100000\n");
    CHECK_EQ(quota(), 4);
    put("c g/slice/cpu.max", "125000 50000\n");
    CHECK_EQ(quota(), 3);
    put("c g/cpu.max", "1000 100000\n");
    CHECK_EQ(quota(), 1);
}

BARE_TEST(quota, is_found_in_a_version_1_container) {
    put("proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/abc\n0::/unified\n");
    put("proc/self/mountinfo", "31 20 0:27 /docker/abc /set ro - cgroup cgroup rw,cpuset\n"
                               "32 20 0:28 /docker/ab /set ro - cgroup cgroup rw,cpu,cpuacct\n"
                               "33 20 0:28 /docker/abc /cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
    put("set/cpu.cfs_period_us", "100000\n");
    put("set/cpu.cfs_quota_us", "100000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(quota() == SIZE_MAX);
    put("cpu/cpu.cfs_quota_us", "150000\n");
    CHECK_EQ(quota(), 2);
}

BARE_TEST(quota, is_no_limit_if_the_files_make_no_sense) {
    put("proc/self/cgroup", "\nnonsense\n0::/\n");
    put("proc/self/mountinfo", "\n - \n1 - cgroup2\n30 20 0:26 / /cg rw - cgroup2 none rw\n");
    const char *texts[] = {"", "100000", "100000 0", "-5 100000", "x y"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        put("cg/cpu.max", texts[i]);
        CHECK(quota() == SIZE_MAX);
    }
    put("cg/cpu.max", "200000 100000");
    CHECK_EQ(quota(), 2);
}
