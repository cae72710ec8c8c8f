/* Sends a line through a pipe and prints what arrives. */
#include <proactor/proactor.h>

#include <stdio.h>

int main(void) {
    pro_loop *loop;
    if (pro_loop_create(&loop, NULL, NULL))
        return 1;
    const char sent[] = "through a pipe";
    char received[sizeof sent] = "";
    pro_handle *reader = NULL, *writer = NULL;
    int error = pro_pipe(loop, &reader, &writer);
    if (!error)
        error = pro_block_on(loop, pro_write(writer, sent, sizeof sent)).error;
    if (!error)
        error = pro_block_on(loop, pro_read_exactly(reader, received, sizeof received)).error;
    puts(error ? pro_strerror(error) : received);
    pro_handle_release(reader);
    pro_handle_release(writer);
    pro_loop_destroy(loop);
    return error != 0;
}
