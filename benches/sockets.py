#!/usr/bin/env python3
"""10,000 open event sockets: their memory, and how soon one event reaches all. Prints JSON."""

import json
import resource
import select
import socket
import time

import product
from measure import isolate, memory_mib, milliseconds, percentile

SOCKETS, EVENTS = 10_000, 10


class Listeners:
    def __init__(self, server: product.Product, count: int) -> None:
        self.poll, self.sockets = select.epoll(), dict[int, socket.socket]()
        handshake = (
            f"GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n"
            "Connection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        for _ in range(count):
            client = socket.create_connection((product.HOST, server.port))
            client.sendall(handshake.encode())
            if b" 101 " not in (reply := client.recv(4096)):
                raise product.ProductError(f"the socket was refused: {reply!r}")
            self.sockets[client.fileno()] = client
            self.poll.register(client, select.EPOLLIN)
        self.server = server

    def tell_all(self) -> None:
        """Adds a watch, and returns once every socket has its event."""
        added = self.server.json(
            "POST", "/api/v1/watches", {"url": "cyberscape:sample", "paused": True}, 201
        )
        waiting, wanted = set(self.sockets), f'"watch_id":{added["id"]}'.encode()
        while waiting:
            if not (ready := self.poll.poll(30)):
                raise product.ProductError(f"{len(waiting)} sockets heard nothing")
            for one, _ in ready:
                if not (frames := self.sockets[one].recv(65536)):
                    raise product.ProductError("a socket was closed")
                if wanted in frames:
                    waiting.discard(one)


def main() -> None:
    isolate()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    with product.running() as server:
        listeners = Listeners(server, SOCKETS)
        time.sleep(1)
        times = milliseconds(listeners.tell_all, EVENTS)
        reached = {"median": percentile(times, 0.5), "worst": percentile(times, 1)}
        out = {"all_reached_ms": reached, "peak_rss_mib": memory_mib(server.pid, "VmHWM")}
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    main()
