"""The whole cost of sampling a CPU-bound target at 99 Hz, beside perf with DWARF stacks."""

import statistics
import subprocess
import time
from functools import partial
from pathlib import Path

from ..attach import PERF_RECORD, attached, compile_load
from ..measure import LOADS, Bench, Figures
from ..table import Row, Target

SLICE_NS = 1e8


def gaps_percent(target: subprocess.Popen[str]) -> float:
    """The median slice leaves out the rare long gaps that other programs cause."""
    assert target.stdin and target.stdout
    print(file=target.stdin, flush=True)
    return 100 * statistics.median(map(int, target.stdout.readline().split())) / SLICE_NS


def spin(target: subprocess.Popen[str], record: list[str]) -> Figures:
    with attached(record, 99, target.pid, Path("recording")) as recorder:
        if record:
            gaps_percent(target)  # Lets the recorder load its tables.
        start_s, recorder_s = time.perf_counter(), recorder.cpu_seconds()
        gaps = gaps_percent(target)
        share = (recorder.cpu_seconds() - recorder_s) / (time.perf_counter() - start_s)
    return {"gaps": gaps, "recorder": 100 * share}


def run(bench: Bench) -> list[Row]:
    records = [[], [*PERF_RECORD, "--call-graph", "dwarf"], [bench.sprof, "record"]]
    program = compile_load(LOADS / "gaps.c")
    with subprocess.Popen(
        [program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as target:
        alone, perf, sprof = bench.interleave(*(partial(spin, target, r) for r in records))
    for figures in perf, sprof:
        figures["gaps"] -= alone["gaps"]
        figures["whole"] = figures["gaps"] + figures["recorder"]
    # No time taken at all means that noise has swamped the measurement.
    limit = Target("under 0.5", sprof["gaps"] > 0 and sprof["whole"] < 0.5)
    return [
        Row("Time taken from the target, %", "perf", perf["gaps"], sprof["gaps"]),
        Row("Recorder CPU, %", "perf", perf["recorder"], sprof["recorder"]),
        Row("Whole cost, %", "perf", perf["whole"], sprof["whole"], limit),
    ]
