"""A `penstock serve` process, and calls of its server functions."""

from __future__ import annotations

import json
import os
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from devtools.servers import PASSWORD, USER, Server

BINARY = Path(os.environ.get("PENSTOCK_BINARY", Path(__file__).parents[1] / "target" / "debug" / "penstock"))
# Loopback is never reached through a proxy, whatever the environment says.
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Refused(Exception):
    """The server declined a request; `args[0]` is its answer."""


def connection_form(server: Server, user: str = USER, password: str = PASSWORD) -> dict[str, Any]:
    return {"host": "127.0.0.1", "port": str(server.port), "user": user, "password": {"typed": password}}


class Console:
    def __init__(self, folder: Path, port: int) -> None:
        self.data_dir = folder / "data"
        self.log = folder / "console.log"
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Console:
        self.log.parent.mkdir(parents=True, exist_ok=True)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def start(self) -> None:
        command = [str(BINARY), "serve", f"--listen=127.0.0.1:{self.port}", f"--data-dir={self.data_dir}"]
        with self.log.open("ab") as output:
            earlier = output.tell()
            self._process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)
        deadline = time.monotonic() + 120
        # Its own word, and not an open port, which might be another program's.
        while self.url.encode() not in self.log.read_bytes()[earlier:]:
            if not self.running or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"penstock did not start:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.05)

    def stop(self) -> int | None:
        """Asks it to stop, and returns its exit code."""
        if self._process is None:
            return None
        self._process.terminate()
        try:
            return self._process.wait(60)
        finally:
            self.kill()

    def kill(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()

    def call(self, function: str, **arguments: Any) -> Any:
        body, headers = json.dumps(arguments).encode(), {"Content-Type": "application/json"}
        with HTTP.open(urllib.request.Request(f"{self.url}/console/{function}", body, headers), timeout=120) as reply:
            answer = json.load(reply)
        if "Err" in answer:
            raise Refused(answer["Err"])
        return answer["Ok"]
