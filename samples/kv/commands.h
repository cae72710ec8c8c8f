/* What each command does to the store. */
#ifndef KV_COMMANDS_H
#define KV_COMMANDS_H

#include "resp.h"
#include "store.h"

/* Runs a command of at least one word. It never waits, so it is atomic among the fibers. */
void execute(struct store *store, const struct command *command, struct reply *reply);

#endif
