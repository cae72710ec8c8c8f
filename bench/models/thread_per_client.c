/* Thread per connection: blocking calls, and the kernel's scheduler is the event loop. */
#include "model.h"

#include <unistd.h>

static void serve(int socket) {
    while (model_serve_once(socket))
        continue;
    close(socket);
}

int main(void) {
    int listener = model_listen("blocking calls on a thread for each connection");
    for (;;)
        model_spawn(serve, model_accept(listener));
}
