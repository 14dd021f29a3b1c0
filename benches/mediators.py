#!/usr/bin/env python3
"""What a hop between servers adds, and how long 50 peers take. Prints JSON."""

import json
import subprocess
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler
from itertools import pairwise

import product
from measure import isolate, listening, percentile

QUERY = 'WHERE <n>$n</> IN "d" CONSTRUCT <n>$n</>'
HOPS, PEERS, SLOWEST_MS = 5, 50, 100


class SlowPeer(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(SLOWEST_MS / 1000)
        body = b"<response partial='false'><sources/><results><n>slow</n></results></response>"
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def add_peer(asker: product.Product, url: str, token: str) -> None:
    asker.json("POST", "/api/v1/peers", {"name": url, "url": url, "token": token}, 201)


def link(asker: product.Product, asked: product.Product) -> None:
    command = [
        str(product.binary()),
        "token",
        "--data",
        str(asked.data),
        "--peer",
        f"p{asker.port}",
    ]
    add_peer(asker, asked.url, subprocess.check_output(command, text=True).strip())


def median_ms(server: product.Product, layers: int, rows: int) -> float:
    times = []
    for _ in range(41):
        start = time.monotonic()
        answer = server.json("POST", "/api/v1/query", {"query": QUERY, "max_layers": layers})
        times.append(1000 * (time.monotonic() - start))
        if answer["xml"].count("<n>") != rows:
            raise product.ProductError(f"expected {rows} rows: {answer}")
    return percentile(times, 0.5)


def main() -> None:
    isolate()
    with ExitStack() as stack:
        hub, *servers = (stack.enter_context(product.running()) for _ in range(PEERS))
        for server in (hub, *servers):
            server.request("PUT", "/api/v1/sources/d?share=peers", b"<n>1</n>")
        for asker, asked in pairwise(servers[: HOPS + 1]):
            link(asker, asked)
        hop_ms = (median_ms(servers[0], HOPS, HOPS + 1) - median_ms(servers[0], 0, 1)) / HOPS

        for server in servers:
            link(hub, server)
        quick_ms = median_ms(hub, 1, PEERS)
        add_peer(hub, stack.enter_context(listening(SlowPeer)), "unused")
        beyond_ms = median_ms(hub, 1, PEERS + 1) - SLOWEST_MS
    figures = {
        "hop_ms": hop_ms,
        "49_quick_peers_ms": quick_ms,
        "50_peers_beyond_slowest_ms": beyond_ms,
    }
    print(json.dumps({name: round(ms, 1) for name, ms in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
