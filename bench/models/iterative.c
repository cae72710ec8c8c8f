/* Iterative: one connection is served to its end while the others wait in the backlog. */
#include "model.h"

#include <unistd.h>

int main(void) {
    int listener = model_listen("blocking calls on one thread");
    for (;;) {
        int socket = model_accept(listener);
        while (model_serve_once(socket))
            continue;
        close(socket);
    }
}
