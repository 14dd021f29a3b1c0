#!/usr/bin/env python3
"""The largest limits of docs/limits.md from both sides, each on a new server with capped memory.

Prints the seconds and peak memory of each, and fails if one is not kept.
"""

import resource
import sys
import time

import product
from limit_cases import city, pages, protocol, robot, search, watchlists
from limit_cases.common import TIME_CAP_SECONDS, Case, cap_memory
from measure import isolate, memory_mib


def is_kept(takes: Case, size: int, is_within: bool) -> bool:
    with product.running() as server:
        cap_memory(server)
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
    limits = [
        limit
        for part in (pages, watchlists, protocol, search, city, robot)
        for limit in part.LIMITS
    ]
    chosen = [limit for limit in limits if limit.takes.__name__ in sys.argv[1:]] or limits
    kept = [
        is_kept(takes, size, size == within)
        for takes, within, past in chosen
        for size in (within, past)
    ]
    sys.exit(not all(kept))


if __name__ == "__main__":
    main()
