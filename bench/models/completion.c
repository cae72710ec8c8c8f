/* A connection of both proactor models. Nothing here blocks: a disk read is one more operation, and
 * computing goes to a worker. */
#include "completion.h"

#include "peers/job.h"
#include "peers/peer.h"

typedef struct connection {
    pro_op op;
    pro_loop *loop;
    pro_handle *socket;
    pro_buffer *message;
    char *block; /* for direct I/O; made on first use */
} connection;

static _Thread_local pro_handle *job_file;

static pro_handler receive;

static void reply(pro_op *op, pro_result job, void *arg) {
    connection *client = arg;
    ours_check(job.error, "the job failed");
    pro_submit(client->loop, op, pro_send(client->socket, client->message), receive, client);
}

static void on_block_read(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    job_use_block(client->message->data, client->block);
    reply(op, result, client);
}

static pro_result compute(pro_job *job, void *arg) {
    (void)job;
    pro_buffer *message = arg;
    job_answer(message->data, message->size);
    return (pro_result){0};
}

static void start_job(connection *client) {
    if (job_setup.kind == JOB_COMPUTE) {
        pro_submit(client->loop, &client->op, pro_work(compute, client->message), reply, client);
        return;
    }
    if (!client->block && !(client->block = aligned_alloc(JOB_BLOCK_SIZE, JOB_BLOCK_SIZE)))
        ours_check(PRO_ENOMEM, "no block");
    uint64_t offset = job_offset(client->message->data);
    pro_submit(client->loop, &client->op,
               pro_read_at(job_file, client->block, JOB_BLOCK_SIZE, offset), on_block_read, client);
}

static void hang_up(connection *client) {
    pro_handle_release(client->socket);
    free(client->block);
    free(client);
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    client->message = result.buffer;
    if (result.error)
        hang_up(client);
    else if (job_is_asked(result.buffer->data, result.buffer->size))
        start_job(client);
    else
        reply(op, result, client);
}

static void receive(pro_op *op, pro_result sent, void *arg) {
    connection *client = arg;
    if (sent.error)
        hang_up(client);
    else
        pro_submit(client->loop, op, pro_recv(client->socket), on_received, client);
}

void completion_prepare(pro_loop *loop) {
    if (job_setup.kind == JOB_READ)
        ours_check(pro_adopt(loop, job_setup.file, 0, &job_file), "cannot use the job's file");
}

void completion_serve(pro_handle *socket) {
    connection *client = peer_allocate(sizeof *client);
    *client = (connection){.loop = pro_handle_loop(socket), .socket = socket};
    receive(&client->op, (pro_result){0}, client);
}
