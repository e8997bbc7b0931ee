"""What a sample takes from the target, beside the floor: perf with no stacks."""

from functools import partial

from ..attach import PERF_RECORD
from ..gaps import sample_costs
from ..measure import Bench
from ..samples import SampleReader, build_sample_reader
from ..table import Row, Target
from ..users import as_each_user, is_root


def measure(bench: Bench, reader: SampleReader) -> list[Row]:
    # Near the default rate, and apart from each other and from a kernel's 1,000 ticks a second.
    records = {
        961: PERF_RECORD,
        929: [*PERF_RECORD, "--call-graph", "dwarf"],
        907: [bench.sprof, "record"],
        877: [bench.sprof, "record", "--depth", "4"],
        853: [*PERF_RECORD, "--call-graph", "dwarf,24576"],
        827: [*PERF_RECORD, "--call-graph", "dwarf,64"],
    }
    costs = sample_costs(reader, records, 3 * bench.rounds)
    floor, perf, whole, four, same_copy, least_copy = costs

    def row(measure: str, gap: float, limit: float) -> Row:
        # An ordinary user has only the kernel's copy, whose cost perf's rows show.
        met = Target(f"at most {limit}", gap <= limit * floor["gap"]) if is_root() else None
        return Row(measure, "perf, no stacks", floor["gap"], gap, met)

    perf_us, sprof_us = perf["recorder"], whole["recorder"]
    half = Target("at most 1/2", sprof_us <= perf_us / 2)
    return [
        row("Taken a sample, whole stacks, µs", whole["gap"], 1.15),
        row("Taken a sample, --depth 4, µs", four["gap"], 1.1),
        Row("Taken a sample, whole stacks, µs", "perf, DWARF", perf["gap"], whole["gap"]),
        Row("Taken a sample, whole stacks, µs", "perf, 24 KiB copy", same_copy["gap"], whole["gap"]),
        Row("Taken a sample, --depth 4, µs", "perf, 64 B copy", least_copy["gap"], four["gap"]),
        Row("Recorder CPU a sample, µs", "perf, DWARF", perf_us, sprof_us, half),
    ]


def run(bench: Bench) -> list[Row]:
    return as_each_user(partial(measure, bench, build_sample_reader(bench)))
