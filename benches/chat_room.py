#!/usr/bin/env python3
"""One room of 1,000 IRC clients, on Cyberscape and on ngIRCd. Prints JSON."""

import argparse
import json
import resource
import select
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import product
from measure import Figures, cpu_seconds, isolate, percentile, running

CLIENTS, SENDERS, MESSAGES = 1000, 20, 300
PORTS = {"cyberscape": 6667, "ngircd": 6668}
NGIRCD = """[Global]
Name = bench.test
Info = Benchmark
Listen = 127.0.0.1
Ports = 6668
ServerUID = 1000
ServerGID = 1000
MotdPhrase = None
[Limits]
MaxConnectionsIP = 0
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
"""


class Room:
    def __init__(self, port: int, passwords: Sequence[str]) -> None:
        self.poll, self.clients = select.epoll(), dict[int, socket.socket]()
        for number in range(CLIENTS):
            client = socket.create_connection((product.HOST, port))
            password = f"PASS {passwords[number % SENDERS]}\r\n" if passwords else ""
            client.sendall(f"{password}NICK n{number}\r\nUSER u 0 * :u\r\nJOIN #lobby\r\n".encode())
            seen = b""
            while b" 366 " not in seen:
                if not (more := client.recv(65536)):
                    raise ConnectionError(f"closed after {seen!r}")
                seen += more
            self.clients[client.fileno()] = client
            self.poll.register(client, select.EPOLLIN)
        while ready := self.poll.poll(1):
            for descriptor, _ in ready:
                self.clients[descriptor].recv(1 << 20)

    def say(self, number: int) -> float:
        """Milliseconds until every other client has it."""
        sender = list(self.clients.values())[number % SENDERS]
        start, waiting = time.monotonic(), CLIENTS - 1
        sender.sendall(f"PRIVMSG #lobby :message {number}\r\n".encode())
        while waiting:
            for descriptor, _ in self.poll.poll():
                waiting -= self.clients[descriptor].recv(4096).count(b"PRIVMSG")
        return 1000 * (time.monotonic() - start)


def measure(name: str, pid: int, passwords: Sequence[str]) -> Figures:
    room = Room(PORTS[name], passwords)
    cpu = cpu_seconds(pid)
    times = [room.say(number) for number in range(MESSAGES)]
    each = 1e6 * (cpu_seconds(pid) - cpu) / (MESSAGES * (CLIENTS - 1))
    return {
        "median_ms": percentile(times, 0.5),
        "p99_ms": percentile(times, 0.99),
        "cpu_us_per_delivery": round(each, 2),
    }


def main() -> None:
    isolate()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ngircd", metavar="PROGRAM")
    ngircd = parser.parse_args().ngircd
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with product.running("--irc-listen", f"{product.HOST}:{PORTS['cyberscape']}") as server:
        command = [str(product.binary()), "token", "--data", str(server.data), "--user"]
        tokens = [
            subprocess.check_output([*command, f"member{n}"], text=True).strip()
            for n in range(SENDERS)
        ]
        out = {"cyberscape": measure("cyberscape", server.pid, tokens)}
    if ngircd:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "conf").write_text(NGIRCD)
            # As root it insists on changing to a user that the namespace lacks.
            not_root = ["unshare", "--map-user=1000", "--map-group=1000"]
            with running([*not_root, ngircd, "--nodaemon", "--config", f"{folder}/conf"]) as pid:
                time.sleep(1)
                out["ngircd"] = measure("ngircd", pid, [])
    print(json.dumps(out, indent=2))


if __name__ == "__main__":
    main()
