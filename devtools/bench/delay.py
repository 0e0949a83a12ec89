"""A loopback proxy that adds a fixed time to every round trip, and does not limit the bandwidth."""

from __future__ import annotations

import contextlib
import queue
import socket
import threading
import time
from collections.abc import Callable, Iterator


def in_background(work: Callable[[], object]) -> None:
    def until_closed() -> None:
        with contextlib.suppress(OSError):
            work()

    threading.Thread(target=until_closed, daemon=True).start()


def relay(origin: socket.socket, target: socket.socket, seconds: float) -> None:
    on_the_way: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()

    def receive() -> None:
        try:
            while data := origin.recv(1 << 20):
                on_the_way.put((time.monotonic() + seconds, data))
        finally:
            on_the_way.put((0, b""))

    def deliver() -> None:
        while (arrival := on_the_way.get())[1]:
            time.sleep(max(0, arrival[0] - time.monotonic()))
            target.sendall(arrival[1])
        target.shutdown(socket.SHUT_RDWR)

    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    in_background(receive)
    in_background(deliver)


@contextlib.contextmanager
def delayed(port: int, milliseconds: int) -> Iterator[int]:
    """Gives the port to connect to. Each direction has half of the delay."""
    if milliseconds == 0:
        yield port
        return
    with socket.create_server(("127.0.0.1", 0)) as listener, contextlib.ExitStack() as connections:

        def accept() -> None:
            while True:
                client = connections.enter_context(listener.accept()[0])
                server = connections.enter_context(socket.create_connection(("127.0.0.1", port)))
                relay(client, server, milliseconds / 2000)
                relay(server, client, milliseconds / 2000)

        in_background(accept)
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
