"""A `penstock serve` process, and calls of its server functions."""

from __future__ import annotations

import json
import os
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from http.cookiejar import CookieJar
from pathlib import Path
from typing import Any

from devtools.servers import PASSWORD, USER, Server

BINARY = Path(os.environ.get("PENSTOCK_BINARY", Path(__file__).parents[1] / "target" / "debug" / "penstock"))


class Refused(Exception):
    """The server declined a request; `args[0]` is its answer."""


def connection_form(server: Server, user: str = USER, password: str = PASSWORD) -> dict[str, Any]:
    return {"host": "127.0.0.1", "port": str(server.port), "user": user, "password": {"typed": password}}


class Caller:
    """Calls server functions as a browser does, with cookies of its own."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.cookies = CookieJar()
        # Loopback is never reached through a proxy, whatever the environment says.
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(self.cookies)
        self.http = urllib.request.build_opener(*handlers)

    def call(self, function: str, **arguments: Any) -> Any:
        body, headers = json.dumps(arguments).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/console/{function}", body, headers)
        with self.http.open(request, timeout=120) as reply:
            answer = json.load(reply)
        if "Err" in answer:
            raise Refused(answer["Err"])
        return answer["Ok"]


class Console(Caller):
    def __init__(
        self, folder: Path, port: int, flags: Sequence[str] = ("--no-sign-in",), admin_password: str = ""
    ) -> None:
        super().__init__(f"http://127.0.0.1:{port}")
        self.flags = flags
        self.admin_password = admin_password
        self.data_dir = folder / "data"
        self.log = folder / "console.log"
        self.port = port
        self.environment: dict[str, str] = {}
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

    @property
    def pid(self) -> int:
        assert self._process is not None
        return self._process.pid

    def start(self) -> None:
        command = [str(BINARY), "serve", f"--listen=127.0.0.1:{self.port}", f"--data-dir={self.data_dir}"]
        environment = os.environ | self.environment | {"PENSTOCK_ADMIN_PASSWORD": self.admin_password}
        with self.log.open("ab") as output:
            earlier = output.tell()
            self._process = subprocess.Popen(
                [*command, *self.flags], env=environment, stdout=output, stderr=output, start_new_session=True
            )
        deadline = time.monotonic() + 120
        # Its own word, and not an open port, which might be another program's.
        while f"://127.0.0.1:{self.port}".encode() not in self.log.read_bytes()[earlier:]:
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
