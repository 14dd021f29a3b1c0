"""Pages that stall, reset and lie when told to, and a webhook that notes what it is sent."""

import random
import re
import socket
import struct
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class UnrulyOrigin(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.url, self.edition, self.is_unruly = f"http://127.0.0.1:{self.server_port}", 0, False
        self.message_ids = set[str]()
        self.told = defaultdict[int, set[bytes]](set)
        """The pages that the webhook has heard of, by edition."""
        Thread(target=self.serve_forever, daemon=True).start()

    def publish(self) -> int:
        self.edition += 1
        return self.edition

    def handle_error(self, *_: object) -> None:
        """Its clients are killed in mid-sentence."""


class Exchange(BaseHTTPRequestHandler):
    server: UnrulyOrigin

    def do_GET(self) -> None:
        page = f"<html><body><p>Page {self.path} in edition {self.server.edition}</p><p>The end</p></body></html>"
        fault = random.randrange(10) if self.server.is_unruly else None
        if fault == 0:
            time.sleep(3)
        elif fault == 1:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        elif fault == 2:
            self.reply(200, page[:30], stated_length=len(page))
        elif fault == 3:
            self.reply(304, "")
        else:
            self.reply(200, page)

    def do_POST(self) -> None:
        message = self.rfile.read(int(self.headers["Content-Length"]))
        page, edition = re.findall(rb"\+ Page (/\d+) in edition (\d+)", message)[0]
        self.server.message_ids.add(self.headers["webhook-id"])
        self.server.told[int(edition)].add(page)
        self.reply(200, "")

    def reply(self, status: int, body: str, stated_length: int | None = None) -> None:
        self.send_response(status)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(stated_length or len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass
