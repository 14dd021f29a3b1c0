"""Sources, queries and answers."""

import re
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler

import product
from measure import listening
from mediators import add_peer, link
from product import Product

from .common import MIB, Limit, ask, exactly, imports_places, is_read, pairs, send, serving


def answers(server: Product, query: str) -> bool:
    answer = ask(server, "POST /query", {"query": query, "timeout_ms": 120_000})
    return bool(answer) and not answer["partial"]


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


def searched_notes(server: Product, mib: int) -> bool:
    for number in range(mib):
        ask(server, f"PUT /notes/Pier{number}", {"text": "a" * MIB})
    return answers(server, 'WHERE <note><text>$t</></> IN "notes" CONSTRUCT <n ID=N()>count($t)</>')


def searched_pages(server: Product, mib: int) -> bool:
    with serving(b"a" * (MIB // 4), "text/plain") as url:
        for number in range(mib * 4):
            is_read(server, f"{url}?{number}")
    return answers(server, 'WHERE <page><text>$t</></> IN "pages" CONSTRUCT <n ID=N()>count($t)</>')


def search_hops(server: Product, hops: int) -> bool:
    with ExitStack() as chain:
        last = server
        for _ in range(hops):
            link(last, last := chain.enter_context(product.running()))
        send(last, "PUT /sources/far?share=peers", b"<n>Pier</n>")
        query = 'WHERE <n>$n</> IN "far" CONSTRUCT <n>$n</>'
        return "Pier" in str(ask(server, "POST /query", {"query": query, "max_layers": hops}))


def search_seconds(server: Product, seconds: int) -> bool:
    """Whether asking for that last second gives a peer more time."""
    granted_ms: list[int] = []

    class Peer(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            granted_ms.extend(map(int, re.findall(rb"<timeout>(\d+)", request)))

    with listening(Peer) as url:
        add_peer(server, url, "unused")
        for asked in (seconds - 1, seconds):
            question = {"query": "pier", "words": True, "max_layers": 1, "timeout_ms": asked * 1000}
            ask(server, "POST /query", question)
    return granted_ms[-1] - granted_ms[0] > 500


LIMITS = [
    exactly(search_file, 256 * MIB),
    exactly(search_rows, 5_000_000),
    exactly(search_answer, 128 * MIB),
    exactly(search_records, 200_000),
    Limit(searched_notes, 255, 256),
    Limit(searched_pages, 255, 256),
    exactly(search_hops, 16),
    exactly(search_seconds, 120),
]
