/* A host's standard streams: its options give the input, and the host keeps the output. */
#include "sim/host/process.h"

#define OUTPUT_SIZE_MAX ((size_t)16 << 20)

typedef struct standard_stream {
    object object;
    int number;
    size_t position; /* in the input */
} standard_stream;

static int64_t read_input(standard_stream *self, const transfer *memory) {
    pro_sim_host *host = self->object.host;
    size_t size = least(memory->size, host->options.input_size - self->position);
    if (size > 1 && pro__sim_strikes(host, PRO_SIM_SHORT_TRANSFER))
        size = 1 + draw_below(&host->random, size - 1);
    transfer_scatter(memory, (const char *)host->options.input + self->position, size);
    self->position += size;
    return (int64_t)size;
}

static int64_t write_output(const standard_stream *self, const transfer *memory) {
    pro_sim_host *host = self->object.host;
    byte_queue *output = &host->output[self->number - 1];
    size_t before = output->size;
    transfer_gather(memory, output, least(memory->size, OUTPUT_SIZE_MAX - before));
    const char *text = queue_front(output) + before;
    pro__sim_digest_bytes(host->sim, text, output->size - before);
    pro__sim_note(host->sim, host, NOTE_EVENT, "%s: %.*s",
                  self->number == 1 ? "output" : "error output",
                  (int)least(strcspn(text, "\n"), 200), text);
    return (int64_t)memory->size;
}

static int64_t attempt(object *base, const os_call *call) {
    standard_stream *self = (standard_stream *)base;
    if (!(self->number ? call_is_write(call) : call_is_read(call)))
        return -EBADF;
    if (call->offset != CALL_NO_OFFSET)
        return -ESPIPE;
    transfer memory;
    transfer_init(&memory, call);
    return self->number ? write_output(self, &memory) : read_input(self, &memory);
}

static void close_stream(object *self) {
    free(self);
}

void pro__sim_open_standard_streams(process *self) {
    static const object_class kind = {attempt, NULL, close_stream};
    for (int number = 0; number < 3; number++) {
        standard_stream *stream = NEW(standard_stream);
        stream->number = number;
        stream->object =
            (object){.kind = &kind, .host = self->host, .description.type = PRO_HANDLE_PIPE};
        pro__sim_descriptor_open(self, &stream->object);
    }
}

const char *pro_sim_output(const pro_sim_host *host, int stream, size_t *size) {
    static const byte_queue none;
    const byte_queue *output =
        host && (stream == 1 || stream == 2) ? &host->output[stream - 1] : &none;
    if (size)
        *size = output->size;
    return queue_front(output);
}
