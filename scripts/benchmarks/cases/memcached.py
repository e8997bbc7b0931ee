"""Attaches to a loaded memcached at 99 and 999 Hz, beside perf and beside no profiler."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..attach import PERF_RECORD, await_file
from ..measure import Bench
from ..samples import build_sample_reader
from ..servers import ADDED_CPU, Contender, Estimates, LoadedServer
from ..servers import asking, compare, cpus_apart, row_of, running
from ..table import Row, Target

RATES = (99, 999)
VALUE = "0123456789abcdef0123456789abcdef"
STORE = (f"set key 0 0 {len(VALUE)}\r\n{VALUE}\r\n", "STORED\r\n")
FETCH = ("get key\r\n", f"VALUE key 0 {len(VALUE)}\r\n{VALUE}\r\nEND\r\n")


@contextlib.contextmanager
def memcached() -> Iterator[LoadedServer]:
    client_cpu, server_cpus = cpus_apart()
    command = [*server_cpus, "memcached", "-t", "4"]
    command += ["-l", "127.0.0.1", "-p", "-1", "-U", "0", "-u", "root"]
    ports = Path("ports")
    with running(command, env={**os.environ, "MEMCACHED_PORT_FILENAME": str(ports)}) as server:
        await_file(ports, server)
        port = int(ports.read_text().split()[-1])
        with asking(client_cpu, port, 8, STORE, FETCH) as watch:
            yield LoadedServer([server.pid], watch)


def rows_at(
    hertz: int, alone: Estimates, bare: Estimates, dwarf: Estimates, sprof: Estimates
) -> list[Row]:
    peers = {"no profiler": alone, "perf, no stacks": bare, "perf, DWARF": dwarf}
    target = Target("at most 1.5", sprof[ADDED_CPU].value <= 1.5 * bare[ADDED_CPU].value)
    return [
        row_of(
            f"{hertz} Hz: {measure}",
            name,
            peer[measure],
            sprof[measure],
            target if peer is bare and measure == ADDED_CPU else None,
        )
        for measure in sprof
        for name, peer in peers.items()
        if peer is not alone or alone[measure].value != 0
    ]


def run(bench: Bench) -> list[Row]:
    records = [PERF_RECORD, [*PERF_RECORD, "--call-graph", "dwarf"], [bench.sprof, "record"]]
    contenders: list[Contender] = [([], 0)]
    contenders += [(record, hertz) for hertz in RATES for record in records]
    reader = build_sample_reader(bench)
    alone, *profiled = compare(reader, memcached(), contenders, 4 * bench.rounds)
    return rows_at(RATES[0], alone, *profiled[:3]) + rows_at(RATES[1], alone, *profiled[3:])
