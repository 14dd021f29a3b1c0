#!/usr/bin/env python3
"""The fault run: kills, a full disk, a locked or absent database and a jumping clock, under load.

Prints JSON, and fails if a write that was acknowledged is gone, a change is lost or doubled, or the
server does not recover by itself. Needs libfaketime.
"""

import argparse
import glob
import itertools
import json
import random
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any

import product
from measure import Figures, isolate, wait_for
from postgres import postgres
from unruly_origin import UnrulyOrigin

WATCHES, RECOVERY_SECONDS = 12, 90


class Load:
    """Writes of several kinds, each remembered once it is acknowledged."""

    def __init__(self, server: product.Product) -> None:
        self.server, self.stopping = server, Event()
        self.watches, self.notes, self.imports = list[str](), list[str](), list[str]()
        kinds = (self.add_watch, self.write_note, self.import_host, self.check_now)
        self.threads = [Thread(target=self.repeat, args=[kind], daemon=True) for kind in kinds]
        for thread in self.threads:
            thread.start()

    def repeat(self, write: Callable[[int], None]) -> None:
        for number in itertools.count():
            if self.stopping.wait(0.05):
                return
            with suppress(product.ProductError):
                write(number)

    def add_watch(self, number: int) -> None:
        watch = {"url": f"http://127.0.0.1:9/{number}", "paused": True}
        self.watches.append(self.server.json("POST", "/api/v1/watches", watch, 201)["url"])

    def check_now(self, number: int) -> None:
        """After a kill, scheduled checks wait for their leases, and would leave little to interrupt."""
        self.server.request("POST", f"/api/v1/watches/{number % WATCHES + 1}/check")

    def write_note(self, number: int) -> None:
        self.server.json("PUT", f"/api/v1/notes/Note{number}", {"text": "Written."})
        self.notes.append(f"Note{number}")

    def import_host(self, number: int) -> None:
        address = f"11.0.{number // 250}.{number % 250}"
        hosts = f"{address} host{number}.example\n".encode()
        if self.server.request("POST", "/api/v1/survey/imports", hosts).status < 300:
            self.imports.append(address)
        time.sleep(0.3)


class Run:
    def __init__(self, server: product.Product) -> None:
        self.server, self.origin = server, UnrulyOrigin()
        server.json(
            "POST",
            "/api/v1/channels",
            {"url": f"{self.origin.url}/hook", "changes_only": True},
            201,
        )
        for page in range(WATCHES):
            watch = {
                "url": f"{self.origin.url}/{page}",
                "interval_seconds": 1,
                "timeout_seconds": 1,
            }
            added = server.json("POST", "/api/v1/watches", watch, 201)
            server.json("POST", f"/api/v1/watches/{added['id']}/check")
        self.load = Load(server)
        self.recovery_seconds: Figures = {}
        self.recover("start")

    def items(self, path: str) -> Iterator[Any]:
        after = ""
        while True:
            part = self.server.json("GET", f"/api/v1/{path}?limit=1000{after}")
            yield from part["items"]
            if part["next"] is None:
                return
            after = f"&after={part['next']}"

    def recover(self, fault: str) -> None:
        """Waits until a new edition of every page has been noticed, and delivered."""
        self.origin.is_unruly, start = False, time.monotonic()
        edition = self.origin.publish()
        wait_for(lambda: len(self.origin.told[edition]) == WATCHES, RECOVERY_SECONDS)
        self.recovery_seconds[fault] = round(time.monotonic() - start, 1)

    @contextmanager
    def fault(self, name: str) -> Iterator[None]:
        self.origin.publish()
        yield
        self.recover(name)

    def kill_often(self, kills: int, rng: random.Random) -> None:
        with self.fault(f"{kills} kills, with origins that stall, reset and lie"):
            self.origin.is_unruly = True
            for _ in range(kills):
                self.origin.publish()
                time.sleep(rng.uniform(0, 0.5))
                self.server.kill_and_restart()

    def verdict(self) -> Figures:
        self.load.stopping.set()
        for thread in self.load.threads:
            thread.join()
        wait_for(
            lambda: all(job["state"] not in ("queued", "running") for job in self.items("jobs")),
            RECOVERY_SECONDS,
        )
        changes = list(self.items("changes"))
        texts = (
            self.server.request(
                "GET", f"/api/v1/watches/{c['watch_id']}/text?version={c['id']}"
            ).body
            for c in changes
        )
        times_recorded = Counter(texts)
        has_host = (
            self.server.json("GET", f"/api/v1/addresses/{ip}")["names"] for ip in self.load.imports
        )
        broken = {
            "watches_lost": len(set(self.load.watches) - {w["url"] for w in self.items("watches")}),
            "notes_lost": len(set(self.load.notes) - {n["title"] for n in self.items("notes")}),
            "imports_lost": sum(not names for names in has_host),
            "changes_doubled": len(changes) - len(times_recorded),
            "changes_from_bad_replies": sum(b"The end" not in text for text in times_recorded),
            "changes_not_delivered_under_one_id": abs(len(changes) - len(self.origin.message_ids)),
        }
        writes = len(self.load.watches) + len(self.load.notes) + len(self.load.imports)
        return {
            "writes": writes,
            "changes": len(changes),
            "recovery_seconds": self.recovery_seconds,
            "broken": broken,
        }


def on_sqlite(scratch: Path, kills: int, rng: random.Random) -> Figures:
    disk, clock = scratch / "disk", scratch / "clock"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", disk], check=True)
    clock.write_text("+0")
    faked = {
        "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        "FAKETIME_TIMESTAMP_FILE": str(clock),
        "FAKETIME_CACHE_DURATION": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
    }
    with product.running("--host-gap-ms=0", data=disk / "data") as server:
        run = Run(server)
        run.kill_often(kills, rng)
        with run.fault("a full disk"):
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(256 << 20))
            wait_for(
                lambda: (
                    server.request(
                        "PUT",
                        f"/api/v1/notes/{rng.random()}",
                        json.dumps({"text": rng.randbytes(400_000).hex()}).encode(),
                    ).status
                    == 503
                ),
                60,
            )
            time.sleep(5)
            (disk / "filler").unlink()
        with (
            run.fault("a locked database"),
            closing(sqlite3.connect(server.data / "cyberscape.db", 60)) as db,
        ):
            db.execute("BEGIN IMMEDIATE")
            time.sleep(13)
        server.env = faked
        server.kill_and_restart()
        for name, offset in (("a day ahead", "+1d"), ("two days back", "-1d")):
            with run.fault(f"the clock {name}"):
                clock.write_text(offset)
                time.sleep(2)
        with run.fault("the clock set back during a restart"):
            server.kill()
            clock.write_text("-2d")
            server.start()
        verdict = run.verdict()
    subprocess.run(["umount", disk], check=True)
    return verdict


def on_postgres(kills: int, rng: random.Random) -> Figures:
    with postgres() as database, product.running("--host-gap-ms=0") as server:
        run = Run(server)
        run.kill_often(kills, rng)
        with run.fault("an absent database, and a start without it"):
            database.crash()
            time.sleep(4)
            server.kill_and_restart()
            database.start()
        return run.verdict()


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="for each database")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        out = {"sqlite": on_sqlite(Path(scratch), args.kills, rng)}
    out["postgres"] = on_postgres(args.kills, rng)
    print(json.dumps(out, indent=2))
    raise SystemExit(any(any(verdict["broken"].values()) for verdict in out.values()))


if __name__ == "__main__":
    main()
