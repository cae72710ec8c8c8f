/* libproactor: completion-based I/O. This header includes all those of the core library. */
#ifndef PROACTOR_PROACTOR_H
#define PROACTOR_PROACTOR_H

#include <proactor/address.h>
#include <proactor/broadcast.h>
#include <proactor/buffer.h>
#include <proactor/buffered.h>
#include <proactor/channel.h>
#include <proactor/combine.h>
#include <proactor/context.h>
#include <proactor/coroutine.h>
#include <proactor/datagram.h>
#include <proactor/embed.h>
#include <proactor/error.h>
#include <proactor/extend.h>
#include <proactor/fiber.h>
#include <proactor/file.h>
#include <proactor/future.h>
#include <proactor/group.h>
#include <proactor/handle.h>
#include <proactor/inbox.h>
#include <proactor/inspect.h>
#include <proactor/io.h>
#include <proactor/layer.h>
#include <proactor/loop.h>
#include <proactor/path.h>
#include <proactor/payload.h>
#include <proactor/platform.h>
#include <proactor/pool.h>
#include <proactor/process.h>
#include <proactor/random.h>
#include <proactor/ready.h>
#include <proactor/relay.h>
#include <proactor/request.h>
#include <proactor/resolve.h>
#include <proactor/scope.h>
#include <proactor/serve.h>
#include <proactor/signal.h>
#include <proactor/socket.h>
#include <proactor/stream.h>
#include <proactor/sync.h>
#include <proactor/time.h>
#include <proactor/trace.h>
#include <proactor/types.h>
#include <proactor/work.h>

#endif
