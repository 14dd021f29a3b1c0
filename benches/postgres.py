"""A PostgreSQL server of a benchmark's own, with its default settings, for the product to use."""

import glob
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import cpu_seconds

URL = "postgres://postgres@127.0.0.1/postgres"


def program(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    return shutil.which(name) or max(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))


class Postgres:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._as_user("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def _as_user(self, name: str, *arguments: str) -> None:
        """It refuses to run as root, which a benchmark is in its own namespace."""
        command = ["unshare", "--map-user=1000", program(name), "-D", self.folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self._as_user("pg_ctl", "start", "-l", f"{self.folder}/log", "-o", "-k '' -h 127.0.0.1")

    def crash(self) -> None:
        self._as_user("pg_ctl", "stop", "-m", "immediate")

    def value(self, query: str) -> str:
        return subprocess.check_output([program("psql"), URL, "-Atc", query], text=True).strip()

    def cpu_seconds(self) -> float:
        time.sleep(0.3)  # Lets the process that served the last `value` end.
        pid = Path(self.folder, "postmaster.pid").read_text().split()[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return sum(cpu_seconds(int(one)) for one in [pid, *children])


@contextmanager
def postgres() -> Iterator[Postgres]:
    """Every `cyberscape` that is started meanwhile uses it."""
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        server.start()
        os.environ["CYBERSCAPE_DATABASE_URL"] = URL
        try:
            yield server
        finally:
            del os.environ["CYBERSCAPE_DATABASE_URL"]
            server.crash()
