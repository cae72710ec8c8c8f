#include "ledger.h"

#include <arpa/inet.h>
#include <string.h>

record encode(transfer plain) {
    uint32_t words[] = {htonl(plain.client), htonl(plain.number), htonl(plain.from),
                        htonl(plain.to), htonl(plain.amount)};
    record encoded = {{0}};
    memcpy(encoded.bytes, words, sizeof words);
    return encoded;
}

transfer decode(const record *encoded) {
    uint32_t words[5];
    memcpy(words, encoded->bytes, sizeof words);
    return (transfer){ntohl(words[0]), ntohl(words[1]), ntohl(words[2]), ntohl(words[3]),
                      ntohl(words[4])};
}

bool is_valid(transfer checked) {
    return checked.client < CLIENTS && checked.number && checked.from < ACCOUNTS &&
           checked.to < ACCOUNTS;
}

void apply(int64_t balances[ACCOUNTS], transfer applied) {
    balances[applied.from] -= applied.amount;
    balances[applied.to] += applied.amount;
}

static void add(ledger *self, transfer added) {
    apply(self->balances, added);
    self->latest[added.client] = added.number;
    self->count++;
}

static uint64_t offset_of(uint32_t index) {
    return (uint64_t)index * sizeof(record);
}

int ledger_read(const ledger *self, uint32_t index, record *found) {
    return pro_await(pro_read_at(self->log, found, sizeof *found, offset_of(index))).error;
}

/* The log ends at the end of the file, or where a power cut has left zeros. */
static int replay(ledger *self) {
    for (record batch[64];;) {
        pro_result got =
            pro_await(pro_read_at(self->log, batch, sizeof batch, offset_of(self->count)));
        if (got.error || got.bytes < sizeof *batch)
            return got.error == PRO_EOF ? 0 : got.error;
        for (size_t i = 0; i < got.bytes / sizeof *batch; i++) {
            if (!is_valid(decode(&batch[i])))
                return 0;
            add(self, decode(&batch[i]));
        }
    }
}

int ledger_open(ledger *self) {
    *self = (ledger){.planted = self->planted};
    pro_result opened =
        pro_await(pro_open("log", PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666));
    self->log = opened.handle;
    int error = opened.error ? opened.error : replay(self);
    /* A process that was killed may have left its last record, or the log's name, unsynced. */
    if (!error && self->planted != BUG_NO_SYNC)
        error = pro_await(pro_sync_data(self->log)).error;
    return error ? error : pro_await(pro_sync_directory(NULL, ".")).error;
}

int ledger_append(ledger *self, const record *added) {
    pro_request write = pro_write_at(self->log, added, sizeof *added, offset_of(self->count));
    int error =
        pro_await(pro_write_with(write, self->planted == BUG_NO_SYNC ? 0 : PRO_WRITE_DURABLE))
            .error;
    if (!error)
        add(self, decode(added));
    return error;
}
