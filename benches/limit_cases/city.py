"""The map, what fills it, and who and what stands on it."""

import os
import socket
import sqlite3
from contextlib import ExitStack, closing, suppress
from subprocess import CalledProcessError

import product
from product import Product

from .common import MIB, ask, exactly, filled, imports_places, is_read, pairs, send


def routing_table(server: Product, size: int) -> bool:
    blocks = ((n, (1 << 24) + n * 1024) for n in range(size // 48))
    rows = "".join(f"{at},{at + 1023},{1 + n % 90_000},Network {n % 90_000}\n" for n, at in blocks)
    return send(server, "PUT /base-map", filled(rows, size)) is not None


def places_file(server: Product, size: int) -> bool:
    return imports_places(server, filled("11.0.0.1 pier.example\n", size))


def places_line(server: Product, size: int) -> bool:
    imports_places(server, pairs(1) + b"11.0.0.9 pier.example".ljust(size - 1) + b"\n")
    return b"pier.example" in server.request("GET", "/api/v1/addresses/11.0.0.9").body


def browser_history(server: Product, size: int) -> bool:
    file = server.data / "places.sqlite"
    with closing(sqlite3.connect(file)) as history:
        columns = "'http://11.0.0.9/' url, 1 visit_count, 1 last_visit_date"
        history.execute(f"CREATE TABLE moz_places AS SELECT {columns}")
    os.truncate(file, size)
    with suppress(CalledProcessError):
        return bool(server.run("import", "--no-resolve", str(file)))
    return False


def names(server: Product, count: int) -> bool:
    across = next(factor for factor in range(1000, 0, -1) if count % factor == 0)
    words, suffixes = range(count // across), range(across)
    wanted = {"names": [f"w{n}" for n in words], "suffixes": [f"s{n}.example" for n in suffixes]}
    return bool(ask(server, "POST /survey/names", wanted))


def watched_range(server: Product, count: int) -> bool:
    imports_places(server, pairs(count))
    return is_read(server, "cyberscape:range?prefix=11.0.0.0/8")


def member_sweep(server: Product, host_bits: int, rate: int = 100) -> bool:
    server.token = server.run("token", "--user", "member")
    wanted = {"range": f"11.0.0.0/{32 - host_bits}", "rate": rate}
    return bool(ask(server, "POST /survey/sweeps/plan", wanted))


def member_sweep_rate(server: Product, rate: int) -> bool:
    return member_sweep(server, 8, rate)


def visitors(server: Product, count: int) -> bool:
    handshake = (
        b"GET /api/v1/presence HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\n"
        b"Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    with ExitStack() as sockets:
        for _ in range(count):
            client = sockets.enter_context(socket.create_connection((product.HOST, server.port)))
            client.sendall(handshake)
            if b" 101 " not in client.recv(4096):
                return False
    return True


def note_marks(server: Product, count: int) -> bool:
    for n in range(count):
        ask(server, f"PUT /notes/11.0.0.{n}", {"text": "Stone."})
    return len(server.json("POST", "/api/noted_places", {})) == count


def note_text(server: Product, size: int) -> bool:
    page = "<title>Pier</title><revision><timestamp>2020-01-01T00:00:00Z</timestamp><text>"
    file = server.data / "wiki.xml"
    file.write_text(f"<mediawiki><page>{page}{'a' * size}</text></revision></page></mediawiki>")
    with suppress(CalledProcessError):
        server.run("notes", "import", str(file))
    return len(server.request("GET", "/api/v1/notes/Pier").body) > size


def sync_message(server: Product, size: int) -> bool:
    peer = {"Authorization": f"Bearer {server.run('token', '--peer', 'east')}"}
    call = b'{"key": "%b", "question": {"compare": {"root": 0, "wait": false}}}' % (b"A" * 43)
    return bool(send(server, "POST /note-sync", call.ljust(size), "application/json", **peer))


LIMITS = [
    exactly(routing_table, 100 * MIB),
    exactly(places_file, 1024 * MIB),
    exactly(places_line, MIB),
    exactly(browser_history, 4096 * MIB),
    exactly(names, 1_000_000),
    exactly(watched_range, 50_000),
    exactly(member_sweep, 16),
    exactly(member_sweep_rate, 100),
    exactly(visitors, 10_000),
    exactly(note_marks, 100),
    exactly(note_text, 4 * MIB),
    exactly(sync_message, 96 * MIB),
]
