"""An origin of any number of tiny pages, in this process, cheap enough not to be the limit."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from typing import cast

from measure import HOSTS, ORIGIN_PORT
from origin import host_of


class SmallPages:
    def __init__(self) -> None:
        self.edition, self.requests = 0, 0
        self.latency_seconds = 0.0
        self.first_asked: dict[str, float] = {}

    @staticmethod
    def url(index: int) -> str:
        return f"http://{host_of(index, HOSTS)}:{ORIGIN_PORT}/{index}"


class Exchange(asyncio.Protocol):
    def __init__(self, pages: SmallPages) -> None:
        self.pages = pages

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        """On loopback a request's head arrives whole."""
        path = data.split(b" ", 2)[1].decode()
        self.pages.requests += 1
        self.pages.first_asked.setdefault(path, time.time())
        body = f"<title>Page</title><p>Page {path} in edition {self.pages.edition}</p>"
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
        if delay := self.pages.latency_seconds:
            asyncio.get_running_loop().call_later(
                delay, self.transport.write, (head + body).encode()
            )
        else:
            self.transport.write((head + body).encode())


@contextmanager
def small_pages() -> Iterator[SmallPages]:
    pages, loop = SmallPages(), asyncio.new_event_loop()
    hosts = [host_of(index, HOSTS) for index in range(HOSTS)]
    loop.run_until_complete(loop.create_server(lambda: Exchange(pages), hosts, ORIGIN_PORT))
    Thread(target=loop.run_forever, daemon=True).start()
    yield pages
    loop.call_soon_threadsafe(loop.stop)
