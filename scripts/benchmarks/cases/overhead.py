"""The whole cost of sampling a CPU-bound target at 99 Hz, beside perf with DWARF stacks."""

from functools import partial

from ..attach import PERF_RECORD
from ..gaps import sample_cost, spinning_target
from ..measure import Bench
from ..table import Row, Target

HERTZ = 99


def run(bench: Bench) -> list[Row]:
    records = [[*PERF_RECORD, "--call-graph", "dwarf"], [bench.sprof, "record"]]
    with spinning_target() as target:
        perf, sprof = bench.interleave(*(partial(sample_cost, target, r, HERTZ, 3) for r in records))
    for figures in perf, sprof:
        figures["taken"] = 100 * figures["gap"] * HERTZ / 1e6
        figures["whole"] = figures["taken"] + figures["recorder"]
    limit = Target("under 0.5", sprof["whole"] < 0.5)
    return [
        Row("Time taken from the target, %", "perf", perf["taken"], sprof["taken"]),
        Row("Recorder CPU, %", "perf", perf["recorder"], sprof["recorder"]),
        Row("Whole cost, %", "perf", perf["whole"], sprof["whole"], limit),
    ]
