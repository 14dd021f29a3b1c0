"""Crawls, and the links that they leave known."""

import gzip
from contextlib import ExitStack

from product import Product

from .common import MIB, ask, exactly, finished, serving


def crawled_objects(server: Product, count: int) -> bool:
    with serving(b"".join(b"<img src=%d.png>" % n for n in range(count)), "text/html") as url:
        job = ask(server, "POST /robot/crawls", {"urls": [url], "radius": 0, "report": "pictures"})
        finished(server, job)
    return bool(server.json("GET", f"/api/v1/robot/crawls/{job['id']}")["total"] == count)


def crawl_results(server: Product, count: int) -> bool:
    """A page holds 100,000 at most, so three share them."""
    with ExitStack() as origins:
        pictures = [b"<img src=%d.png>" % n for n in range(count)]
        pages = [b"".join(pictures[at : at + 90_000]) for at in range(0, count, 90_000)]
        urls = [origins.enter_context(serving(page, "text/html")) for page in pages]
        job = ask(server, "POST /robot/crawls", {"urls": urls, "radius": 0, "report": "pictures"})
        finished(server, job)
    return bool(server.json("GET", f"/api/v1/robot/crawls/{job['id']}")["total"] == count)


def known_hops(server: Product, hops: int) -> bool:
    return server.request("GET", f"/api/v1/robot/links?url=127.0.0.1&radius={hops}").status == 200


def links(count: int) -> bytes:
    return b"".join(b"<a href=%d></a>" % n for n in range(count))


def crawl_addresses(server: Product, count: int) -> bool:
    """Fifty starts, which are addresses too, share the rest."""
    with ExitStack() as origins:
        pages = (links((count + n) // 50 - 1) for n in range(50))
        urls = [origins.enter_context(serving(page, "text/html")) for page in pages]
        job = ask(server, "POST /robot/crawls", {"urls": urls, "radius": 1, "max_pages": 50})
        told = str(finished(server, job))
    return f"{count - 50:,} not yet visited" in told


def known_links(server: Product, count: int) -> bool:
    with serving(links(count), "text/html") as url:
        finished(server, ask(server, "POST /robot/crawls", {"urls": [url], "max_pages": 1}))
    return bool(server.json("GET", f"/api/v1/robot/links?url={url}&after={count - 1}")["items"])


def sitemap(server: Product, size: int) -> bool:
    listing = b"<urlset>" + b"<url><loc>http://127.0.0.1:9/pier".rjust(size - len("<urlset>"))
    with serving(gzip.compress(listing), "application/gzip") as url:
        finished(server, ask(server, "POST /robot/crawls", {"urls": [url], "max_pages": 1}))
    return b"/pier" in server.request("GET", f"/api/v1/robot/links?url={url}").body


LIMITS = [
    exactly(crawled_objects, 100_000),
    exactly(crawl_results, 250_000),
    exactly(known_hops, 10),
    exactly(crawl_addresses, 5_000_000),
    exactly(known_links, 50_000),
    exactly(sitemap, 50 * MIB),
]
