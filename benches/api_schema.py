#!/usr/bin/env python3
"""Runs schemathesis against the OpenAPI document, as the owner, on both databases. Takes its options."""

import socket
import subprocess
import sys
import tempfile
from threading import Thread

import product
from measure import isolate
from postgres import postgres

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
NO_SUCH_NAME = b"\x81\x83"
# The first would end the run by revoking its token, and the others are sockets.
LEFT_OUT = r"/tokens/|/(events|presence|chat)$"


def deny_every_name() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as resolver:
        resolver.bind((product.HOST, 5353))
        while True:
            question, asker = resolver.recvfrom(4096)
            resolver.sendto(question[:2] + NO_SUCH_NAME + question[4:], asker)


def run() -> int:
    with (
        product.running("--role=web", "--resolver=127.0.0.1:5353") as server,
        tempfile.TemporaryDirectory() as scratch,
    ):
        command = ["schemathesis", "run", f"{server.url}/api/v1/openapi.json", f"--checks={CHECKS}"]
        command += [
            f"--header=Authorization: Bearer {server.token}",
            f"--exclude-path-regex={LEFT_OUT}",
        ]
        status = subprocess.run([*command, *sys.argv[1:]], cwd=scratch, check=False).returncode
        if status:
            server.show_log()
        return status


def main() -> None:
    isolate()
    Thread(target=deny_every_name, daemon=True).start()
    on_sqlite = run()
    with postgres():
        sys.exit(run() or on_sqlite)


if __name__ == "__main__":
    main()
