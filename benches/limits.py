#!/usr/bin/env python3
"""The largest limits of docs/limits.md from both sides, each on a new server with capped memory.

Prints the seconds and peak memory of each, and fails if one is not kept.
"""

import io
import json
import resource
import socket
import sys
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import IPv4Address
from subprocess import CalledProcessError
from threading import Thread
from typing import Any

import product
from measure import isolate, memory_mib, wait_for
from product import Product

MIB = 1 << 20
MEMORY_CAP_BYTES, TIME_CAP_SECONDS = 2048 * MIB, 120


def send(server: Product, call: str, body: bytes, kind: str = "text/plain") -> Any:
    """The reply, or None for a refusal. A server may refuse before the whole body is sent."""
    method, path = call.split()
    try:
        reply = server.request(method, f"/api/v1{path}", body, {"Content-Type": kind})
    except product.ProductError as error:
        if isinstance(error.__cause__, BrokenPipeError | ConnectionResetError):
            return None
        raise
    if reply.status >= 500:
        raise product.ProductError(f"{call}: {reply.status} {reply.body[:200]!r}")
    return json.loads(reply.body or b"{}") if reply.status < 400 else None


def ask(server: Product, call: str, payload: object) -> Any:
    return send(server, call, json.dumps(payload).encode(), "application/json")


def finished(server: Product, job: Any) -> Any:
    def latest() -> Any:
        return server.json("GET", f"/api/v1/jobs/{job['id']}")

    wait_for(lambda: latest()["state"] not in ("queued", "running"), TIME_CAP_SECONDS)
    return latest()


def filled(text: str, size: int, line: bytes = b" " * 999 + b"\n") -> bytes:
    return (text.encode() + line * (size // len(line) + 1))[:size]


@contextmanager
def serving(body: bytes, kind: str, cookies: int = 0) -> Iterator[str]:
    class Page(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path == "/" else 404)
            self.send_header("Content-Type", kind)
            # A few at a time, since a reply can hold only so many headers.
            sent = self.headers.get("Cookie", "").count("=")
            for number in range(sent, min(sent + 50, cookies)):
                self.send_header("Set-Cookie", f"c{number}=1")
            self.end_headers()
            self.wfile.write(body.replace(b"COOKIES", b"%d" % sent) if self.path == "/" else b"")

        def log_message(self, *_: Any) -> None:
            pass

    with ThreadingHTTPServer((product.HOST, 0), Page) as origin:
        Thread(target=origin.serve_forever, daemon=True).start()
        yield f"http://{product.HOST}:{origin.server_port}/"
        origin.shutdown()


def is_read(server: Product, url: str, **settings: str) -> bool:
    watch = ask(server, "POST /watches", {"url": url, "paused": True, **settings})
    checked = watch and ask(server, f"POST /watches/{watch['id']}/check", None)
    return bool(checked and checked["outcome"] == "baseline")


def imports_watches(server: Product, file: bytes) -> bool:
    return bool((send(server, "POST /watches/import?paused=true", file) or {}).get("imported"))


def imports_places(server: Product, file: bytes) -> bool:
    job = send(server, "POST /survey/imports?name=places&no_resolve=true", file)
    return bool(job) and finished(server, job)["state"] == "done"


def pairs(count: int) -> bytes:
    return "".join(f"{IPv4Address((11 << 24) + n)} h{n}.example\n" for n in range(count)).encode()


def answers(server: Product, query: str) -> bool:
    answer = ask(server, "POST /query", {"query": query, "timeout_ms": 120_000})
    return bool(answer) and not answer["partial"]


def watch_file(server: Product, size: int) -> bool:
    return imports_watches(server, filled("http://127.0.0.1:9/\n", size))


def watch_entries(server: Product, count: int) -> bool:
    return imports_watches(server, b"".join(b"http://127.0.0.1:9/%d\n" % n for n in range(count)))


def zipped_file(server: Product, size: int) -> bool:
    listing = json.dumps({"watching": {"a": {"url": "http://127.0.0.1:9/"}}})
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("url-watches.json", filled(listing, size))
    return imports_watches(server, file.getvalue())


def table_header(server: Product, row: int) -> bool:
    table = "Remark,\n" * (row - 1) + "Title,URL\nPier,127.0.0.1:9\n"
    send(server, "POST /watches/import?paused=true", table.encode())
    return bool(server.json("GET", "/api/v1/watches?search=Pier")["items"])


def tree(server: Product, nodes: int) -> bool:
    with serving(b"<r>text" + b"<a></a>" * (nodes - 2) + b"</r>", "application/xml") as url:
        return is_read(server, url, xpath="/r")


def search_file(server: Product, size: int) -> bool:
    rows = b"<row><name>Pier</name><note>" + b"Stone. " * 20 + b"</note></row>\n"
    whole = b"<r>" + rows * (size // len(rows) - 1) + b"</r>"
    return bool(send(server, "PUT /sources/large", whole.ljust(size)))


def search_rows(server: Product, count: int) -> bool:
    """5,000,000 and 5,000,001 both have a factor that keeps the document small."""
    across = next(factor for factor in range(2500, 0, -1) if count % factor == 0)
    cells = [f"<a>{n}</a>" for n in range(across)] + [f"<b>{n}</b>" for n in range(count // across)]
    send(server, "PUT /sources/grid", f"<r>{''.join(cells)}</r>".encode())
    return answers(
        server, 'WHERE <r><a>$a</><b>$b</></> IN "grid" CONSTRUCT <n ID=N()>count($b)</>'
    )


def search_answer(server: Product, size: int) -> bool:
    text = b"a" * (size - len("<results><r></r>"))
    send(server, "PUT /sources/long", b"<r><a>" + text + b"</a></r>")
    return answers(server, 'WHERE <a>$a</> IN "long" CONSTRUCT <r>$a</>')


def search_records(server: Product, count: int) -> bool:
    imports_places(server, pairs(count))
    return answers(server, 'WHERE <host><name>$n</></> IN "world" CONSTRUCT <r>$n</>')


def routing_table(server: Product, size: int) -> bool:
    blocks = ((n, (1 << 24) + n * 1024) for n in range(size // 48))
    rows = "".join(f"{at},{at + 1023},{1 + n % 90_000},Network {n % 90_000}\n" for n, at in blocks)
    return send(server, "PUT /base-map", filled(rows, size)) is not None


def places_file(server: Product, size: int) -> bool:
    return imports_places(server, filled("11.0.0.1 pier.example\n", size))


def places_line(server: Product, size: int) -> bool:
    imports_places(server, pairs(1) + b"11.0.0.9 pier.example".ljust(size - 1) + b"\n")
    return b"pier.example" in server.request("GET", "/api/v1/addresses/11.0.0.9").body


def names(server: Product, count: int) -> bool:
    across = next(factor for factor in range(1000, 0, -1) if count % factor == 0)
    words, suffixes = range(count // across), range(across)
    wanted = {"names": [f"w{n}" for n in words], "suffixes": [f"s{n}.example" for n in suffixes]}
    return bool(ask(server, "POST /survey/names", wanted))


def watched_range(server: Product, count: int) -> bool:
    imports_places(server, pairs(count))
    return is_read(server, "cyberscape:range?prefix=11.0.0.0/8")


def crawled_objects(server: Product, count: int) -> bool:
    with serving(b"".join(b"<img src=%d.png>" % n for n in range(count)), "text/html") as url:
        job = ask(server, "POST /robot/crawls", {"urls": [url], "radius": 0, "report": "pictures"})
        finished(server, job)
    return bool(server.json("GET", f"/api/v1/robot/crawls/{job['id']}")["total"] == count)


def crawl_results(server: Product, count: int) -> bool:
    """A page holds 100,000 at most, so three share them."""
    with ExitStack() as origins:
        pictures = [b"<img src=%d.png>" % n for n in range(count)]
        pages = [b"".join(pictures[at : at + 90_000]) for at in range(0, count, 90_000)]
        urls = [origins.enter_context(serving(page, "text/html")) for page in pages]
        job = ask(server, "POST /robot/crawls", {"urls": urls, "radius": 0, "report": "pictures"})
        finished(server, job)
    return bool(server.json("GET", f"/api/v1/robot/crawls/{job['id']}")["total"] == count)


def known_hops(server: Product, hops: int) -> bool:
    return server.request("GET", f"/api/v1/robot/links?url=127.0.0.1&radius={hops}").status == 200


def cookie_jar(server: Product, count: int) -> bool:
    with serving(b"Sent COOKIES", "text/plain", count) as url:
        ask(server, "POST /watches", {"url": url, "paused": True, "keep_cookies": True})
        for _ in range(7):
            ask(server, "POST /watches/1/check", None)
    return b"Sent %d" % count in server.request("GET", "/api/v1/watches/1/text").body


def indexed_text(server: Product, size: int) -> bool:
    with serving((b"stone " * size)[: size - 7] + b" harbor", "text/plain") as url:
        is_read(server, url)
    hits = ask(server, "POST /query", {"query": "harbor", "words": True}).get("hits", [])
    return any(hit["kind"] == "watched" for hit in hits)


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


LIMITS: list[tuple[Callable[[Product, int], bool], int]] = [
    (watch_file, 512 * MIB),
    (watch_entries, 250_000),
    (zipped_file, 128 * MIB),
    (table_header, 30),
    (tree, 1_000_000),
    (search_file, 256 * MIB),
    (search_rows, 5_000_000),
    (search_answer, 128 * MIB),
    (search_records, 200_000),
    (routing_table, 100 * MIB),
    (places_file, 1024 * MIB),
    (places_line, MIB),
    (names, 1_000_000),
    (watched_range, 50_000),
    (crawled_objects, 100_000),
    (crawl_results, 250_000),
    (known_hops, 10),
    (cookie_jar, 200),
    (indexed_text, 256 << 10),
    (note_marks, 100),
    (note_text, 4 * MIB),
    (member_sweep, 16),
    (member_sweep_rate, 100),
    (visitors, 10_000),
]


def is_kept(takes: Callable[[Product, int], bool], size: int, is_within: bool) -> bool:
    with product.running() as server:
        resource.prlimit(server.pid, resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
        start = time.monotonic()
        is_taken = takes(server, size)
        seconds, peak = time.monotonic() - start, memory_mib(server.pid, "VmHWM")
        server.json("GET", "/api/v1/account")
    kept = is_taken == is_within and seconds < TIME_CAP_SECONDS
    outcome = ("taken" if is_taken else "refused") + ("" if kept else ", WRONGLY")
    print(f"{takes.__name__} at {size:,}: {outcome}, {seconds:.1f} s, {peak:.0f} MiB", flush=True)
    return kept


def main() -> None:
    isolate()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    chosen = [case for case in LIMITS if case[0].__name__ in sys.argv[1:]] or LIMITS
    kept = [is_kept(takes, limit + past, not past) for takes, limit in chosen for past in (0, 1)]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()
