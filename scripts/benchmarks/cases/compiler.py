"""Reports on g++ -O2 compiling for ten seconds, children included, beside perf's default report."""

from functools import partial

from ..measure import LOADS, Bench, output_of, time_and_memory
from ..table import Row, Target

COMPILE = 'while ((SECONDS < 10)); do g++ -O2 -c "$0"; done'
RECORD = ["-e", "cpu-clock", "-F", "999", "--", "bash", "-c", COMPILE, str(LOADS / "templates.cc")]


def run(bench: Bench) -> list[Row]:
    output_of(["perf", "record", "--call-graph", "dwarf", *RECORD])
    output_of([bench.sprof, "record", *RECORD])
    perf, sprof = bench.interleave(
        partial(time_and_memory, ["perf", "report", "--stdio"]),
        partial(time_and_memory, [bench.sprof, "report"]),
    )
    quick = Target("at most 1/50", sprof["time"] <= perf["time"] / 50)
    small = Target("under 200", sprof["memory"] < 200)
    return [
        Row("Default report, s", "perf", perf["time"], sprof["time"], quick),
        Row("Default report, peak MB", "perf", perf["memory"], sprof["memory"], small),
    ]
