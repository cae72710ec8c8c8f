"""idle.py PORT PID COUNT: measures what idle WebSocket connections cost the server."""

import os
import resource
import socket
import sys
from typing import List

PORT, PID, COUNT = map(int, sys.argv[1:])


def open_idle(count: int) -> List[socket.socket]:
    """Each has echoed a message."""
    peers = []
    for _ in range(count):
        peer = socket.create_connection(("127.0.0.1", PORT))
        peer.sendall(
            b"GET /ws HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        assert peer.recv(1024).startswith(b"HTTP/1.1 101 ")
        peer.sendall(b"\x81\x82\0\0\0\0hi")
        assert peer.recv(1024) == b"\x81\x02hi"
        peers.append(peer)
    return peers


def server_bytes() -> int:
    with open(f"/proc/{PID}/smaps_rollup") as lines:
        return next(int(line.split()[1]) for line in lines if line.startswith("Anonymous:")) * 1024


def server_nanoseconds() -> int:
    with open(f"/proc/{PID}/schedstat") as fields:
        return int(fields.read().split()[0])


def measure(count: int) -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for process in (os.getpid(), PID):
        resource.prlimit(process, resource.RLIMIT_NOFILE, (most, most))
    peers = open_idle(20)
    size, time = server_bytes(), server_nanoseconds()
    peers += open_idle(count)
    size, time = (server_bytes() - size) // count, (server_nanoseconds() - time) // count
    print(f"{count} connections: {size} bytes and {time / 1000:.1f} us of CPU time each")
    assert size < 2048


measure(COUNT)
