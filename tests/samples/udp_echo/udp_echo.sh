#!/usr/bin/env bash
# The UDP echo sample. It listens on every address only in a network namespace of its own.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

# ask HOST sends three datagrams as one offloaded packet, and prints each reply with its source.
ask() {
    python3 - "$1" "$port" "$patience" <<'END'
import socket, sys
UDP_SEGMENT = 103
client = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
client.settimeout(int(sys.argv[3]))
client.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 3)
client.sendto(b"onetwo3", (sys.argv[1], int(sys.argv[2])))
for _ in range(3):
    data, (host, _) = client.recvfrom(100)
    print(data.decode(), host, end=";")
END
}

test_echoes_each_datagram_of_a_run() {
    needs udp-echo python3
    start_server udp-echo 0
    expect_equal "$(ask 127.0.0.1)" 'one 127.0.0.1;two 127.0.0.1;3 127.0.0.1;'
    expect_error 1 'already in use' udp-echo "$port"
    expect_error 1 'invalid argument' udp-echo 0 127.0.0.1:0
    expect_error 2 usage udp-echo 0 nonsense
    expect_error 2 usage udp-echo
}

test_answers_from_the_address_asked_and_for_its_group() {
    needs udp-echo python3 unshare ip
    if [[ ${IN_OWN_NAMESPACE:-} != 1 ]]; then
        unshare -rn true || skip "this process may not make a network namespace"
        IN_OWN_NAMESPACE=1 BUILD_DIR=$BUILD_DIR unshare -rn bash \
            "$source_dir/tests/samples/udp_echo/udp_echo.sh" "${FUNCNAME[0]#test_}" \
            "${PROACTOR_BACKEND:-default}"
        return
    fi
    expect_equal "$(ip -o link show up)" "" # nothing can leave a new namespace
    ip link set lo up
    ip route add 224.0.0.0/4 dev lo src 127.0.0.1
    start_server udp-echo 0.0.0.0:0 239.1.1.1:0
    expect_equal "$(ask 127.0.0.9)" 'one 127.0.0.9;two 127.0.0.9;3 127.0.0.9;'
    expect_equal "$(ask 239.1.1.1)" 'one 127.0.0.1;two 127.0.0.1;3 127.0.0.1;'
}

run_case "$@"
