#!/usr/bin/env python3
"""Workers on one PostgreSQL: how their checks add up, and what one costs it. Prints JSON."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import product
from many_watches import bulk
from measure import Figures, isolate, wait_for
from postgres import Postgres, postgres
from small_pages import SmallPages, small_pages

WATCHES, SECONDS = 5000, 12


@contextmanager
def workers(count: int, *options: str) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(product.running("--role=worker", *options))
        yield


def cost_of_a_pass(web: product.Product, database: Postgres, pages: SmallPages) -> Figures:
    cpu, log = database.cpu_seconds(), database.value("SELECT pg_current_wal_lsn()")
    wanted = pages.requests + WATCHES
    bulk(web, "check")
    wait_for(lambda: pages.requests >= wanted)
    time.sleep(1)
    written = database.value(f"SELECT pg_current_wal_lsn() - '{log}'")
    return {
        "cpu_ms_each": round(1000 * (database.cpu_seconds() - cpu) / WATCHES, 2),
        "wal_bytes_each": int(written) // WATCHES,
    }


def checks_a_second(count: int, web: product.Product, pages: SmallPages) -> float:
    with workers(count, "--checks-at-once=16"):
        bulk(web, "check")
        time.sleep(2)
        before = pages.requests
        time.sleep(SECONDS)
        return round((pages.requests - before) / SECONDS, 1)


def main() -> None:
    isolate()
    out: Figures = {}
    with small_pages() as pages, postgres() as database, product.running("--role=web") as web:
        web.request(
            "POST",
            "/api/v1/watches/import?paused=true",
            "\n".join(map(pages.url, range(WATCHES))).encode(),
        )
        bulk(web, {"set_interval_seconds": 86_400})
        with workers(2):
            bulk(web, "resume")
            wait_for(
                lambda: database.value("SELECT COUNT(checked_at) FROM watches") == str(WATCHES)
            )
            out["database_when_unchanged"] = cost_of_a_pass(web, database, pages)
            pages.edition += 1
            out["database_when_changed"] = cost_of_a_pass(web, database, pages)
        pages.latency_seconds = 0.5
        out["checks_a_second"] = {count: checks_a_second(count, web, pages) for count in (1, 4)}
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    main()
