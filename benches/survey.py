#!/usr/bin/env python3
"""Sweeps, the proxy and imports, each beside its baseline, on synthetic data and on loopback only.

Needs Debian's nsd, dnsperf, nginx-light, tinyproxy, apache2-utils and goaccess.
"""

import argparse
import json
import os
import random
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import measure
import product
from measure import Figures
from product import HOST

SWEPT_BLOCKS = 4096  # a /12


def timed(*command: object) -> tuple[str, Figures]:
    """Runs a program to its end: what it printed, and what it cost."""
    start, peak = time.monotonic(), 0.0
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL
        )
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            peak = max(peak, measure.memory_mib(process.pid, "VmHWM"))
            time.sleep(0.02)
        wall, cpu = time.monotonic() - start, measure.cpu_seconds(process.pid)
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, str(command[0]))
        output.seek(0)
        return output.read(), {"seconds": round(wall, 2), "cpu_s": cpu, "peak_mib": peak}


def cyberscape(folder: Path, expected: Figures, *arguments: object) -> Figures:
    said, cost = timed(product.binary(), *arguments, "--json", "--data", folder / "data")
    counts = json.loads(said)
    if any(counts[key] != value for key, value in expected.items()):
        raise RuntimeError(f"expected {expected}, got {counts}")
    return cost


def figure(pattern: str, text: str) -> float:
    if found := re.search(pattern + r"\s+([\d.]+)", text):
        return float(found[1])
    raise RuntimeError(f"no {pattern} in {text}")


def wait_for_port(port: int) -> None:
    def is_open() -> bool:
        with socket.create_connection((HOST, port)):
            return True

    measure.wait_for(is_open, 30)


def reverse_names(blocks: range, hosts: range) -> Iterator[str]:
    return (f"{host}.{block % 256}.{block // 256}" for block in blocks for host in hosts)


def sweep(folder: Path, every_nth_block: int) -> Figures:
    """11.0.0.0/12, with one address in four named in each block that exists."""
    named = list(reverse_names(range(0, SWEPT_BLOCKS, every_nth_block), range(1, 256, 4)))
    records = (f"{name} PTR h{name.replace('.', '-')}.example.\n" for name in named)
    head = "$TTL 60\n@ SOA ns.example. admin.example. 1 1 1 1 1\n@ NS ns.example.\n"
    (folder / "zone").write_text(head + "".join(records))
    every = reverse_names(range(SWEPT_BLOCKS), range(256))
    (folder / "queries").write_text("".join(f"{name}.11.in-addr.arpa PTR\n" for name in every))
    port = product.free_port()
    (folder / "nsd.conf").write_text(
        f'server:\n ip-address: {HOST}@{port}\n username: ""\n zonesdir: "{folder}"\n'
        ' pidfile: ""\n database: ""\n xfrdfile: ""\n zonelistfile: "list"\n rrl-ratelimit: 0\n'
        "remote-control:\n control-enable: no\n"
        "zone:\n name: 11.in-addr.arpa\n zonefile: zone\n"
    )
    with measure.running(["nsd", "-d", "-c", str(folder / "nsd.conf")]):
        dnsperf = ["dnsperf", "-s", HOST, "-p", port, "-d", folder / "queries"]
        wait_for_port(port)
        timed(*dnsperf, "-l", 1, "-t", 30)  # returns once the zone is loaded
        said, baseline = timed(*dnsperf, "-n", 1)
        baseline["seconds"] = round(figure(r"Run time \(s\):", said), 2)
        arguments = ["sweep", "11.0.0.0/12", "--rate", 0, "--resolver", f"{HOST}:{port}"]
        ours = cyberscape(folder, {"found": len(named), "failed": 0}, *arguments)
    return {"dnsperf": baseline, "cyberscape": ours}


def proxy(folder: Path, requests: int) -> Figures:
    """32 clients fetch 16 KB from nginx, with and without keeping their connections."""
    site, tiny, ours = (product.free_port() for _ in range(3))
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = " ".join(f"{module}_temp_path {folder}/temp;" for module in modules)
    (folder / "page").write_bytes(random.Random(1).randbytes(16 << 10))
    (folder / "nginx.conf").write_text(
        f"user root; daemon off; master_process off; pid {folder}/pid; events {{}}"
        f" http {{ access_log off; {scratch} server {{ listen {HOST}:{site}; root {folder}; }} }}"
    )
    (folder / "tiny.conf").write_text(f"Port {tiny}\nListen {HOST}\nLogLevel Critical\n")
    figures: Figures = {}
    with (
        measure.running(["nginx", "-e", "stderr", "-c", str(folder / "nginx.conf")]),
        measure.running(["tinyproxy", "-d", "-c", str(folder / "tiny.conf")]) as tiny_pid,
        product.running("--proxy-listen", f"{HOST}:{ours}", "--resolver", f"{HOST}:9") as server,
    ):
        for port in (site, tiny):
            wait_for_port(port)
        for name, port, pid in (("tinyproxy", tiny, tiny_pid), ("cyberscape", ours, server.pid)):
            for mode, options in (("kept", ["-k"]), ("new", [])):
                before = measure.cpu_seconds(pid)
                load = ["-c", 32, "-n", requests, "-X", f"{HOST}:{port}"]
                said, _ = timed("ab", *options, *load, f"http://{HOST}:{site}/page")
                if figure("Failed requests:", said) or "Non-2xx" in said:
                    raise RuntimeError(said)
                figures[f"{name}, {mode} connections"] = {
                    "per_s": round(figure("Requests per second:", said)),
                    "cpu_us_each": round((measure.cpu_seconds(pid) - before) / requests * 1e6),
                }
        path = f"/api/v1/addresses/{HOST}"
        measure.wait_for(lambda: server.json("GET", path)["hits"] >= 2 * requests, 30)
    return figures


def access_log(folder: Path, lines: int, baseline_lines: int) -> Figures:
    """Combined format: 100,000 clients, a few of them busy, and 1,000 paths, over 28 days."""
    rng = random.Random(1)
    clients = [
        socket.inet_ntoa(rng.randrange(11 << 24, 99 << 24).to_bytes(4)) for _ in range(100_000)
    ]
    agent = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
    seen = set()
    with (folder / "log").open("w") as log, (folder / "start").open("w") as start:
        for first in range(0, lines, 1000):
            at = time.gmtime(1_700_000_000 + first * 28 * 86_400 // lines)
            middle = time.strftime(' - - [%d/%b/%Y:%H:%M:%S +0000] "GET /articles/', at)
            callers = [clients[int(len(clients) * rng.random() ** 4)] for _ in range(1000)]
            seen.update(callers)
            end = f'.html HTTP/1.1" 200 5120 "https://site.example/" "{agent}"\n'
            text = "".join([f"{client}{middle}{n}{end}" for n, client in enumerate(callers)])
            log.write(text)
            start.write(text if first < baseline_lines else "")
    report = ["--log-format=COMBINED", "--no-global-config", "-o", folder / "report.json"]
    _, baseline = timed("goaccess", folder / "start", *report)
    expected = {"addresses": len(seen), "skipped": 0}
    ours = cyberscape(folder, expected, "import", folder / "log", "--no-resolve")
    return {"goaccess": baseline | {"lines": baseline_lines}, "cyberscape": ours | {"lines": lines}}


def pairs(folder: Path, count: int) -> Figures:
    """A CSV file in no useful order, which names a quarter of the addresses in its range."""
    with (folder / "pairs").open("w") as file:
        file.write("address,name\n")
        for index in range(count):
            slot = index * 1_000_003 % count
            address = socket.inet_ntoa(((11 << 24) + slot * 4).to_bytes(4))
            file.write(f"{address},{slot * 2_654_435_761 % 2**32:x}.site{slot % 1000}.example\n")
    expected = {"addresses": count, "names": count}
    return cyberscape(folder, expected, "import", folder / "pairs", "--no-resolve")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases: dict[str, Callable[[Path], Figures]] = {
        "sweep": lambda folder: sweep(folder, 1),
        "sparse": lambda folder: sweep(folder, 4),
        "proxy": lambda folder: proxy(folder, args.requests),
        "log": lambda folder: access_log(folder, args.lines, args.goaccess_lines or args.lines),
        "pairs": lambda folder: pairs(folder, args.pairs),
    }
    parser.add_argument("cases", nargs="+", choices=list(cases))
    parser.add_argument("--requests", type=int, default=20_000)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--goaccess-lines", type=int, help="give goaccess only the log's start")
    parser.add_argument("--pairs", type=int, default=4_000_000)
    args = parser.parse_args()
    measure.isolate()
    for name in args.cases:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({name: cases[name](Path(folder))}), flush=True)


if __name__ == "__main__":
    main()
