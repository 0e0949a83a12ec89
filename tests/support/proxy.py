import contextlib
import socket
import threading

from devtools.servers import PASSWORD, USER


class Proxy:
    """Stands between Penstock and a server on loopback, so that a test can stop the traffic at a known point."""

    def __init__(self, server):
        self.server = server
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"mysql://{USER}:{PASSWORD}@127.0.0.1:{self.listener.getsockname()[1]}?ssl-mode=disabled"
        self.holding = threading.Event()
        self.released = threading.Event()
        self.lock = threading.Lock()
        self.sockets = []
        self.trap = None
        self.sent = bytearray()
        self.turned_away = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def hold_at(self, text, occurrence=1, *, deliver=False):
        """Holds the connection that sends `text` for that time from now, and every later one that sends it.

        With `deliver`, the server still gets the packet and only its reply is held.
        """
        self.holding.clear()
        self.released = threading.Event()
        self.trap = {"text": text, "left": occurrence, "deliver": deliver}

    def await_hold(self):
        assert self.holding.wait(90), f"nothing sent {self.trap['text']}"

    def release(self):
        self.trap = None
        self.released.set()

    def cut(self):
        """Drops every connection, with whatever is held."""
        with self.lock:
            sockets, self.sockets = self.sockets, []
        for end in sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        self.release()

    def close(self):
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.cut()

    def accept(self):
        while True:
            try:
                client, _ = self.listener.accept()
            except OSError:
                return
            threading.Thread(target=self.serve, args=(client,), daemon=True).start()

    def serve(self, client):
        if self.server is None:
            self.turned_away += 1
            client.close()
            return
        with (
            contextlib.suppress(OSError),
            client,
            socket.create_connection(("127.0.0.1", self.server.port)) as upstream,
        ):
            with self.lock:
                self.sockets += [client, upstream]
            for end in (client, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reply_gate = threading.Lock()
            threading.Thread(target=self.reply, args=(upstream, client, reply_gate), daemon=True).start()
            try:
                self.forward(client, upstream, reply_gate)
            finally:
                upstream.shutdown(socket.SHUT_RDWR)

    def forward(self, client, upstream, reply_gate):
        while data := client.recv(1 << 16):
            with self.lock:
                self.sent += data
                trap, released = self.trap, self.released
                caught = trap is not None and trap["text"] in data
                if caught:
                    trap["left"] -= 1
            if caught and trap["left"] <= 0:
                with reply_gate:
                    if trap["deliver"]:
                        upstream.sendall(data)
                        data = b""
                    self.holding.set()
                    released.wait()
            upstream.sendall(data)

    @staticmethod
    def reply(upstream, client, gate):
        with contextlib.suppress(OSError):
            while data := upstream.recv(1 << 16):
                with gate:
                    client.sendall(data)
        with contextlib.suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)
