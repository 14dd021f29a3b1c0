"""Times imports of 100,000 addresses, and of a zip bomb, and other writes made meanwhile."""

import io
import json
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

from measure import cpu_seconds, isolate, memory_mib
from product import Product, running

COUNT = 100_000


def timed_import(product: Product, name: str, file: bytes) -> None:
    started, cpu, slowest_write = time.monotonic(), cpu_seconds(product.pid), 0.0
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(product.request, "POST", "/api/v1/watches/import?paused=true", file)
        while not upload.done():
            asked = time.monotonic()
            product.json("PUT", "/api/v1/tags/probe", {})
            slowest_write = max(slowest_write, time.monotonic() - asked)
            time.sleep(0.05)
    figures = {
        "seconds": round(time.monotonic() - started, 2),
        "cpu_seconds": round(cpu_seconds(product.pid) - cpu, 2),
        "slowest_other_write_ms": round(1000 * slowest_write),
        "peak_mib": memory_mib(product.pid, "VmHWM"),
        "status": upload.result().status,
        "imported": json.loads(upload.result().body).get("imported"),
    }
    print(json.dumps({name: figures}))


def bomb() -> bytes:
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("url-watches.json", "w") as entry,
    ):
        for _ in range(1024):
            entry.write(bytes(1 << 20))
    return packed.getvalue()


if __name__ == "__main__":
    isolate()
    for name, line in [("one host", "http://one.test/{}\n"), ("a host each", "http://h{}.test/\n")]:
        addresses = "".join(map(line.format, range(COUNT))).encode()
        with running("--resolver", "127.0.0.1:53") as product:
            timed_import(product, name, addresses)
            timed_import(product, f"{name}, again", addresses)
    with running("--resolver", "127.0.0.1:53") as product:
        timed_import(product, "a zip of 1 GiB", bomb())
