"""Reports on g++ -O2 compiling for ten seconds, children included, beside perf's default report."""

from functools import partial

from ..measure import LOADS, Bench, output_of, time_and_memory
from ..table import Row, Target

COMPILE = 'while ((SECONDS < 10)); do g++ -O2 -c "$0"; done'
RECORD = ["-e", "cpu-clock", "-F", "999", "--", "bash", "-c", COMPILE, str(LOADS / "templates.cc")]
PERF_REPORT = ["perf", "report", "--stdio", "-i", "perf.data"]
# With inlines perf takes minutes, so its time is a lower bound.
FOR_A_MINUTE = ["sh", "-c", 'timeout 60 "$@" || test $? = 124', "sh"]


def run(bench: Bench) -> list[Row]:
    output_of(["perf", "record", "--call-graph", "dwarf", "-o", "perf.data", *RECORD])
    output_of([bench.sprof, "record", *RECORD])
    perf = time_and_memory([*FOR_A_MINUTE, *PERF_REPORT])
    plain, sprof = bench.interleave(
        partial(time_and_memory, [*PERF_REPORT, "--no-inline"]),
        partial(time_and_memory, [bench.sprof, "report"]),
    )
    quick = Target("at most 1/50", sprof["time"] <= perf["time"] / 50)
    small = Target("under 200", sprof["memory"] < 200)
    return [
        Row("Default report, s", "perf, stopped at 60 s", perf["time"], sprof["time"], quick),
        Row("Default report, s", "perf, no inlines", plain["time"], sprof["time"]),
        Row("Default report, peak MB", "perf, no inlines", plain["memory"], sprof["memory"], small),
    ]
