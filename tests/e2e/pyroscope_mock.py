"""A strict stand-in for Pyroscope's push API, on loopback.

Usage: pyroscope_mock.py ANSWERS [CERTIFICATE KEY]

ANSWERS is a list such as 503,stall,200, for successive requests; the last one repeats. "lost" takes
the profile and answers 504, and 307 leads to MOCK_LOCATION. Writes its port to the file "port", and
prints one line of JSON for each profile that it keeps.

It has the server's default limits on rate, burst and age; MOCK_BURST gives another burst, in bytes.
Of the profiles with one series and millisecond it accepts all, and keeps the first.
"""

import base64
import gzip
import json
import os
import re
import ssl
import sys
import time
import uuid
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Message = dict[int, list[Any]]
answers = sys.argv[1].split(",")
BYTES_A_SECOND = 4 << 20
BURST = int(os.environ.get("MOCK_BURST", 2 << 20))
OLDEST_MS, NEWEST_MS = -3_600_000, 600_000
kept: set[str] = set()


class Bucket:
    def __init__(self) -> None:
        self.tokens = float(BURST)
        self.filled_at = time.monotonic()

    def take(self, size: int) -> bool:
        now = time.monotonic()
        self.tokens = min(BURST, self.tokens + (now - self.filled_at) * BYTES_A_SECOND)
        self.filled_at = now
        if size > self.tokens:
            return False
        self.tokens -= size
        return True


bucket = Bucket()


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def message(data: bytes) -> Message:
    fields: Message = defaultdict(list)
    at = 0
    while at < len(data):
        tag, at = varint(data, at)
        value, at = varint(data, at)
        assert tag & 7 in (0, 2), "wire type"
        fields[tag >> 3].append(data[at : at + value] if tag & 7 else value)
        at += value if tag & 7 else 0
    return fields


def packed(data: bytes) -> list[int]:
    values, at = [], 0
    while at < len(data):
        value, at = varint(data, at)
        values.append(value)
    return values


def decode_profile(raw: bytes) -> dict[str, Any]:
    plain = gzip.decompress(raw)
    profile = message(plain)
    assert len(plain) <= 4 << 20 and 0 < len(profile[2]) <= 16000, "size limits"
    strings = [text.decode() for text in profile[6]]
    assert strings[0] == "", "first string"
    types = [[strings[kind[1][0]], strings[kind[2][0]]] for kind in map(message, profile[1] + profile[11])]
    assert all(re.fullmatch(r"\w+", name) for name, _ in types), "type names"
    functions = {entry[1][0]: strings[entry[2][0]] for entry in map(message, profile[5])}
    locations = {
        entry[1][0]: [functions[message(line)[1][0]] for line in entry[4]] for entry in map(message, profile[4])
    }
    stacks: Counter[str] = Counter()
    for sample in map(message, profile[2]):
        values = packed(sample[2][0])
        assert len(values) == len(profile[1]), "value count"
        names = [name for location in packed(sample[1][0]) for name in locations[location]]
        stacks[";".join(reversed(names))] += values[0]
    return {
        "types": " ".join(":".join(kind) for kind in types),
        "size": len(plain),
        "time_ms": (profile[9] or [time.time_ns()])[0] // 10**6,
        "samples": sum(stacks.values()),
        "stacks": dict(stacks.most_common(20)),
    }


def decode_request(body: bytes) -> dict[str, Any]:
    (series,) = json.loads(body)["series"]
    labels = {label["name"]: label["value"] for label in series["labels"]}
    assert len(labels) == len(series["labels"]) <= 30, "repeated or too many labels"
    assert all(re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII) for name in labels), "label names"
    assert labels["__name__"] and labels["service_name"], "required labels"
    (sample,) = series["samples"]
    uuid.UUID(sample["ID"])
    return {"labels": labels, **decode_profile(base64.b64decode(sample["rawProfile"], validate=True))}


class Handler(BaseHTTPRequestHandler):
    def answer(self, status: int, text: str) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        if status == 307:
            self.send_header("Location", os.environ["MOCK_LOCATION"])
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        planned = answers.pop(0) if len(answers) > 1 else answers[0]
        if planned == "stall":
            time.sleep(60)
        elif planned == "200":
            self.answer(*self.take(body))
        elif planned == "lost":
            self.take(body)
            self.answer(504, "as planned")
        else:
            self.answer(int(planned), "as planned")

    def take(self, body: bytes) -> tuple[int, str]:
        try:
            assert self.path == "/push.v1.PusherService/Push", "path"
            assert self.headers["Content-Type"] == "application/json", "content type"
            found = decode_request(body)
        except (AssertionError, LookupError, ValueError, OSError) as fault:
            return 400, ascii(fault)
        if not bucket.take(found["size"]):
            return 429, "push rate limit exceeded"
        if not OLDEST_MS < found["time_ms"] - time.time() * 1000 < NEWEST_MS:
            return 400, f"profile with labels '{found['labels']!a}' is outside of ingestion window"
        found["authorization"] = self.headers["Authorization"]
        found["tenant"] = self.headers["X-Scope-OrgID"]
        identity = json.dumps([found[key] for key in ("tenant", "labels", "types", "time_ms")], sort_keys=True)
        if identity not in kept:
            kept.add(identity)
            print(json.dumps(found), flush=True)
        return 200, "{}"


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2], sys.argv[3])
    server.socket = context.wrap_socket(server.socket, server_side=True)
with open("port", "w", encoding="ascii") as port_file:
    port_file.write(str(server.server_port))
print("listening", file=sys.stderr, flush=True)
server.serve_forever()
