"""Attaches to Redis while one client shares its CPU, so that each request is two switches."""

import contextlib
import socket
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..attach import await_file
from ..measure import Bench
from ..samples import build_sample_reader
from ..servers import LoadedServer, asking, cpus_apart, running, throughput_rows
from ..table import Row
from ..users import as_each_user

STORE = ("*3\r\n$3\r\nSET\r\n$3\r\nkey\r\n$5\r\nvalue\r\n", "+OK\r\n")
FETCH = ("*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n", "$5\r\nvalue\r\n")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def redis() -> Iterator[LoadedServer]:
    one_cpu, _ = cpus_apart()
    port, log = free_port(), Path("redis.log")
    command = [*one_cpu, "redis-server", "--bind", "127.0.0.1", "--port", str(port)]
    with running([*command, "--save", "", "--logfile", str(log)], stdout=subprocess.DEVNULL) as server:
        await_file(log, server, b"Ready to accept connections")
        with asking(one_cpu, port, 1, STORE, FETCH) as watch:
            yield LoadedServer([server.pid], watch)


def run(bench: Bench) -> list[Row]:
    return as_each_user(partial(throughput_rows, bench, build_sample_reader(bench), redis))
