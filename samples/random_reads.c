/* Blocking code with no handler in sight: 64 random blocks of a file, all read at once. */
#include <proactor/proactor.h>

#include <inttypes.h>
#include <stdio.h>

#define READS 64
#define BLOCK 4096

static pro_result read_among(pro_loop *loop, pro_handle *file, uint64_t count) {
    static char blocks[READS][BLOCK];
    pro_request reads[READS];
    for (uint64_t i = 0, random = (uint64_t)pro_now(); i < READS; i++) {
        random = random * UINT64_C(6364136223846793005) + 1;
        reads[i] = pro_read_at(file, blocks[i], BLOCK, (random >> 32) % count * BLOCK);
    }
    return pro_block_on(loop, pro_all(reads, NULL, READS));
}

static pro_result read_blocks(pro_loop *loop, const char *path) {
    pro_file_info info;
    pro_result file = pro_block_on(loop, pro_open_at(NULL, path, PRO_OPEN_READ, 0, &info));
    if (file.error)
        return file;
    uint64_t count = info.size ? (info.size + BLOCK - 1) / BLOCK : 1;
    pro_result all;
    do /* a file may hold less than it reports */
        all = read_among(loop, file.handle, count);
    while (all.error == PRO_EOF && (count /= 2));
    pro_handle_release(file.handle);
    return all;
}

int main(int argc, char **argv) {
    pro_loop *loop;
    pro_reason why = {"usage: random-reads FILE"};
    if (argc != 2 || pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return argc != 2 ? 2 : 1;
    }
    pro_result all = read_blocks(loop, argv[1]);
    if (all.error)
        fprintf(stderr, "%s: %s\n", argv[1], pro_result_message(all));
    else
        printf("%" PRIu64 " bytes in %d reads\n", all.bytes, READS);
    return pro_loop_destroy(loop) || all.error;
}
