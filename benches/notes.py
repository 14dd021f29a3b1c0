"""Replication and import of notes, on synthetic edits. Usage: notes.py [replay] [import] [agree]

Prints a line of JSON for each. Everything runs on loopback, and no name is looked up.
"""

import itertools
import json
import random
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from product import HOST, Product, binary, running

AUTHORS, DAY_SECONDS, FIRST_SECOND = 2167, 86_400, 1_700_000_000
NO_DNS = ("--resolver", f"{HOST}:9")
Figures = dict[str, object]


class Edit(NamedTuple):
    page: int
    author: int
    second: int
    text: str


def ranked(count: int, skew: float) -> list[float]:
    return list(itertools.accumulate((rank + 1) ** -skew for rank in range(count)))


def synthetic(edits: int, pages: int, paragraphs: int) -> Iterator[Edit]:
    """A seeded day, page by page. A few pages and authors are much busier than the rest.

    A paragraph is about 400 bytes. An edit rewrites, adds or removes one sentence.
    """
    draw = random.Random(1)
    words = ["".join(draw.choices("etaoinshrdlucm", k=draw.randint(2, 9))) for _ in range(5000)]
    word_ranks, author_ranks = ranked(len(words), 1), ranked(AUTHORS, 0.8)

    def sentence() -> str:
        return " ".join(draw.choices(words, cum_weights=word_ranks, k=12)).capitalize() + "."

    authors = draw.choices(range(AUTHORS), cum_weights=author_ranks, k=edits - AUTHORS)
    authors += range(AUTHORS)
    draw.shuffle(authors)
    chosen = sorted(draw.choices(range(pages), cum_weights=ranked(pages, 0.6), k=edits))
    for page, group in itertools.groupby(chosen):
        text = [[sentence() for _ in range(5)] for _ in range(paragraphs)]
        for second in sorted(draw.randrange(DAY_SECONDS) for _ in group):
            paragraph = draw.choice(text)
            at = draw.randrange(len(paragraph) + 1)
            removed, added = draw.choice([(1, 1), (1, 1), (0, 1), (0, 1), (1, 0)])
            paragraph[at : at + removed] = [sentence()] * added
            joined = "\n\n".join(map(" ".join, text))
            yield Edit(page, authors.pop(), FIRST_SECOND + second, joined)


def write_export(path: Path, edits: Iterator[Edit]) -> None:
    with path.open("w") as out:
        out.write('<mediawiki version="0.10">\n')
        for page, group in itertools.groupby(edits, key=lambda edit: edit.page):
            out.write(f"<page><title>Synthetic {page}</title>\n")
            for edit in group:
                at = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(edit.second))
                out.write(f"<revision><timestamp>{at}</timestamp><contributor><username>")
                out.write(f"Author {edit.author}</username></contributor>")
                out.write(f"<text>{escape(edit.text)}</text></revision>\n")
            out.write("</page>\n")
        out.write("</mediawiki>\n")


def write_git_stream(path: Path, edits: Iterator[Edit]) -> None:
    """One commit for each revision, with files spread over folders to keep git's trees small."""
    with path.open("w") as out:
        for page, author, second, text in edits:
            out.write(f"commit refs/heads/main\ncommitter Author {author} <> {second} +0000\n")
            out.write(f"data 0\nM 644 inline {page % 16}/{page}\ndata {len(text)}\n{text}\n")


def timed(command: list[str], stdin: Path | None = None) -> tuple[bytes, float, float]:
    """What it prints, and its seconds on the clock and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    with (stdin or Path("/dev/null")).open() as given:
        output = subprocess.check_output(command, stdin=given)
    seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def notes(*arguments: object) -> list[str]:
    return [str(binary()), "notes", *map(str, arguments), "--json", *NO_DNS]


def replay(scratch: Path) -> Figures:
    write_export(scratch / "day.xml", synthetic(50_000, 2000, 25))
    output, seconds, cpu = timed(notes("replay", scratch / "day.xml", "--nodes", 4))
    report: Figures = json.loads(output)
    share = float(str(report["bytes_sent"])) / float(str(report["bytes_of_full_texts"]))
    return report | {"share_sent": round(share, 3), "process_s": seconds, "cpu_s": cpu}


def against_git(scratch: Path) -> Figures:
    shape = (20_000, 200, 25)
    write_export(scratch / "history.xml", synthetic(*shape))
    write_git_stream(scratch / "stream", synthetic(*shape))
    output, ours, our_cpu = timed(notes("import", scratch / "history.xml", "--data", scratch / "a"))
    timed(["git", "init", "--quiet", "--bare", str(scratch / "git")])
    command = ["git", "-C", str(scratch / "git"), "fast-import", "--quiet"]
    _, git, git_cpu = timed(command, scratch / "stream")
    figures = {"seconds": ours, "cpu_s": our_cpu, "git_seconds": git, "git_cpu_s": git_cpu}
    return {"read": json.loads(output), **figures, "times_faster": git / ours}


def relay(listener: socket.socket, port: int, seen: list[bytes]) -> None:
    """Carries one connection to `port`, and records all that passes either way."""

    def pump(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                seen.append(data)
                sink.sendall(data)

    near, far = listener.accept()[0], socket.create_connection((HOST, port))
    threading.Thread(target=pump, args=(far, near), daemon=True).start()
    pump(near, far)


def spread(source: Product, peer: Product, title: str) -> float:
    """Seconds from saving a note to reading it on a peer."""
    start = time.monotonic()
    source.json("PUT", f"/api/v1/notes/{title}", {"text": "New."})
    while peer.request("GET", f"/api/v1/notes/{title}").status != 200:
        if time.monotonic() - start > 60:
            sys.exit("an edit never reached the peer")
        time.sleep(0.005)
    return round(time.monotonic() - start, 3)


def agree(scratch: Path) -> Figures:
    """What passes, with HTTP's headers, in the first exchange of a server that has just started."""
    write_export(scratch / "wiki.xml", synthetic(100_000, 5000, 2))
    for name in "ab":
        timed(notes("import", scratch / "wiki.xml", "--data", scratch / name))
    seen: list[bytes] = []
    with (
        running(*NO_DNS, data=scratch / "a") as a,
        running(*NO_DNS, data=scratch / "b") as b,
        socket.create_server((HOST, 0)) as listener,
    ):

        def relay_all() -> None:
            with suppress(OSError):
                while True:
                    relay(listener, b.port, seen)

        threading.Thread(target=relay_all, daemon=True).start()
        for caller, callee, port in (b, a, a.port), (a, b, listener.getsockname()[1]):
            command = [str(binary()), "token", "--peer", "other", "--data", str(callee.data)]
            token = timed(command)[0].decode().strip()
            peer = {"name": "other", "url": f"http://{HOST}:{port}", "token": token}
            caller.json("POST", "/api/v1/peers", peer | {"sync_notes": True}, 201)
        deadline = time.monotonic() + 60
        while not a.json("GET", "/api/v1/note-sync")["peers"][0]["agreed_at"]:
            if time.monotonic() > deadline:
                sys.exit("the two servers never agreed")
            time.sleep(0.05)
        delays = [spread(a, b, f"Note{number}") for number in range(20)]
        a.kill()
        time.sleep(5)  # Lets the answer to a question that was left waiting pass.
        seen.clear()
        a.start()
        time.sleep(2)
    exchanges = b"".join(seen).split(b"POST ")[1:]
    agreed = next(n for n, exchange in enumerate(exchanges) if b'"wait":true' in exchange)
    size = sum(len(b"POST ") + len(exchange) for exchange in exchanges[:agreed])
    return {
        "revisions": 100_000,
        "round_trips": agreed,
        "bytes": size,
        "slowest_edit_s": max(delays),
    }


def main() -> None:
    benches = {"replay": replay, "import": against_git, "agree": agree}
    for name in sys.argv[1:] or benches:
        with tempfile.TemporaryDirectory() as scratch:
            figures = {"bench": name, "edits_are": "synthetic"} | benches[name](Path(scratch))
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
