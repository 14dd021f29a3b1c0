#!/usr/bin/env python3
"""Many watches on one process: how punctual their checks are, and memory. Prints JSON."""

import argparse
import json
import sqlite3
import sys
import time
from contextlib import closing

import product
from measure import Figures, cpu_seconds, isolate, memory_mib, percentile, wait_for
from small_pages import SmallPages, small_pages

INTERVAL_SECONDS = 300


def rows(server: product.Product, query: str) -> list[tuple[str, int]]:
    with closing(sqlite3.connect(server.data / "cyberscape.db")) as db:
        return db.execute(query).fetchall()


def bulk(server: product.Product, action: object) -> None:
    server.json("POST", "/api/v1/watches/bulk", {"watches": {"matching": {}}, "action": action})


def check_all(server: product.Product, action: str) -> None:
    start = int(time.time() * 1000)
    bulk(server, action)
    waiting = f"SELECT url, 0 FROM watches WHERE next_check_at < {start + 60_000} LIMIT 1"
    wait_for(lambda: not rows(server, waiting))


def punctuality(server: product.Product, pages: SmallPages, seconds: int) -> Figures:
    """From the time that the database gives for a check to its request reaching the origin."""
    start = time.time() + 5
    window = f"next_check_at BETWEEN {start * 1000} AND {(start + seconds) * 1000}"
    due = rows(server, f"SELECT url, next_check_at FROM watches WHERE {window}")
    pages.first_asked.clear()
    cpu, requests = cpu_seconds(server.pid), pages.requests
    time.sleep(seconds + 10)
    asked = [pages.first_asked.get(url[url.rindex("/") :], float("inf")) for url, _ in due]
    late_ms = [at * 1000 - due_at for at, (_, due_at) in zip(asked, due)]
    cpu_ms = 1000 * (cpu_seconds(server.pid) - cpu) / (pages.requests - requests)
    return {
        "checks": len(due),
        "late_ms": {f"p{share}": percentile(late_ms, share / 100) for share in (50, 99, 100)},
        "cpu_ms_each": round(cpu_ms, 2),
    }


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--watches", type=int, default=100_000)
    parser.add_argument("--seconds", type=int, default=INTERVAL_SECONDS)
    parser.add_argument(
        "--checks", type=int, default=1_000_000, help="in all, for the memory curve"
    )
    args = parser.parse_args()
    out: Figures = {}
    with small_pages() as pages, product.running() as server:
        start = time.monotonic()
        listed = "\n".join(map(pages.url, range(args.watches))).encode()
        server.request("POST", "/api/v1/watches/import?paused=true", listed)
        out["import_s"] = round(time.monotonic() - start, 1)
        check_all(server, "resume")
        # Each next check is then at least half an interval away; by now all are in step.
        time.sleep(INTERVAL_SECONDS / 2)
        out["scheduled"] = punctuality(server, pages, args.seconds)
        out["peak_rss_mib"] = memory_mib(server.pid, "VmHWM")
        out["rss_mib_by_checks"] = {}
        while pages.requests < args.checks:
            check_all(server, "check")
            out["rss_mib_by_checks"][pages.requests] = memory_mib(server.pid, "VmRSS")
            print(json.dumps(out), file=sys.stderr)
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    main()
