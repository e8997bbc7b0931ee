"""Samples at 10 kHz while the target keeps every core busy, beside perf with DWARF stacks."""

import json
import os
from pathlib import Path

from ..attach import PERF_RECORD, lost_by_perf
from ..measure import LOADS, Bench, Figures, output_of
from ..table import Row, Target

FILE = Path("recording")
COPIES = len(os.sched_getaffinity(0))
LOAD = ["sh", "-c", 'python3.11d -I "$0" & ' * COPIES + "wait", str(LOADS / "python_mix.py")]
RECORD = ["-e", "cpu-clock", "-F", "10000", "-o", str(FILE), "--", *LOAD]


def with_perf() -> Figures:
    output_of([*PERF_RECORD, "--call-graph", "dwarf", *RECORD])
    lost = lost_by_perf(FILE)
    FILE.unlink()
    return {"lost": lost}


def with_sprof(sprof: str) -> Figures:
    output_of([sprof, "record", *RECORD])
    summary = json.loads(output_of([sprof, "report", "--format", "json", str(FILE)]))["summary"]
    FILE.unlink()
    return {"lost": summary["lost"], "cut": 100 * (1 - summary["stacks_complete"])}


def run(bench: Bench) -> list[Row]:
    perf, sprof = bench.interleave(with_perf, lambda: with_sprof(bench.sprof))
    return [
        Row("Samples lost", "perf", perf["lost"], sprof["lost"], Target("none", sprof["lost"] == 0)),
        Row("Stacks cut for any reason, %", "", 0, sprof["cut"], Target("under 0.1", sprof["cut"] < 0.1)),
    ]
