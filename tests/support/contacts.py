"""Stand-ins on loopback for those who get alerts: webhooks, and a mail server."""

import base64
import contextlib
import email
import email.policy
import hmac
import json
import ssl
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import parse_qsl, urlsplit

SECRET = "SEC-hunter2"


@contextlib.contextmanager
def serving(server):
    server.daemon_threads = True
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def server_tls(certificates):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    return context


class Webhooks(ThreadingHTTPServer):
    """`/dingtalk` checks the signature as DingTalk does. `statuses` are a path's next answers, in place of 200."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Hook)
        self.origin = f"{'https://localhost' if tls else 'http://127.0.0.1'}:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.received, self.statuses = defaultdict(list), defaultdict(list)

    def url(self, path):
        return f"{self.origin}/{path}?access_token=hunter2"

    def alerts(self, path="plain"):
        return [(alert["trouble"], alert["status"]) for body in self.received[path] for alert in body["alerts"]]


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        url = urlsplit(self.path)
        path, query = url.path.strip("/"), dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses[path].pop(0) if self.server.statuses[path] else 200
        signature = hmac.digest(SECRET.encode(), f"{query.get('timestamp')}\n{SECRET}".encode(), "sha256")
        is_forged = path == "dingtalk" and query.get("sign") != base64.b64encode(signature).decode()
        if status == 200 and not is_forged and query.get("access_token") == "hunter2":
            self.server.received[path].append(body)
        answer = json.dumps({"errcode": 310000, "errmsg": "sign not match"} if is_forged else {"errcode": 0}).encode()
        self.send_response(status)
        self.send_header("Location", self.server.url("elsewhere"))
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


class MailServer(ThreadingTCPServer):
    """Takes mail only from `postman`. With `tls` it offers STARTTLS, or speaks TLS from the first byte if `wrapped`."""

    def __init__(self, tls=None, wrapped=False):
        super().__init__(("127.0.0.1", 0), Smtp)
        self.port, self.letters, self.starttls = self.server_address[1], [], None if wrapped else tls
        if wrapped:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def contact(self, name="mail", **fields):
        account = {"host": "localhost", "port": self.port, "user": "postman", "password": "hunter2"}
        return {"name": name, "type": "email", "from": "p@a.test", "to": ["a@a.test", "b@a.test"], **account, **fields}


class Smtp(StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError):
            self.say("220 ready")
            self.is_known, self.recipients = False, []
            while line := self.rfile.readline().decode().strip():
                self.obey(line.split()[0].upper(), line.split()[-1])
        self.request.close()

    def say(self, text):
        self.request.sendall(text.encode() + b"\r\n")

    def obey(self, verb, argument):
        if verb == "EHLO":
            self.say("250-hello\r\n" + "250-STARTTLS\r\n" * bool(self.server.starttls) + "250 AUTH PLAIN")
        elif verb == "STARTTLS":
            self.say("220 go on")
            self.request = self.server.starttls.wrap_socket(self.request, server_side=True)
            self.rfile = self.request.makefile("rb")
        elif verb == "AUTH":
            self.is_known = base64.b64decode(argument) == b"\0postman\0hunter2"
            self.say("235 welcome" if self.is_known else "535 wrong password")
        elif not self.is_known:
            self.say("530 sign in first")
        elif verb == "DATA":
            self.say("354 go on")
            text = b"".join(iter(lambda: self.rfile.readline() or b".\r\n", b".\r\n"))
            self.server.letters.append((self.recipients, email.message_from_bytes(text, policy=email.policy.default)))
            self.say("250 taken")
        else:
            self.recipients += [argument[4:-1]] * (verb == "RCPT")
            self.say("250 fine")
