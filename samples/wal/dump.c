/* wal dump. It takes no lock and changes nothing, so it works beside a running append. */
#include "command.h"

static pro_result print(pro_writer *output, const void *data, size_t size) {
    if (pro_writer_try_write(output, data, size) == 0)
        return (pro_result){0};
    return pro_await(pro_writer_write(output, data, size));
}

static pro_result print_record(wal_record record, void *output) {
    pro_result result = print(output, record.data, record.size);
    return result.error ? result : print(output, "\n", 1);
}

pro_result dump_records(void *arg) {
    const command *cmd = arg;
    pro_result opened = pro_await(pro_open(cmd->path, PRO_OPEN_READ, 0));
    if (opened.error)
        return report(opened, cmd->path);
    wal_summary summary;
    pro_result replayed = wal_replay(opened.handle, print_record, cmd->output, &summary);
    pro_handle_release(opened.handle);

    pro_result flushed = pro_await(pro_writer_flush(cmd->output));
    if (flushed.error) /* EPIPE is normal, as in `wal dump | head` */
        return flushed.error == PRO_EPIPE ? flushed : report(flushed, "standard output");
    if (replayed.error)
        fprintf(stderr, "wal: %s: %s\n", cmd->path, wal_message(replayed, &summary));
    else
        report_end(cmd->path, &summary, "ignored");
    return replayed;
}
