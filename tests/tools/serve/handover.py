"""Hands one listener to servers in turn, under a steady flow of new connections.

Usage: handover.py SERVERS COMMAND...; the command must serve "kept" at /file.
"""

import http.client
import os
import socket
import subprocess
import sys
import threading

PATIENCE = float(os.environ.get("PATIENCE", 120))
CLIENTS = 4
REQUESTS_PER_SERVER = 20

answered = threading.Semaphore(0)
finished = threading.Event()
failures: list[str] = []


def fetch_until_finished(port: int) -> None:
    while not finished.is_set():
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        try:
            connection.request("GET", "/file")
            reply = connection.getresponse()
            if (reply.status, reply.read()) != (200, b"kept\n"):
                failures.append(f"a wrong reply, with status {reply.status}")
        except (OSError, http.client.HTTPException) as error:
            failures.append(repr(error))
        connection.close()
        answered.release()


def start(listener: socket.socket, command: list[str]) -> subprocess.Popen:
    inherit = 'LISTEN_FDS=1 LISTEN_PID=$$ exec "$@" 3<&0 </dev/null'
    return subprocess.Popen(
        ["sh", "-c", inherit, "sh", *command], stdin=listener.fileno(), stdout=subprocess.PIPE
    )


def wait_until_it_serves(server: subprocess.Popen, port: int) -> None:
    assert server.stdout
    line = server.stdout.readline().decode()
    assert f"at http://127.0.0.1:{port}/" in line, line
    while answered.acquire(blocking=False):
        pass
    for _ in range(REQUESTS_PER_SERVER):
        assert answered.acquire(timeout=PATIENCE), "no request is answered"


def main() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    clients = [
        threading.Thread(target=fetch_until_finished, args=(port,), daemon=True)
        for _ in range(CLIENTS)
    ]
    for client in clients:
        client.start()
    servers: list[subprocess.Popen] = []
    try:
        for _ in range(int(sys.argv[1])):
            servers.append(start(listener, sys.argv[2:]))
            if len(servers) > 1:
                servers[-2].terminate()
            wait_until_it_serves(servers[-1], port)
        finished.set()
        for client in clients:
            client.join()
        servers[-1].terminate()
        statuses = [server.wait(PATIENCE) for server in servers]
    finally:
        for server in servers:
            server.kill()
    assert not failures, failures
    assert not any(statuses), statuses


main()
