"""Attaches to PostgreSQL's postmaster while pgbench selects rows that are all in memory.

They share one CPU. On two, each waits for the other to wake, and the rate swings by a third.
"""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..attach import await_file
from ..measure import Bench, BenchError, Figures, output_of
from ..samples import build_sample_reader
from ..servers import LONGEST_LOAD_S, P99, RATE, LoadedServer, cpus_apart, running, throughput_rows
from ..table import Row
from ..users import as_each_user, is_root, ordinary_user

CONNECTIONS = 4
SETTINGS = ["listen_addresses=", "autovacuum=off"]


def programs() -> Path:
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    if not folders:
        raise BenchError("there is no PostgreSQL in /usr/lib/postgresql")
    return folders[-1]


def without_root() -> list[str]:
    """A prefix for the server's commands, which refuse to run as root."""
    if not is_root():
        return []
    user = ordinary_user()
    os.chown(".", user.pw_uid, user.pw_gid)
    return ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]


def watch(log: Path, seconds: float) -> Figures:
    """Each line of pgbench's log ends: latency in µs, script, and the time in s and in µs."""
    with log.open("rb") as file:
        file.seek(0, os.SEEK_END)
        time.sleep(seconds)
        # The log is written in blocks, which cut lines.
        lines = [line.split() for line in file.read().splitlines()[1:-1]]
    if len(lines) < 2:
        raise BenchError("pgbench has stalled")
    first_s, last_s = (int(line[-2]) + int(line[-1]) / 1e6 for line in (lines[0], lines[-1]))
    latencies = sorted(int(line[-4]) for line in lines)
    return {RATE: (len(lines) - 1) / (last_s - first_s), P99: latencies[len(lines) * 99 // 100]}


def client_of(program: str) -> list[str]:
    return [str(programs() / program), "-h", os.getcwd(), "-U", "bench"]


@contextlib.contextmanager
def postmaster(pinned: list[str], settings: list[str]) -> Iterator[int]:
    """Yields the pid of a server that holds pgbench's tables."""
    folder, user, log = os.getcwd(), without_root(), Path("postgres.log")
    output_of([*user, str(programs() / "initdb"), "--no-sync", "--locale=C", "-U", "bench", "data"])
    command = [*pinned, *user, str(programs() / "postgres"), "-D", "data", "-k", folder]
    command += [f"--{setting}" for setting in [*SETTINGS, *settings]]
    # SIGQUIT makes the postmaster end its children and free its shared memory.
    with log.open("wb") as errors, running(command, signal.SIGQUIT, stderr=errors) as server:
        await_file(log, server, b"ready to accept connections")
        output_of([*client_of("pgbench"), "--initialize", "postgres"])
        yield server.pid


@contextlib.contextmanager
def pgbench(pinned: list[str], options: list[str]) -> Iterator[Path]:
    """Yields the log of transactions, once there are some."""
    command = [*pinned, *client_of("pgbench"), *options, "-n", "-l", "-T", str(LONGEST_LOAD_S)]
    with running([*command, "postgres"], stdout=subprocess.DEVNULL) as client:
        transactions = Path(f"pgbench_log.{client.pid}")
        await_file(transactions, client)
        yield transactions


@contextlib.contextmanager
def postgres() -> Iterator[LoadedServer]:
    one_cpu, _ = cpus_apart()
    load = ["--select-only", "-c", str(CONNECTIONS)]
    with postmaster(one_cpu, ["fsync=off"]) as pid, pgbench(one_cpu, load) as transactions:
        children = map(int, output_of(["pgrep", "-P", str(pid)]).split())
        yield LoadedServer([pid, *children], partial(watch, transactions))


def run(bench: Bench) -> list[Row]:
    return as_each_user(partial(throughput_rows, bench, build_sample_reader(bench), postgres))
