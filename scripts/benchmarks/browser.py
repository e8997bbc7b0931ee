"""Drives a headless Chromium through its DevTools pipe."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from .measure import BenchError

# Chromium reads commands from descriptor 3 and answers on 4.
START = 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
OFFLINE_FLAGS = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
FLAGS = [*OFFLINE_FLAGS, "--remote-debugging-pipe", "--window-size=1400,900"]
AWAIT_FIRST_PAINT = """new Promise(function poll(done) {
    const state = document.body?.dataset.state;
    if (state) requestAnimationFrame(() => setTimeout(() => done(state)));
    else setTimeout(() => poll(done), 5);
})"""


class Browser:
    def __init__(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        self.commands = commands
        self.answers = answers
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self) -> Any:
        message = bytearray()
        while (byte := self.answers.read(1)) != b"\0":
            if not byte:
                raise BenchError("chromium has exited")
            message += byte
        return json.loads(message)

    def call(self, method: str, **params: object) -> Any:
        command = {"id": 1, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while "id" not in (answer := self.receive()):
            pass
        if "result" not in answer or "exceptionDetails" in answer["result"]:
            raise BenchError(f"{method} failed: {answer}")
        return answer["result"]

    def evaluate(self, expression: str) -> Any:
        answer = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        return answer["result"].get("value")

    def open(self, page: Path) -> None:
        """Returns once a page of sprof's has been painted."""
        self.call("Page.navigate", url=page.resolve().as_uri())
        if self.evaluate(AWAIT_FIRST_PAINT) != "ready":
            raise BenchError(f"{page} did not open")


@contextlib.contextmanager
def browser() -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["sh", "-c", START, "sh", *FLAGS, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            yield Browser(process.stdin, process.stdout)
