/* A UDP echo server. It answers from the address that it was asked at, and sends a run of datagrams
 * back with one request. Given a multicast group, it answers what is sent to that too. */
#include <proactor/proactor.h>

#include <stdio.h>

static pro_result echo(void *socket) {
    static char data[PRO_DATAGRAM_ROOM];
    for (;;) {
        pro_datagram_info info;
        pro_result received = pro_await(pro_recv_datagrams(socket, data, sizeof data, &info));
        if (received.error)
            return received;
        /* The same peer, local address and segment size. ECN marks are about the way here. */
        info.traffic_class &= (uint8_t)~PRO_ECN_MASK;
        pro_result sent = pro_await(pro_send_datagrams(socket, data, received.bytes, &info));
        if (sent.error) /* one unreachable client is no reason to stop */
            fprintf(stderr, "cannot reply: %s\n", pro_result_message(sent));
    }
}

static pro_result serve(pro_loop *loop, pro_handle *socket, const char *address, void *group) {
    int error = pro_socket_set(socket, PRO_SOCKET_DATAGRAM_INFO, 1);
    if (!error || error == PRO_ENOTSUP) /* without it, the system picks the reply's source */
        error = pro_socket_set(socket, PRO_SOCKET_COALESCE, 1);
    if (!error && group)
        error = pro_socket_join(socket, group, 0);
    if (error)
        return pro_result_of_error(error);
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    return pro_block_on(loop, pro_fiber_run(echo, socket, NULL));
}

int main(int argc, char **argv) {
    pro_address group;
    bool is_valid = argc == 2 || (argc == 3 && !pro_address_parse(&group, argv[2]));
    pro_run_server_options options = {.socket.datagram = true};
    pro_reason why;
    int error = is_valid ? pro_run_server(argv[1], serve, argc == 3 ? &group : NULL, &options, &why)
                         : PRO_EADDRESS;
    if (error && is_valid)
        fprintf(stderr, "%s\n", why.text);
    if (error == PRO_EADDRESS)
        fputs("usage: udp-echo PORT|ADDRESS [GROUP:0]\n", stderr);
    return error == PRO_EADDRESS ? 2 : error != 0;
}
