"""Attaches to a loaded memcached at 99 and 999 Hz, beside perf and beside no profiler."""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..attach import PERF_RECORD, RECORDING, attached, await_file, compile_load, summary_of
from ..measure import LOADS, Bench, Figures, output_of, own_cpu_seconds
from ..table import Row, Target

RATES = (99, 999)
WARM_UP_MS = 250
LOAD_MS = 750


@dataclass(frozen=True)
class Server:
    pid: int
    client: list[str]


@contextlib.contextmanager
def memcached() -> Iterator[Server]:
    """The client gets a CPU to itself, which makes the runs far more alike."""
    client = compile_load(LOADS / "memcached_client.c")
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
    command = ["taskset", "-c", ",".join(cpus[1:] or cpus), "memcached", "-t", "4"]
    command += ["-l", "127.0.0.1", "-p", "-1", "-U", "0", "-u", "root"]
    with subprocess.Popen(command, env={**os.environ, "MEMCACHED_PORT_FILENAME": "port"}) as server:
        try:
            await_file(Path("port"), server)
            port = Path("port").read_text().split()[-1]
            yield Server(server.pid, ["taskset", "-c", cpus[0], client, port])
        finally:
            server.kill()


def lost_by(record: list[str]) -> float:
    if not record:
        return 0
    if record[0] != "perf":
        return summary_of(record[0], RECORDING)["lost"]
    statistics = output_of(["perf", "report", "--stats", "-i", str(RECORDING)])
    return max(map(int, re.findall(r"LOST\w* events:\s*(\d+)", statistics)), default=0)


def serve(server: Server, record: list[str], hertz: int) -> Figures:
    with attached(record, hertz, server.pid) as recorder:
        output_of([*server.client, str(WARM_UP_MS)])
        server_s, recorder_s = own_cpu_seconds(server.pid), recorder.cpu_seconds()
        requests, p99_ns = map(int, output_of([*server.client, str(LOAD_MS)]).split())
        figures = {
            "Requests a second": 1000 * requests / LOAD_MS,
            "p99 latency, µs": p99_ns / 1000,
            "Server CPU a request, µs": 1e6 * (own_cpu_seconds(server.pid) - server_s) / requests,
            "Recorder CPU, % of a core": 1e5 * (recorder.cpu_seconds() - recorder_s) / LOAD_MS,
            "Recorder peak MB": recorder.peak_mb(),
        }
    return {**figures, "Samples lost": lost_by(record)}


def rows_at(hertz: int, alone: Figures, bare: Figures, dwarf: Figures, sprof: Figures) -> list[Row]:
    peers = {"no profiler": alone, "perf, no stacks": bare, "perf, DWARF": dwarf}
    rows = [
        Row(f"{hertz} Hz: {measure}", name, peer[measure], sprof[measure])
        for measure in sprof
        for name, peer in peers.items()
        if peer is not alone or alone[measure] > 0
    ]
    cpu = "Server CPU a request, µs"
    by_perf, by_sprof = bare[cpu] - alone[cpu], sprof[cpu] - alone[cpu]
    target = Target("at most 1.5", by_sprof <= 1.5 * by_perf)
    added = f"{hertz} Hz: Server CPU added to a request, µs"
    return [*rows, Row(added, "perf, no stacks", by_perf, by_sprof, target)]


def run(bench: Bench) -> list[Row]:
    records = [PERF_RECORD, [*PERF_RECORD, "--call-graph", "dwarf"], [bench.sprof, "record"]]
    with memcached() as server:
        serve(server, records[-1], RATES[0])  # Fills the server's caches, and sprof's.
        alone, *profiled = bench.interleave(
            partial(serve, server, [], 0),
            *(partial(serve, server, record, hertz) for hertz in RATES for record in records),
        )
    return rows_at(RATES[0], alone, *profiled[:3]) + rows_at(RATES[1], alone, *profiled[3:])
