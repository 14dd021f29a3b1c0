#!/usr/bin/env python3
"""Measures the robot, Scrapy and wget crawling origin.py in one run, and prints JSON.

Each starts at page 0 and must reach every page. Figures include the program's start-up.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from measure import Figures, control, isolate, listening, origin, run_once
from product import binary

PAGES, CONNECTIONS, LATENCY_MS = 2000, 256, 200
QUEUE_PAGES, QUEUE_LINKS = 100, 10_000
# Nothing is looked up, but if it were, no server is there.
ROBOT = [str(binary()), "robot", "--resolver=127.0.0.1:53", "--delay-ms=0", "--json"]
SPIDER = """
from scrapy import Spider
from scrapy.linkextractors import LinkExtractor

class Crawl(Spider):
    name, start_urls, links = "crawl", [%r], LinkExtractor()

    def parse(self, response):
        yield from response.follow_all(self.links.extract_links(response))
"""


def robot(start: str, *options: str) -> list[str]:
    return [*ROBOT, start, "--radius=100", f"--connections={CONNECTIONS}", *options]


def scrapy(program: str, start: str, *settings: str) -> list[str]:
    Path("spider.py").write_text(SPIDER % start)
    off = [f"{name}_ENABLED=0" for name in ("TELNETCONSOLE", "REMOTE_CONTROL", "COOKIES")]
    options = [f"--set={setting}" for setting in (*off, *settings)]
    return [program, "runspider", "spider.py", "--loglevel=ERROR", *options]


def wget(program: str, start: str) -> list[str]:
    options = ["--no-config", "--quiet", "--recursive", "--level=inf", "--span-hosts"]
    return [program, *options, "-e", "robots=off", start]


def measure(commands: dict[str, list[str]]) -> Figures:
    figures = {}
    for name, command in commands.items():
        control("reset")
        figures[name] = run_once(command, PAGES)
        print(name, figures[name], file=sys.stderr)
    return figures


class ManyLinks(BaseHTTPRequestHandler):
    """A site on which every page links to 10,000 pages that no other links to."""

    def do_GET(self) -> None:
        page = abs(hash(self.path))
        links = (f'<a href="/catalogue/{page:x}/item-{n}.html">{n}</a>' for n in range(QUEUE_LINKS))
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write("".join(links).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def queue() -> Figures:
    """Must come first, as the peak is that of all children so far."""
    with listening(ManyLinks) as url:
        command = robot(url, f"--max-pages={QUEUE_PAGES + 1}")
        ended = subprocess.run(command, capture_output=True, text=True, check=True)
    peak_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {"summary": ended.stderr.strip(), "peak_rss_mib": round(peak_kib / 1024, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for peer in ("--scrapy", "--wget"):
        parser.add_argument(peer, metavar="PROGRAM", type=os.path.abspath, required=True)
    args = parser.parse_args()
    isolate()
    results = {"load": os.getloadavg()[0], "million_queued": queue()}
    print(results, file=sys.stderr)
    with origin(PAGES) as (start, *_):
        results["no_latency"] = measure(
            {
                "robot": robot(start),
                "wget": wget(args.wget, start),
                "robot_kept": robot(start, "--data=kept"),
                "robot_indexed": robot(start, "--data=indexed", "--index", "--query=ba or ko"),
                "scrapy": scrapy(args.scrapy, start),
            }
        )
    with origin(PAGES, LATENCY_MS) as (start, *_):
        wide = scrapy(args.scrapy, start, f"CONCURRENT_REQUESTS={CONNECTIONS}")
        results["latency"] = measure({"robot": robot(start), "scrapy": wide})
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
