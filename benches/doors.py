#!/usr/bin/env python3
"""Times features through each door, on both databases, small and large. Prints median ms as JSON."""

import argparse
import json
import random
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import product
from measure import Figures, isolate, memory_mib, milliseconds, percentile, wait_for
from origin import words
from postgres import postgres
from small_pages import SmallPages, small_pages
from sockets import Listeners

RUNS = 5
PAGES = [
    *("/", "/account", "/status", "/survey", "/robot", "/robot/1", "/search", "/search/sources"),
    *("/watches", "/watches?search=/42", "/watches/1", "/watches/changes", "/watches/tags"),
    *("/watches/notifications", "/notes", "/notes/changes", "/notes/page?title=Note1"),
    *("/notes/history?title=Note1", "/table?sel=11.0.0.0/16"),
]
READS = [
    *(
        "watches",
        "watches?search=/42",
        "watches?state=unread",
        "watches/1/changes",
        "watches/1/text",
    ),
    *(
        "changes",
        "changes?search=absent",
        "addresses/11.0.0.1",
        "ranges/11.0.0.0/8",
        "networks/749",
    ),
    *("destinations?text=12.to", "tiles/commons/0.0.0.0/0", "tiles/commons/11.0.0.0/16"),
    *("export?range=11.0.0.0/22&format=json", "notes?words=note1", "notes/Note1", "note-changes"),
    *("grants/preview", "survey/sources", "robot/crawls/1", "status"),
]
LOOK_UP = 'WHERE <host><address>"11.0.0.1"</><name>$n</></> IN "world" CONSTRUCT <n>$n</>'
WRITES: list[tuple[str, str, object]] = [
    ("POST", "watches", {"url": "cyberscape:sample", "paused": True}),
    ("PATCH", "watches/1", {"title": "First"}),
    ("POST", "watches/1/check", None),
    ("PUT", "notes/Note1", {"text": "Edited."}),
    ("POST", "query", {"query": "edition", "words": True}),
    ("POST", "query", {"query": LOOK_UP}),
    ("POST", "watches/bulk", {"watches": {"matching": {}}, "action": "mark_read"}),
]
COMMANDS = [
    ("token",),
    ("watch", "check", "1"),
    ("watch", "changes"),
    ("export", "11.0.0.0/22", "--format=csv"),
    ("query", "--words", "edition"),
    ("query", LOOK_UP),
]


def fill(server: product.Product, pages: SmallPages, watches: int) -> None:
    """A change for each watch, 20 hosts for each, and a note for every 20."""
    server.json("POST", "/api/v1/robot/crawls", {"urls": [pages.url(0)]}, 201)
    server.run("synthetic", str(watches * 20))
    rng = random.Random(7)
    for number in range(watches // 20 + 2):
        server.json("PUT", f"/api/v1/notes/Note{number}", {"text": words(rng, 400)})
    server.request(
        "POST",
        "/api/v1/watches/import?paused=true",
        "\n".join(map(pages.url, range(watches))).encode(),
    )

    def apply(action: str) -> None:
        wanted = pages.requests + (0 if action == "pause" else watches)
        pages.edition += 1
        server.json("POST", "/api/v1/watches/bulk", {"watches": {"matching": {}}, "action": action})
        wait_for(lambda: pages.requests >= wanted)
        time.sleep(2)

    for action in ("resume", "check", "pause"):
        apply(action)


def time_doors(server: product.Product) -> Figures:
    def call(method: str, path: str, payload: object = None) -> None:
        reply = server.request(method, path, json.dumps(payload).encode() if payload else None)
        if reply.status >= 300:
            raise product.ProductError(f"{method} {path}: {reply.status} {reply.body[:200]!r}")

    doors: dict[str, Callable[[], object]] = {}
    doors |= {f"page {path}": partial(call, "GET", path) for path in PAGES}
    doors |= {f"GET {path}": partial(call, "GET", f"/api/v1/{path}") for path in READS}
    for method, path, body in WRITES:
        doors[f"{method} {path} {str(body)[:24]}"] = partial(call, method, f"/api/v1/{path}", body)
    doors |= {f"command {' '.join(one)[:24]}": partial(server.run, *one) for one in COMMANDS}
    out: Figures = {name: percentile(milliseconds(door, RUNS), 0.5) for name, door in doors.items()}
    out["socket event"] = percentile(milliseconds(Listeners(server, 1).tell_all, RUNS), 0.5)
    server.stop()
    out["start"] = percentile(milliseconds(server.start), 0.5)
    time.sleep(3)
    return out | {
        "idle MiB": memory_mib(server.pid, "VmRSS"),
        "idle MiB, less mapped files": memory_mib(server.pid, "RssAnon"),
    }


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, nargs="+", default=[20, 20_000])
    out: dict[str, Figures] = {}
    with small_pages() as pages:
        for watches in parser.parse_args().watches:
            for name, database in (("sqlite", nullcontext), ("postgres", postgres)):
                with database(), product.running("--host-gap-ms=0") as server:
                    fill(server, pages, watches)
                    for door, figure in time_doors(server).items():
                        out.setdefault(door, {})[f"{name} {watches}"] = figure
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    main()
