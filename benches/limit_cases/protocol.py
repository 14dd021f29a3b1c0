"""Subscriptions through the notification protocol."""

import json
import socket
import subprocess

import product
from product import Product

from .common import TIME_CAP_SECONDS, cap_memory, exactly, serving

NEIGHBOUR = "192.168.77.1"


def subscribes(server: Product, count: int, requester: str) -> bool:
    """All but the last are in the file already."""
    with serving(b"Pier", "text/plain", host=requester) as url:
        server.stop()
        held = (
            f"{requester} {1 + n % 50_000} {url}#{n // 50_000} {requester}\n"
            for n in range(1, count)
        )
        (server.data / "subs.txt").write_text("".join(held))
        address = (requester, product.free_port())
        server.env["CYBERSCAPE_NOTIFY_LISTEN"] = ":".join(map(str, address))
        server.start()
        cap_memory(server)
        request = {"action": "subscribe", "ip": requester, "port": 60_000, "url": url}
        with socket.create_connection(address, TIME_CAP_SECONDS) as client:
            client.sendall(json.dumps(request).encode())
            return b"success" in client.recv(4096)


def own_subscriptions(server: Product, count: int) -> bool:
    return subscribes(server, count, product.HOST)


def neighbours_subscriptions(server: Product, count: int) -> bool:
    subprocess.run(["ip", "address", "replace", NEIGHBOUR, "dev", "lo"], check=True)
    return subscribes(server, count, NEIGHBOUR)


LIMITS = [
    exactly(own_subscriptions, 1_000_000),
    exactly(neighbours_subscriptions, 10_000),
]
