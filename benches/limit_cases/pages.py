"""What a watched page may hold."""

import zlib

from product import Product

from .common import MIB, Limit, ask, exactly, is_read, serving


def tree(server: Product, nodes: int) -> bool:
    with serving(b"<r>text" + b"<a></a>" * (nodes - 2) + b"</r>", "application/xml") as url:
        return is_read(server, url, xpath="/r")


def cookie_jar(server: Product, count: int) -> bool:
    with serving(b"Sent COOKIES", "text/plain", count) as url:
        ask(server, "POST /watches", {"url": url, "paused": True, "keep_cookies": True})
        for _ in range(7):
            ask(server, "POST /watches/1/check", None)
    return b"Sent %d" % count in server.request("GET", "/api/v1/watches/1/text").body


def indexed_text(server: Product, size: int) -> bool:
    with serving((b"stone " * size)[: size - 7] + b" harbor", "text/plain") as url:
        is_read(server, url)
    hits = ask(server, "POST /query", {"query": "harbor", "words": True}).get("hits", [])
    return any(hit["kind"] == "watched" for hit in hits)


def matches(server: Product, count: int) -> bool:
    with serving(b"a " * count, "text/plain") as url:
        return is_read(server, url, extract=["/a/"])


def page_text(server: Product, quarter: int) -> bool:
    """Four patterns each take the whole page."""
    with serving(b"a" * quarter, "text/plain") as url:
        return is_read(server, url, extract=["/.+/"] * 4)


def complex_patterns(server: Product, count: int) -> bool:
    """On many watches, whose compiled rules together are more than the server's cap."""
    drafts = (
        {"url": "cyberscape:sample", "paused": True, "trigger": [rf"/{n}|\w{{200}}/"] * count}
        for n in range(60)
    )
    return all(ask(server, "POST /watches", draft) for draft in drafts)


def reads_pdf(server: Product, forms: list[bytes]) -> bool:
    """The page draws the first of the deflated `forms`, and each may draw the next as /Next."""
    resources = b"/Resources << /Font << /F 4 0 R >> /XObject << /Next %d 0 R >> >>"
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 5 0 R %b >>"
        % (resources % 6),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    first = zlib.compress(b"BT /F 12 Tf 50 700 Td (Pier) Tj ET /Next Do")
    for number, form in enumerate([first, *forms], 5):
        head = b"/Subtype /Form /Filter /FlateDecode " + resources % (number + 1)
        objects.append(b"<< %b /Length %d >>\nstream\n%b\nendstream" % (head, len(form), form))
    file, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, text in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, text)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF"
    with serving(file + table + trailer % (len(objects) + 1, len(file)), "application/pdf") as url:
        return is_read(server, url)


def pdf_memory(server: Product, mib: int) -> bool:
    packer = zlib.compressobj()
    spaces = b"".join(packer.compress(b" " * MIB) for _ in range(mib))
    return reads_pdf(server, [spaces + packer.flush()])


def pdf_time(server: Product, doublings: int) -> bool:
    twice = zlib.compress(b"/Next Do /Next Do")
    return reads_pdf(server, [twice] * doublings + [zlib.compress(b"q Q")])


def pdf_text(server: Product, size: int) -> bool:
    return reads_pdf(server, [zlib.compress(b"BT /F 12 Tf (%b) Tj ET" % (b"a" * size))])


LIMITS = [
    exactly(tree, 1_000_000),
    exactly(cookie_jar, 200),
    exactly(indexed_text, 256 << 10),
    exactly(matches, 1_000_000),
    exactly(page_text, 16 * MIB),
    Limit(complex_patterns, 5, 200),
    Limit(pdf_memory, 256, 1025),
    Limit(pdf_time, 16, 40),
    Limit(pdf_text, 19_999_900, 20_000_001),
]
