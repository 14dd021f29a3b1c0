#!/usr/bin/env python3
"""p1-server: its memory, durable subscribes a second, and one change reaching many. Prints JSON."""

import asyncio
import json
import resource
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import product
from measure import Figures, isolate, memory_mib, percentile, running
from small_pages import SmallPages, small_pages

PORT, CALLBACKS, PAGES, CLIENTS = 10000, range(20000, 21000), 1000, 32
told_at: list[float] = []


class Callback(asyncio.Protocol):
    def data_received(self, data: bytes) -> None:
        told_at.append(time.time())


async def subscribe(wanted: Iterator[tuple[int, str]]) -> float:
    """Each client waits for every answer before it asks again. Returns subscribes a second."""

    async def client() -> int:
        reader, writer = await asyncio.open_connection(product.HOST, PORT)
        count = 0
        for port, url in wanted:
            request = {"action": "subscribe", "ip": product.HOST, "port": port, "url": url}
            writer.write(json.dumps(request).encode())
            if b"success" not in await reader.readline():
                raise product.ProductError(f"refused: {request}")
            count += 1
        writer.close()
        return count

    start = time.monotonic()
    counts = await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return round(sum(counts) / (time.monotonic() - start))


@contextmanager
def p1_server() -> Iterator[int]:
    program = str(product.binary().with_name("p1-server"))
    with (
        tempfile.TemporaryDirectory() as folder,
        running([program, str(PORT), "--dir", folder]) as pid,
    ):
        time.sleep(1)
        yield pid


async def growth(pages: SmallPages) -> Figures:
    pairs = ((port, pages.url((port + n) % PAGES)) for n in range(110) for port in CALLBACKS)
    with p1_server() as pid:
        out: Figures = {"subscribes_per_s_from_0": await subscribe(islice(pairs, 10_000))}
        await asyncio.sleep(20)
        out["peak_rss_mib_at_10000"] = memory_mib(pid, "VmHWM")
        await subscribe(islice(pairs, 90_000))
        out["subscribes_per_s_from_100000"] = await subscribe(pairs)
    return out


async def fan_out(pages: SmallPages) -> Figures:
    delays_ms = []
    with p1_server():
        await subscribe((port, pages.url(0)) for port in CALLBACKS)
        await asyncio.sleep(1)
        for _ in range(5):
            told_at.clear()
            pages.edition += 1
            pages.first_asked.clear()
            while len(told_at) < len(CALLBACKS):
                await asyncio.sleep(0.05)
            delays_ms.append(1000 * (max(told_at) - pages.first_asked["/0"]))
    return {"median": percentile(delays_ms, 0.5), "worst": percentile(delays_ms, 1)}


async def main(pages: SmallPages) -> None:
    for port in CALLBACKS:
        await asyncio.get_running_loop().create_server(Callback, product.HOST, port)
    out = await growth(pages) | {"fetch_to_last_callback_ms": await fan_out(pages)}
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    isolate()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with small_pages() as served:
        asyncio.run(main(served))
