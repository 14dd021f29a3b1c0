"""What the benchmarks share: the origin, a network of their own, and readings of a process."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any

from origin import host_of, url_of

HOSTS, ORIGIN_PORT = 250, 8900
Figures = dict[str, Any]


def isolate() -> None:
    """Restarts the script in namespaces of its own, with no network but loopback. Linux only."""
    if "BENCH_ISOLATED" not in os.environ:
        os.environ["BENCH_ISOLATED"] = "1"
        shell = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        os.execvp("unshare", ["unshare", "-rnm", *shell, sys.executable, *sys.argv])
    # Unwinds, so that the servers that it started end too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped"))


def http(url: str, data: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
    with urllib.request.urlopen(urllib.request.Request(url, data, headers or {}), timeout=120) as r:
        return bytes(r.read())


@contextmanager
def listening(handler: type[BaseHTTPRequestHandler], host: str = "127.0.0.1") -> Iterator[str]:
    with ThreadingHTTPServer((host, 0), handler) as origin:
        Thread(target=origin.serve_forever, daemon=True).start()
        yield f"http://{host}:{origin.server_port}/"
        origin.shutdown()


def control(command: str) -> dict[str, int]:
    url = f"http://{host_of(0, HOSTS)}:{ORIGIN_PORT}/_ctl/{command}"
    return dict(json.loads(http(url, None if command == "stats" else b"")))


def wait_for(done: Callable[[], object], seconds: float = 1800) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if done():
                return
        except OSError:
            pass  # not listening yet
        time.sleep(0.1)
    raise TimeoutError(f"still waiting after {seconds} s")


def cpu_seconds(pid: int) -> float:
    """User and system time of a process, its threads and its finished children."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def memory_mib(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((round(int(x.split()[1]) / 1024, 1) for x in lines if x.startswith(field)), 0.0)


def rates(count: int, wall: float, cpu: float) -> Figures:
    stats = control("stats")
    if stats["distinct_pages"] != count:
        raise RuntimeError(f"expected {count} pages to be fetched, the origin saw {stats}")
    figures = {"per_s": round(count / wall, 1), "cpu_ms_each": round(1000 * cpu / count, 2)}
    return figures | {"requests": stats["requests"], "answered_304": stats["304"]}


@contextmanager
def running(command: list[str], **env: str) -> Iterator[int]:
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, env=os.environ | env, stdout=log, stderr=log)
        try:
            yield process.pid
        except Exception:
            log.seek(0)
            print(log.read()[-2000:], file=sys.stderr)
            raise
        finally:
            process.terminate()
            process.wait()


def run_once(command: list[str], count: int) -> Figures:
    """Runs a batch program to its end. The figures include its start-up."""
    start, peak = time.monotonic(), 0.0
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        peak = max(peak, memory_mib(process.pid, "VmHWM"))
        time.sleep(0.02)
    wall, cpu = time.monotonic() - start, cpu_seconds(process.pid)
    if process.wait():
        raise subprocess.CalledProcessError(process.returncode, command[0])
    return rates(count, wall, cpu) | {"peak_rss_mib": peak}


@contextmanager
def origin(pages: int, latency_ms: float = 0) -> Iterator[list[str]]:
    """Serves the pages and yields their addresses, from within an empty folder that is also home."""
    command = [sys.executable, str(Path(__file__).resolve().with_name("origin.py"))]
    command += [f"--hosts={HOSTS}", f"--port={ORIGIN_PORT}", f"--latency-ms={latency_ms}"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        running([*command, f"--pages={pages}"]),
        chdir(scratch),
    ):
        os.environ["HOME"] = scratch
        wait_for(lambda: control("stats"), 120)
        yield [url_of(i, HOSTS, ORIGIN_PORT) for i in range(pages)]


def percentile(values: list[float], share: float) -> float:
    return round(sorted(values)[min(int(len(values) * share), len(values) - 1)], 1)


def milliseconds(work: Callable[[], object], runs: int = 1) -> list[float]:
    times = []
    for _ in range(runs):
        start = time.monotonic()
        work()
        times.append(1000 * (time.monotonic() - start))
    return times
