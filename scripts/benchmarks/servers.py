"""What an attached profiler costs a server under unbroken load.

A machine's speed drifts by more than a profiler costs, and a timer that belongs to a CPU slows
whatever runs there. So one profiler at a time attaches to one server for a short window, which is
held against the windows without a profiler just before and after it.
"""

import contextlib
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .attach import PERF_RECORD, attached, compile_load, lost_by
from .measure import LOADS, Bench, BenchError, Figures, own_cpu_seconds
from .samples import SampleReader
from .table import Estimate, Row, Target, median_of
from .users import is_root

DEFAULT_HERTZ = 999
WINDOW_S = 0.3
# Leaves out a profiler's start-up, and the time that it takes to adapt to the load.
SETTLE_S = 0.4
# A server stays a few percent slower for a second after a profiler has gone.
CLEAN_UP_S = 1.1
# Ends a client that outlives the benchmark.
LONGEST_LOAD_S = 3600

RATE = "Requests a second"
KEPT = "Throughput kept, %"
P99 = "p99 latency, µs"
SERVER_CPU = "Server CPU a request, µs"
ADDED_CPU = "Server CPU added to a request, µs"
RECORDER_CPU = "Recorder CPU, % of a core"
RECORDER_MEMORY = "Recorder peak MB"
SAMPLES = "Samples a second of recording"
LOST = "Samples lost"

Exchange = tuple[str, str]  # a request and its reply
Estimates = dict[str, Estimate]
Contender = tuple[list[str], int]  # a recorder's command, empty for none, and its rate


@dataclass(frozen=True)
class LoadedServer:
    pids: list[int]  # the master first
    watch: Callable[[float], Figures]  # the client's RATE and P99 over the next so many seconds


def cpus_apart() -> tuple[list[str], list[str]]:
    """Prefixes for the client and the server. A CPU for the client alone makes runs more alike."""
    cpus = [str(cpu) for cpu in sorted(os.sched_getaffinity(0))]
    return ["taskset", "-c", cpus[0]], ["taskset", "-c", ",".join(cpus[1:] or cpus)]


@contextlib.contextmanager
def running(
    command: list[str], stop: int = signal.SIGKILL, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@contextlib.contextmanager
def asking(
    pinned: list[str], port: int, connections: int, first: Exchange, repeated: Exchange
) -> Iterator[Callable[[float], Figures]]:
    """Loads a server on loopback with one exchange, and yields a LoadedServer's `watch`."""
    arguments = [str(port), str(connections), str(LONGEST_LOAD_S), *first, *repeated]
    command = [*pinned, compile_load(LOADS / "client.c"), *arguments]
    with running(command, stdout=subprocess.PIPE) as client:

        def next_line() -> bytes:
            assert client.stdout
            line = client.stdout.readline()
            if not line:
                raise BenchError("the client has ended")
            return line

        def since_last_mark() -> Figures:
            client.send_signal(signal.SIGUSR1)
            rate, p99_ns = map(float, next_line().split())
            return {RATE: rate, P99: p99_ns / 1000}

        def watch(seconds: float) -> Figures:
            since_last_mark()
            time.sleep(seconds)
            return since_last_mark()

        next_line()
        yield watch


def window(server: LoadedServer) -> Figures:
    start_s, cpu_s = time.monotonic(), sum(map(own_cpu_seconds, server.pids))
    figures = server.watch(WINDOW_S)
    cores = (sum(map(own_cpu_seconds, server.pids)) - cpu_s) / (time.monotonic() - start_s)
    return figures | {SERVER_CPU: 1e6 * cores / figures[RATE]}


def profiled_window(server: LoadedServer, contender: Contender, file: Path) -> Figures:
    record, hertz = contender
    # perf follows no process that already runs unless it is named.
    pids = server.pids if record[:1] == ["perf"] else server.pids[:1]
    with attached(record, hertz, pids, file) as recorder:
        time.sleep(SETTLE_S)
        start_s, cpu_s = time.monotonic(), recorder.cpu_seconds()
        figures = window(server)
        cores = (recorder.cpu_seconds() - cpu_s) / (time.monotonic() - start_s)
        return figures | {RECORDER_CPU: 100 * cores, RECORDER_MEMORY: recorder.peak_mb()}


def contents(reader: SampleReader, record: list[str], file: Path) -> Figures:
    if not record:
        return {SAMPLES: 0, LOST: 0}
    times = reader.times_ns(record, file)
    seconds = max(SETTLE_S + WINDOW_S, (times[-1] - times[0]) / 1e9 if times else 0)
    return {SAMPLES: len(times) / seconds, LOST: lost_by(record, file)}


def compare(
    reader: SampleReader,
    loaded: contextlib.AbstractContextManager[LoadedServer],
    contenders: list[Contender],
    rounds: int,
) -> list[Estimates]:
    """Each contender's medians. The order rotates from round to round."""
    turns: list[dict[Path, Figures]] = [{} for _ in contenders]
    with loaded as server:
        server.watch(1)
        before = window(server)
        for number in range(rounds):
            for place in range(len(contenders)):
                i = (number + place) % len(contenders)
                file = Path(f"recording-{i}-{number}")
                figures = profiled_window(server, contenders[i], file)
                time.sleep(CLEAN_UP_S if contenders[i][0] else 0)
                after = window(server)
                alone = {name: statistics.mean([before[name], after[name]]) for name in after}
                figures[KEPT] = 100 * figures[RATE] / alone[RATE]
                figures[ADDED_CPU] = figures[SERVER_CPU] - alone[SERVER_CPU]
                turns[i][file] = figures
                before = after
    runs = [
        [figures | contents(reader, record, file) for file, figures in own.items()]
        for (record, _), own in zip(contenders, turns)
    ]
    return [{name: median_of([run[name] for run in own]) for name in own[0]} for own in runs]


def row_of(measure: str, name: str, peer: Estimate, sprof: Estimate, target: Target | None) -> Row:
    return Row(measure, name, peer.value, sprof.value, target, peer.margin, sprof.margin)


def throughput_rows(
    bench: Bench,
    reader: SampleReader,
    start: Callable[[], contextlib.AbstractContextManager[LoadedServer]],
) -> list[Row]:
    """At the default rate. The turns of no profiler show what the method reads for no cost."""
    records: list[list[str]] = [[], PERF_RECORD, [bench.sprof, "record"]]
    contenders = [(record, DEFAULT_HERTZ) for record in records]
    alone, perf, sprof = compare(reader, start(), contenders, 5 * bench.rounds)
    least = 96 if is_root() else 93
    # A profiler that misses the workers costs them nothing.
    has_sampled = sprof[SAMPLES].value >= perf[SAMPLES].value / 2
    kept = Target(f"{least} or more, while sampling", sprof[KEPT].value >= least and has_sampled)

    def row(measure: str, peer: Estimates, target: Target | None = None) -> Row:
        name = "no profiler" if peer is alone else "perf, no stacks"
        return row_of(measure, name, peer[measure], sprof[measure], target)

    return [
        row(KEPT, alone, kept),
        row(KEPT, perf),
        row(P99, alone),
        row(P99, perf),
        row(RATE, alone),
        row(SAMPLES, perf),
        row(LOST, perf),
    ]
