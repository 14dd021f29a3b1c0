"""What a case is, and the requests that several make."""

import json
import resource
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from ipaddress import IPv4Address
from typing import Any, NamedTuple

import product
from measure import listening, wait_for
from product import Product

MIB = 1 << 20
MEMORY_CAP_BYTES, TIME_CAP_SECONDS = 2048 * MIB, 120
Case = Callable[[Product, int], bool]


class Limit(NamedTuple):
    takes: Case
    within: int
    past: int


def exactly(takes: Case, limit: int) -> Limit:
    return Limit(takes, limit, limit + 1)


def cap_memory(server: Product) -> None:
    resource.prlimit(server.pid, resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))


def send(server: Product, call: str, body: bytes, kind: str = "text/plain", **headers: str) -> Any:
    """The reply, or None for a refusal. A server may refuse before the whole body is sent."""
    method, path = call.split()
    try:
        reply = server.request(method, f"/api/v1{path}", body, {"Content-Type": kind} | headers)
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
def serving(body: bytes, kind: str, cookies: int = 0, host: str = product.HOST) -> Iterator[str]:
    class Page(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            is_page = self.path.split("?")[0] == "/"
            self.send_response(200 if is_page else 404)
            self.send_header("Content-Type", kind)
            # A few at a time, since a reply can hold only so many headers.
            sent = self.headers.get("Cookie", "").count("=")
            for number in range(sent, min(sent + 50, cookies)):
                self.send_header("Set-Cookie", f"c{number}=1")
            self.end_headers()
            self.wfile.write(body.replace(b"COOKIES", b"%d" % sent) if is_page else b"")

        def log_message(self, *_: Any) -> None:
            pass

    with listening(Page, host) as url:
        yield url


def is_read(server: Product, url: str, **settings: object) -> bool:
    watch = ask(server, "POST /watches", {"url": url, "paused": True, **settings})
    checked = watch and ask(server, f"POST /watches/{watch['id']}/check", None)
    return bool(checked and checked["outcome"] == "baseline")


def imports_places(server: Product, file: bytes) -> bool:
    job = send(server, "POST /survey/imports?name=places&no_resolve=true", file)
    return bool(job) and finished(server, job)["state"] == "done"


def pairs(count: int) -> bytes:
    return "".join(f"{IPv4Address((11 << 24) + n)} h{n}.example\n" for n in range(count)).encode()
