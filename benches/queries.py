#!/usr/bin/env python3
"""XML-QL beside XQuery on BaseX and Saxon-HE, on one synthetic document. Prints JSON.

Each figure is the best of several runs in one warm process, with the answer written out and the
document already loaded. Cyberscape's includes its HTTP request and JSON reply.
"""

import argparse
import json
import os
import random
import re
import subprocess
import tempfile
import time
from pathlib import Path

import product
from measure import Figures, isolate, memory_mib
from origin import words

RUNS = 6
QUESTIONS = {
    "selection": (
        'WHERE <order id=$i><total>$t</><note>$n</></> IN "d", $t > 990 CONSTRUCT <r id=$i>$n</>',
        'for $o in /shop/order where $o/total > 990 return <r id="{$o/@id}">{$o/note/text()}</r>',
    ),
    "join": (
        (
            'WHERE <order id=$i><buyer>$b</></> IN "d", <person id=$b><name>$n</></> IN "d" '
            "CONSTRUCT <r id=$i>$n</>"
        ),
        # With a map, since Saxon-HE would otherwise run the join as nested loops.
        (
            "let $by := map:merge(/shop/person ! map:entry(string(@id), .)) for $o in /shop/order "
            'return <r id="{$o/@id}">{$by(string($o/buyer))/name/text()}</r>'
        ),
    ),
    "grouping": (
        'WHERE <order><buyer>$b</><total>$t</></> IN "d" CONSTRUCT <r ID=B($b) id=$b><t>$t</></>',
        (
            "for $o in /shop/order group by $b := string($o/buyer) "
            'return <r id="{$b}">{$o/total ! <t>{text()}</t>}</r>'
        ),
    ),
}


def document(megabytes: int) -> bytes:
    rng, people = random.Random(1), megabytes * 500
    parts = [
        f'<person id="p{n}"><name>{words(rng, 2)}</name><city>{words(rng, 1)}</city></person>\n'
        for n in range(people)
    ]
    size = sum(map(len, parts))
    while size < megabytes * 1_000_000:
        fields = f"<buyer>p{rng.randrange(people)}</buyer><total>{rng.randrange(1000)}</total><item>{words(rng, 3)}</item>"
        parts.append(f'<order id="o{len(parts)}">{fields}<note>{words(rng, 24)}</note></order>\n')
        size += len(parts[-1])
    return f"<shop>\n{''.join(parts)}</shop>".encode()


def cyberscape(xml: bytes) -> Figures:
    out: Figures = {}
    with product.running() as server:
        server.request("PUT", "/api/v1/sources/d", xml)
        for name, (query, _) in QUESTIONS.items():
            times = []
            for _ in range(RUNS):
                start = time.monotonic()
                reply = server.request(
                    "POST", "/api/v1/query", json.dumps({"query": query}).encode()
                )
                times.append(1000 * (time.monotonic() - start))
            out[name] = {
                "ms": round(min(times)),
                "rows": json.loads(reply.body)["xml"].count("<r "),
            }
        out["peak_rss_mib"] = memory_mib(server.pid, "VmHWM")
    return out


def java(jars: str, arguments: list[str], timing: str) -> Figures:
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(["java", "-cp", jars, *arguments], stdout=log, stderr=log)
        peak_kib = os.wait4(process.pid, 0)[2].ru_maxrss
        log.seek(0)
        printed = log.read()
    times = [float(ms) for ms in re.findall(timing, printed)]
    if not times:
        raise RuntimeError(printed[-2000:])
    rows = Path("out.xml").read_text().split("</results>")[0].count("<r ")
    return {"ms": round(min(times)), "rows": rows, "peak_rss_mib": peak_kib // 1024}


def basex(query: str) -> Figures:
    load = ["-c", "SET MAINMEM true", "-c", "CREATE DB d d.xml", "-sindent=no", "-V", "-oout.xml"]
    with_info = ["org.basex.BaseX", *load, *["q.xq"] * RUNS]
    Path("q.xq").write_text(query)
    return java("/usr/share/java/basex.jar", with_info, r"Total Time: ([\d.]+) ms")


def saxon(query: str) -> Figures:
    Path("q.xq").write_text(
        f'declare namespace map = "http://www.w3.org/2005/xpath-functions/map"; {query}'
    )
    arguments = ["net.sf.saxon.Query", "-s:d.xml", "-q:q.xq", "-o:out.xml", "-t", f"-repeat:{RUNS}"]
    return java(
        "/usr/share/java/Saxon-HE.jar", arguments, r"Execution time: (?:\S+s \()?([\d.]+)ms"
    )


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    size = parser.parse_args().megabytes
    xml = document(size)
    out = {
        "cyberscape": cyberscape(xml),
        "cyberscape_quarter_size": cyberscape(document(size // 4)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["HOME"] = scratch
        Path("d.xml").write_bytes(xml)
        for peer in (basex, saxon):
            out[peer.__name__] = {
                name: peer(f"<results>{{{query}}}</results>")
                for name, (_, query) in QUESTIONS.items()
            }
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    main()
