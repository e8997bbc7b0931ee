"""The whole cost of sampling a CPU-bound target at 99 Hz, beside perf with DWARF stacks."""

from ..attach import PERF_RECORD
from ..gaps import sample_costs
from ..measure import Bench
from ..samples import build_sample_reader
from ..table import Row, Target

HERTZ = 99


def run(bench: Bench) -> list[Row]:
    records = {93: [*PERF_RECORD, "--call-graph", "dwarf"], HERTZ: [bench.sprof, "record"]}
    perf, sprof = sample_costs(build_sample_reader(bench), records, 3 * bench.rounds)
    for figures in perf, sprof:
        figures["taken"] = 100 * figures["gap"] * HERTZ / 1e6
        figures["recorder"] *= 100 * HERTZ / 1e6
        figures["whole"] = figures["taken"] + figures["recorder"]
    limit = Target("under 0.5", sprof["whole"] < 0.5)
    return [
        Row("Time taken from the target, %", "perf", perf["taken"], sprof["taken"]),
        Row("Recorder CPU, %", "perf", perf["recorder"], sprof["recorder"]),
        Row("Whole cost, %", "perf", perf["whole"], sprof["whole"], limit),
    ]
