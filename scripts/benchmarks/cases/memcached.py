"""Attaches to a loaded memcached at 99 and 999 Hz, beside perf and beside no profiler.

A machine's speed drifts by more than a profiler costs. So each contender has a server of its own,
and the load visits them all in short turns.
"""

import contextlib
import os
import random
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..attach import PERF_RECORD, Recorder, attached, await_file, compile_load
from ..attach import lost_by_perf, lost_by_sprof
from ..measure import LOADS, Bench, Figures, output_of, own_cpu_seconds
from ..table import Row, Target

RATES = (99, 999)
TURNS = 24
TURN_MS = 30
STEADY_MS = 500
SERVER_CPU = "Server CPU a request, µs"
ADDED_CPU = "Server CPU added to a request, µs"


@dataclass(frozen=True)
class Server:
    pid: int
    client: list[str]


@contextlib.contextmanager
def memcached(client: str) -> Iterator[Server]:
    """The client gets a CPU to itself, which makes the runs far more alike."""
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
    command = ["taskset", "-c", ",".join(cpus[1:] or cpus), "memcached", "-t", "4"]
    command += ["-l", "127.0.0.1", "-p", "-1", "-U", "0", "-u", "root"]
    ports = Path("ports")
    ports.unlink(missing_ok=True)
    with subprocess.Popen(command, env={**os.environ, "MEMCACHED_PORT_FILENAME": "ports"}) as server:
        try:
            await_file(ports, server)
            port = ports.read_text().split()[-1]
            yield Server(server.pid, ["taskset", "-c", cpus[0], client, port])
        finally:
            server.kill()


def load(server: Server, ms: int) -> Figures:
    cpu_s = own_cpu_seconds(server.pid)
    requests, p99_ns = map(int, output_of([*server.client, str(ms)]).split())
    return {
        "Requests a second": 1000 * requests / ms,
        "p99 latency, µs": p99_ns / 1000,
        SERVER_CPU: 1e6 * (own_cpu_seconds(server.pid) - cpu_s) / max(requests, 1),
    }


def take_turns(servers: list[Server]) -> list[Figures]:
    """What is added is against the first server in the same turn."""
    turn = {i: load(servers[i], TURN_MS) for i in random.sample(range(len(servers)), len(servers))}
    return [{**turn[i], ADDED_CPU: turn[i][SERVER_CPU] - turn[0][SERVER_CPU]} for i in sorted(turn)]


def recorder_cost(server: Server, recorder: Recorder) -> Figures:
    cpu_s = recorder.cpu_seconds()
    load(server, STEADY_MS)
    return {
        "Recorder CPU, % of a core": 1e5 * (recorder.cpu_seconds() - cpu_s) / STEADY_MS,
        "Recorder peak MB": recorder.peak_mb(),
    }


def lost_by(record: list[str], file: Path) -> float:
    if not record:
        return 0
    return lost_by_perf(file) if record[0] == "perf" else lost_by_sprof(record[0], file)


def run_round(client: str, contenders: list[tuple[list[str], int]]) -> list[list[Figures]]:
    """Each turn's figures for each contender."""
    files = [Path(f"recording{i}") for i in range(len(contenders))]
    with contextlib.ExitStack() as running:
        servers = [running.enter_context(memcached(client)) for _ in contenders]
        recorders = [
            running.enter_context(attached(record, hertz, server.pid, file))
            for (record, hertz), server, file in zip(contenders, servers, files)
        ]
        take_turns(servers)
        turns = [take_turns(servers) for _ in range(TURNS)]
        costs = list(map(recorder_cost, servers, recorders))
    for cost, (record, _), file in zip(costs, contenders, files):
        cost["Samples lost"] = lost_by(record, file)
    return [[figures | cost for figures, cost in zip(turn, costs)] for turn in turns]


def rows_at(hertz: int, alone: Figures, bare: Figures, dwarf: Figures, sprof: Figures) -> list[Row]:
    peers = {"no profiler": alone, "perf, no stacks": bare, "perf, DWARF": dwarf}
    target = Target("at most 1.5", sprof[ADDED_CPU] <= 1.5 * bare[ADDED_CPU])
    return [
        Row(
            f"{hertz} Hz: {measure}",
            name,
            peer[measure],
            sprof[measure],
            target if peer is bare and measure == ADDED_CPU else None,
        )
        for measure in sprof
        for name, peer in peers.items()
        if peer is not alone or alone[measure] > 0
    ]


def run(bench: Bench) -> list[Row]:
    client = compile_load(LOADS / "memcached_client.c")
    records = [PERF_RECORD, [*PERF_RECORD, "--call-graph", "dwarf"], [bench.sprof, "record"]]
    contenders: list[tuple[list[str], int]] = [([], 0)]
    contenders += [(record, hertz) for hertz in RATES for record in records]
    turns = [turn for _ in range(bench.rounds) for turn in run_round(client, contenders)]
    alone, *profiled = (
        {name: statistics.median(figures[name] for figures in runs) for name in runs[0]}
        for runs in zip(*turns)
    )
    return rows_at(RATES[0], alone, *profiled[:3]) + rows_at(RATES[1], alone, *profiled[3:])
