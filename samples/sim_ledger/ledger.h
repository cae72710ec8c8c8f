/* Accounts, and the log on disk that they are rebuilt from. Like servers.c and client.c, this is
 * ordinary code that knows nothing of the simulator. */
#ifndef SIM_LEDGER_LEDGER_H
#define SIM_LEDGER_LEDGER_H

#include <proactor/proactor.h>

enum {
    ACCOUNTS = 8,
    CLIENTS = 3
};

/* A client numbers its transfers from 1, and has one under way at a time. */
typedef struct transfer {
    uint32_t client;
    uint32_t number;
    uint32_t from;
    uint32_t to;
    uint32_t amount;
} transfer;

/* A transfer on the wire and on the disk. Its size divides a sector's, so a power cut keeps all of
 * one or none, and a log needs no checksum to find its end. */
typedef struct record {
    unsigned char bytes[32];
} record;

record encode(transfer plain);
transfer decode(const record *encoded);

typedef enum bug {
    NO_BUG,
    BUG_NO_SYNC, /* acknowledges what is only in the page cache */
    BUG_NO_DEDUP /* applies a transfer again when its client retries */
} bug;

typedef struct ledger {
    bug planted;
    pro_handle *log;
    uint32_t count;
    uint32_t latest[CLIENTS]; /* the number of each client's last transfer */
    int64_t balances[ACCOUNTS];
} ledger;

/* These run in a fiber, one at a time. After an error, the ledger must be opened again. */
int ledger_open(ledger *self);
int ledger_append(ledger *self, const record *added);
int ledger_read(const ledger *self, uint32_t index, record *found);

bool is_valid(transfer checked);
void apply(int64_t balances[ACCOUNTS], transfer applied);

#endif
