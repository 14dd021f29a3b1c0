"""Files of watches to import."""

import io
import json
import zipfile

from product import Product

from .common import MIB, Limit, exactly, filled, send


def imports_watches(server: Product, file: bytes) -> bool:
    return bool((send(server, "POST /watches/import?paused=true", file) or {}).get("imported"))


def watch_file(server: Product, size: int) -> bool:
    return imports_watches(server, filled("http://127.0.0.1:9/\n", size))


def watch_entries(server: Product, count: int) -> bool:
    return imports_watches(server, b"".join(b"http://127.0.0.1:9/%d\n" % n for n in range(count)))


def zipped_file(server: Product, size: int) -> bool:
    listing = json.dumps({"watching": {"a": {"url": "http://127.0.0.1:9/"}}})
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("url-watches.json", filled(listing, size))
    return imports_watches(server, file.getvalue())


def table_header(server: Product, row: int) -> bool:
    table = "Remark,\n" * (row - 1) + "Title,URL\nPier,127.0.0.1:9\n"
    send(server, "POST /watches/import?paused=true", table.encode())
    return bool(server.json("GET", "/api/v1/watches?search=Pier")["items"])


def workbook(unpacked: int, size: int, mib_cells: int = 0) -> bytes:
    """One that unpacks to so many bytes, and is padded to `size` if it is smaller.

    Its further cells each show the same shared string of 1 MiB.
    """
    types = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relation = (
        f'<Relationships><Relationship Id="r" Type="{types}/%s" Target="%s"/></Relationships>'
    )
    sheets = '<sheets><sheet name="One" sheetId="1" r:id="r"/></sheets>'
    cell = '<c r="A1" t="inlineStr"><is><t>http://127.0.0.1:9/</t></is></c>'
    cell += '<c t="s"><v>0</v></c>' * mib_cells
    parts = {
        "xl/sharedStrings.xml": f"<sst><si><t>{'a' * MIB}</t></si></sst>",
        "_rels/.rels": relation % ("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{types}">{sheets}</workbook>',
        "xl/_rels/workbook.xml.rels": relation % ("worksheet", "one.xml"),
        "xl/one.xml": f'<worksheet><sheetData><row r="1">{cell}</row></sheetData></worksheet>',
    }
    left = unpacked - sum(map(len, parts.values()))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
        for at in range(0, left, 100 * MIB):
            archive.writestr(f"filler{at}", bytes(min(left - at, 100 * MIB)))
    with zipfile.ZipFile(file, "a") as archive:
        # A gap before the directory belongs to no entry.
        archive.start_dir += max(0, size - len(file.getvalue()))
        archive.comment = b""
    return file.getvalue()


def small_zip(server: Product, unpacked: int) -> bool:
    return imports_watches(server, workbook(unpacked, 0))


def zip_ratio(server: Product, ratio: int) -> bool:
    return imports_watches(server, workbook(ratio * MIB, MIB))


def large_zip(server: Product, unpacked: int) -> bool:
    return imports_watches(server, workbook(unpacked, 8 * MIB))


def sheet_text(server: Product, mib: int) -> bool:
    return imports_watches(server, workbook(0, 0, mib))


LIMITS = [
    exactly(watch_file, 512 * MIB),
    exactly(watch_entries, 250_000),
    exactly(zipped_file, 128 * MIB),
    exactly(table_header, 30),
    exactly(small_zip, 32 * MIB),
    exactly(zip_ratio, 200),
    exactly(large_zip, 1024 * MIB),
    Limit(sheet_text, 255, 256),
]
