"""Makes the branch table of a million samples of 32 entries, beside perf report -b."""

import platform
from pathlib import Path

from ..histories import write_histories
from ..measure import Bench, BenchError, Figures, cost_of
from ..table import Row, Target

RECORDING = "histories.data"


def measure(command: list[str]) -> Figures:
    cost = cost_of(command)
    return {"time": cost.wall_s, "memory": cost.peak_mb}


def run(bench: Bench) -> list[Row]:
    if platform.machine() != "x86_64":
        raise BenchError("the branch histories are made from x86-64 code")
    write_histories(Path(RECORDING), "/usr/bin/python3.11d", 1_000_000)
    perf, sprof = bench.interleave(
        lambda: measure(["perf", "report", "-b", "--stdio", "-i", RECORDING]),
        lambda: measure([bench.sprof, "report", "--by", "branch", "--top", "all", RECORDING]),
    )
    quick = Target("at most 1/5", sprof["time"] <= perf["time"] / 5)
    small = Target("under 500", sprof["memory"] < 500)
    return [
        Row("Branch table, s", "perf", perf["time"], sprof["time"], quick),
        Row("Branch table, peak MB", "perf", perf["memory"], sprof["memory"], small),
    ]
