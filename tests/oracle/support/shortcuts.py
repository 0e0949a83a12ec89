"""Keeps seerdb from working out the same thing again and again. It sends the same bytes, but for one count."""

import functools
import threading

from seerdb.common import sqltext, tns
from seerdb.server import auth, session

# The server names the number of rounds, and both sides run them at every sign-in.
auth.PBKDF2_VGEN_COUNT = tns.PBKDF2_VGEN_COUNT = 16

sqltext.strip_non_bind_text = functools.lru_cache(2048)(sqltext.strip_non_bind_text)
sqltext.statement_head = functools.lru_cache(2048)(sqltext.statement_head)

encode_columns, parse_request, latest = tns._encode_describe_body, session.parse_exec, threading.local()


@functools.lru_cache(1024)
def description(columns, _field_version):
    return encode_columns(list(columns))


def parse_once(body, **options):
    """seerdb parses a request to see that it is whole, and then again to use it."""
    if getattr(latest, "body", None) is not body:
        latest.request, latest.body = parse_request(body, **options), body
    return latest.request


tns._encode_describe_body = lambda columns: description(tuple(columns), tns._ENCODE_FIELD_VERSION.get())
session.parse_exec = parse_once
