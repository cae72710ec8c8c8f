"""client.py CASE URL PID [ARG]: checks the sample's echo with the websockets package."""

import asyncio
import os
import resource
import signal
import socket
import ssl
import sys
from typing import Any, List
from urllib.parse import urlsplit

import websockets.client
import websockets.exceptions

CASE, URL, PID = sys.argv[1], sys.argv[2], int(sys.argv[3])


def connect(**options: Any) -> Any:
    if URL.startswith("wss:"):
        options["ssl"] = ssl.create_default_context(cafile="server.pem")
    return websockets.client.connect(URL, max_size=None, **options)


async def echo() -> None:
    async with connect(subprotocols=["other", "echo"]) as peer:
        assert peer.subprotocol == "echo"
        for message in ["", "héllo", b"\0\xff", "€" * 400_000, os.urandom(4 << 20)]:
            await peer.send(message)
            assert await peer.recv() == message
        await peer.send(["in ", "three ", "parts"])
        assert await peer.recv() == "in three parts"
        await (await peer.ping(b"there?"))
        await peer.close(4000, "done")
        assert peer.close_code == 4000

    async with connect() as peer:
        try:
            await peer.send(bytes((4 << 20) + 1))
        except websockets.exceptions.ConnectionClosed:
            pass  # it was refused before all of it was sent
        await peer.wait_closed()
        assert peer.close_code == 1009, peer.close_code

    try:
        await connect(origin="http://elsewhere.test")
    except websockets.exceptions.InvalidStatusCode as refusal:
        assert refusal.status_code == 403
    else:
        raise AssertionError("another origin was let in")


async def stop() -> None:
    async with connect() as peer:
        os.kill(PID, signal.SIGTERM)
        await peer.wait_closed()
        assert peer.close_code == 1001, peer.close_code


def open_idle(count: int) -> List[socket.socket]:
    """Each has echoed a message. These are plain sockets, since the package is slow to connect."""
    peers = []
    for _ in range(count):
        peer = socket.create_connection(("127.0.0.1", urlsplit(URL).port or 0))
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


async def idle() -> None:
    count = int(sys.argv[4])
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    for process in (os.getpid(), PID):
        resource.prlimit(process, resource.RLIMIT_NOFILE, (most, most))
    peers = open_idle(20)
    size, time = server_bytes(), server_nanoseconds()
    peers += open_idle(count)
    size, time = (server_bytes() - size) // count, (server_nanoseconds() - time) // count
    print(f"{count} connections: {size} bytes and {time / 1000:.1f} us of CPU time each")
    assert size < 2048


asyncio.run({"echo": echo, "stop": stop, "idle": idle}[CASE]())
