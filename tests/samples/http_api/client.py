"""client.py URL PID: checks the sample's echo with the websockets package, and then stops it."""

import asyncio
import os
import signal
import ssl
import sys
from typing import Any

import websockets.client
import websockets.exceptions

URL, PID = sys.argv[1], int(sys.argv[2])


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


asyncio.run(echo())
asyncio.run(stop())
