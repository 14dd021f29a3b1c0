#!/usr/bin/env python3
"""Measures Cyberscape, and the other watchers that are named, on the same pages. Prints JSON.

Each checks every page once per pass. Peers keep their default concurrency, with logging off.
"""

import argparse
import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import product
from measure import (
    Figures,
    control,
    cpu_seconds,
    http,
    isolate,
    memory_mib,
    origin,
    rates,
    run_once,
    running,
    wait_for,
)

APP_PORT = 5000
APP = f"http://127.0.0.1:{APP_PORT}"
# Pass name, then the origin's control calls made before it. Disk growth is read in "changed_again",
# by when any files that a peer keeps only for its last two versions have stopped accumulating.
PASSES = {
    "first": [],
    "unchanged": [],
    "unchanged_text_new_nonce": ["mode/nonce"],
    "changed": ["mode/plain", "bump"],
    "changed_again": ["mode/etag", "bump"],
    "unchanged_etag": [],
}


def passes() -> Iterator[str]:
    for name, commands in PASSES.items():
        for command in [*commands, "reset"]:
            control(command)
        print(f"  pass: {name}", file=sys.stderr)
        yield name


def cyberscape(program: str, urls: list[str]) -> Figures:
    os.environ["CYBERSCAPE"] = program
    out: Figures = {}
    with product.running() as server:

        def number(query: str) -> int:
            with closing(sqlite3.connect(server.data / "cyberscape.db")) as db:
                return int(db.execute(query).fetchone()[0])

        def stored() -> tuple[int, int]:
            """Versions, and the size of the database with its indexes and events."""
            size = number("PRAGMA page_count") * number("PRAGMA page_size")
            return number("SELECT count(*) FROM watch_versions"), size

        for url in urls:
            server.json(
                "POST",
                "/api/v1/watches",
                {"url": url, "paused": True, "interval_seconds": 86400},
                201,
            )
        for name in passes():
            before, start, cpu = stored(), time.time(), cpu_seconds(server.pid)
            action = "resume" if name == "first" else "check"
            server.json(
                "POST", "/api/v1/watches/bulk", {"watches": {"matching": {}}, "action": action}
            )
            checked = f"SELECT count(*) FROM watches WHERE checked_at >= {int(start * 1000)}"
            wait_for(lambda: number(checked) == len(urls))  # noqa: B023
            out[name] = rates(len(urls), time.time() - start, cpu_seconds(server.pid) - cpu)
            versions, size = (b - a for a, b in zip(before, stored()))
            out[name]["new_versions"] = versions
            if name == "changed_again":
                out["bytes_per_version"] = size // versions
        out["peak_rss_mib"] = memory_mib(server.pid, "VmHWM")
    return out


def changedetection(program: str, urls: list[str]) -> Figures:
    store, count = Path("store"), len(urls)
    command = [program, "-C", "-d", str(store.resolve()), "-l", "ERROR"]
    command += ["-h", "127.0.0.1", "-p", str(APP_PORT)]
    env = {"DISABLE_VERSION_CHECK": "yes", "ALLOW_IANA_RESTRICTED_ADDRESSES": "true"}
    out: Figures = {}

    def api(path: str, data: bytes | None = None) -> Any:
        settings = json.loads((store / "changedetection.json").read_text())["settings"]
        key = settings["application"]["api_access_token"]
        headers = {"x-api-key": key, "Content-Type": "text/plain"}
        return json.loads(http(f"{APP}/api/v1/{path}", data, headers))

    def disk() -> tuple[int, int, int]:
        """Stored versions, bytes and allocated bytes."""
        files = [f.stat() for f in store.rglob("*") if f.is_file()]
        versions = sum(f.read_text().count("\n") for f in store.glob("*/history.txt"))
        return versions, sum(f.st_size for f in files), sum(f.st_blocks * 512 for f in files)

    # Naming a URL with -u keeps it from adding its default watches of public sites.
    with running([*command, "-u", urls[0]], **env) as pid:
        wait_for(lambda: api("systeminfo") and disk()[0], 120)
        time.sleep(2)  # a recheck is dropped while the watch's last check is still finishing
        out["rss_mib_one_watch"] = memory_mib(pid, "VmRSS")
        for name in passes():
            before, start, cpu = disk(), time.monotonic(), cpu_seconds(pid)
            api("watch?recheck_all=1")
            if name == "first":
                api("import", "\n".join(urls[1:]).encode())
            wait_for(lambda: control("stats")["distinct_pages"] == count)
            wall = time.monotonic() - start
            time.sleep(2)  # the last few checks are still being processed
            out[name] = rates(count, wall, cpu_seconds(pid) - cpu)
            versions, size, allocated = (b - a for a, b in zip(before, disk()))
            out[name]["new_versions"] = versions
            if name == "changed_again":
                out["bytes_per_version"] = size // versions
                out["allocated_bytes_per_version"] = allocated // versions
        out["peak_rss_mib"] = memory_mib(pid, "VmHWM")
    return out


def urlwatch(program: str, urls: list[str]) -> Figures:
    # The visible text of the page, which is what changedetection.io compares by default.
    text = [{"css": {"selector": "body", "exclude": "script, style"}}, {"html2text": "re"}]
    jobs = (json.dumps({"url": url, "filter": text}) for url in urls)
    Path("urls.yaml").write_text("\n---\n".join(jobs))
    command = [program, "--urls", "urls.yaml", "--config", "./config.yaml", "--cache", "./cache.db"]
    out: Figures = {}
    size = rows = 0
    for name in passes():
        out[name] = run_once(command, len(urls))
        old_size, old_rows, size = size, rows, Path("cache.db").stat().st_size
        with closing(sqlite3.connect("cache.db")) as db:
            (rows,) = db.execute("SELECT count(*) FROM CacheEntry").fetchone()
        out[name]["new_versions"] = rows - old_rows
        if name == "changed_again":
            out["bytes_per_version"] = (size - old_size) // (rows - old_rows)
    return out


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    watchers = (cyberscape, changedetection, urlwatch)
    for watcher in watchers:
        parser.add_argument(f"--{watcher.__name__}", metavar="PROGRAM", type=os.path.abspath)
    parser.add_argument("--watches", type=int, default=1000)
    parser.set_defaults(cyberscape=str(product.binary()))
    args = parser.parse_args()
    results: Figures = {}
    for watcher in watchers:
        if program := getattr(args, watcher.__name__):
            print(watcher.__name__, file=sys.stderr)
            with origin(args.watches) as urls:
                results[watcher.__name__] = watcher(program, urls)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
