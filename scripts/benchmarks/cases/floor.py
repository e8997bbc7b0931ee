"""What a sample takes from the target, beside the floor: perf with no stacks."""

from functools import partial

from ..attach import PERF_RECORD
from ..gaps import sample_cost, spinning_target
from ..measure import Bench
from ..table import Row, Target

# Near the default, and far enough from a kernel's 1,000 ticks a second to tell the two apart.
HERTZ = 950


def run(bench: Bench) -> list[Row]:
    records = [
        PERF_RECORD,
        [*PERF_RECORD, "--call-graph", "dwarf"],
        [bench.sprof, "record"],
        [bench.sprof, "record", "--depth", "4"],
    ]
    with spinning_target() as target:
        floor, perf, whole, four = bench.interleave(*(partial(sample_cost, target, r, HERTZ, 1) for r in records))

    def row(measure: str, gap: float, limit: float) -> Row:
        met = Target(f"at most {limit}", gap <= limit * floor["gap"])
        return Row(measure, "perf, no stacks", floor["gap"], gap, met)

    perf_us, sprof_us = (figures["recorder"] * 1e4 / HERTZ for figures in (perf, whole))
    half = Target("at most 1/2", sprof_us <= perf_us / 2)
    return [
        row("Taken a sample, whole stacks, µs", whole["gap"], 1.4),
        row("Taken a sample, --depth 4, µs", four["gap"], 1.1),
        Row("Taken a sample, whole stacks, µs", "perf, DWARF", perf["gap"], whole["gap"]),
        Row("Recorder CPU a sample, µs", "perf, DWARF", perf_us, sprof_us, half),
    ]
